"""Sends what happens, from any thread, to every client that listens."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from memopro.web import limits
from memopro.web.refusals import RefusedError

_HEARTBEAT_S = 15


class Events:
    def __init__(self) -> None:
        self._listeners: dict[asyncio.Queue[str | None], asyncio.AbstractEventLoop] = {}

    def send(self, kind: str, data: dict[str, Any] | None = None) -> None:
        self._offer(f"event: {kind}\ndata: {json.dumps(data or {})}\n\n")

    def close(self) -> None:
        self._offer(None)

    def check_room(self) -> None:
        if len(self._listeners) >= limits.MAX_LISTENERS:
            raise RefusedError(429, f"{limits.MAX_LISTENERS} clients are listening already. Close one.")

    async def listen(self) -> AsyncIterator[str]:
        """A client that falls far behind is cut off, and reads the state afresh when it comes back."""
        queue: asyncio.Queue[str | None] = asyncio.Queue()
        self._listeners[queue] = asyncio.get_running_loop()
        try:
            text: str | None = "event: ready\ndata: {}\n\n"
            while text:
                yield text
                try:
                    text = await asyncio.wait_for(queue.get(), _HEARTBEAT_S)
                except TimeoutError:
                    text = ": still here\n\n"
        finally:
            self._listeners.pop(queue, None)

    def _offer(self, text: str | None) -> None:
        for queue, loop in list(self._listeners.items()):
            if is_behind := queue.qsize() >= limits.EVENT_BACKLOG:
                self._listeners.pop(queue, None)
            with suppress(RuntimeError):  # its loop has ended
                loop.call_soon_threadsafe(queue.put_nowait, None if is_behind else text)

"""Slow work beside a live watch, which must not hold up its decisions."""

import threading
from collections.abc import Callable
from contextlib import suppress

from memopro.models.chat import StoppedError

_IDLE_S = 0.5


class Chore:
    """Calls `work` in a thread until it is closed, with a pause whenever `work` says that it found nothing to do."""

    def __init__(self, work: Callable[[], bool]) -> None:
        self._work, self._closed = work, threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def check(self) -> None:
        """Raises what stopped it, if anything has."""
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            with suppress(StoppedError):
                while not self._closed.wait(0 if self._work() else _IDLE_S):
                    pass
        except Exception as error:
            self._failure = error

"""Calls from one of the owner's processes to another, over a Unix socket or a named pipe.

A file that only the owner can read holds the address and a key. Each side proves that it has the key before anything
is sent, so whoever takes the place of a killed process learns nothing. A bearer token on a port could not promise that.
"""

import json
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from memopro.io.files import write_whole

_FORMAT = 1
_AT_ONCE = 2
_PATIENCE_S = 1  # a process that takes longer to pick up has been suspended
_CUT_OFF = (OSError, EOFError, AuthenticationError)


@contextmanager
def offering(file: Path, terms: str, answer: Callable[[Any], Any]) -> Iterator[None]:
    """Answers those who call with the same `terms`. Requests and answers are JSON data."""
    key, free = secrets.token_hex(24), threading.Semaphore(_AT_ONCE)

    def attend(caller: Connection) -> None:
        with caller, suppress(*_CUT_OFF, RuntimeError):  # the last is from workers that have been shut down
            deliver_challenge(caller, key.encode())
            answer_challenge(caller, key.encode())
            request = json.loads(caller.recv_bytes())
            if free.acquire(blocking=False):  # nobody queues behind slow work
                try:
                    reply = workers.submit(answer, request).result()
                finally:
                    free.release()
                caller.send_bytes(json.dumps(reply).encode())

    def pick_up() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=attend, args=[listener.accept()], daemon=True).start()

    with ThreadPoolExecutor(_AT_ONCE) as workers, ExitStack() as stack:
        with suppress(OSError):  # with nowhere to put a socket, callers do their own work
            listener = stack.enter_context(Listener(backlog=socket.SOMAXCONN))
            write_whole(file, json.dumps({"format": _FORMAT, "terms": terms, "address": listener.address, "key": key}))
            stack.callback(file.unlink, missing_ok=True)
            threading.Thread(target=pick_up, daemon=True).start()
        yield


def call(file: Path, terms: str, request: Any) -> Any:
    """None if nobody answers on those terms, or if they are busy, or ended before they had answered."""
    with suppress(*_CUT_OFF, ValueError, LookupError, TypeError):
        offer = json.loads(file.read_bytes())
        if (offer["format"], offer["terms"]) != (_FORMAT, terms):
            return None
        with Client(offer["address"]) as other:
            if other.poll(_PATIENCE_S):
                answer_challenge(other, offer["key"].encode())
                deliver_challenge(other, offer["key"].encode())
                other.send_bytes(json.dumps(request).encode())
                return json.loads(other.recv_bytes())
    return None

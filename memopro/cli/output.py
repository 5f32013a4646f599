"""Results go to standard output. Progress, warnings and errors go to standard error."""

import json
import logging
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from memopro.cli.wait_display import WaitDisplay
from memopro.status.waits import are_shown, waiting

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# An address that was mistyped, or given where a file was wanted, is quoted as a file's name.
_SECRETS = re.compile(r"(?<=[\w.]:)(?!//user:password@host)(?<!user:)[^\s\\]+(?=@)|(?<=\?)\w+=\S+")
_starting = ExitStack()
WATCHING = "Watching"  # the stage that counts seconds

Printed = list[tuple[str, str]]
"""Each line, after the name of its stream."""
_held: ContextVar[Printed | None] = ContextVar("held", default=None)


def result(as_json: bool, data: dict[str, Any], text: str) -> None:
    _print("stdout", json.dumps(data) if as_json else text)


def remark(text: str) -> None:
    _print("stderr", text)


@contextmanager
def held_back() -> Iterator[Printed]:
    """Gathers what this thread would print, for another process to `replay`."""
    token = _held.set(printed := Printed())
    try:
        yield printed
    finally:
        _held.reset(token)


def replay(printed: Printed) -> None:
    for stream, text in printed:
        _print(stream, text)


def _print(stream: str, text: str) -> None:
    if (held := _held.get()) is not None:
        held.append((stream, text))
        return
    with _display.aside():
        print(_harmless(text), file=getattr(sys, stream), flush=True)


def passing(text: str) -> None:
    """On a terminal, a line that the next one replaces."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        with _display.aside():
            print(f"\r\x1b[K{_harmless(text)[-width:]}", end="", file=sys.stderr, flush=True)


def complain(text: str) -> None:
    remark("memopro: " + _SECRETS.sub("***", " ".join(text.splitlines())))


def show_log() -> None:
    """And, unless that is turned off, whatever is waited for."""
    log = logging.getLogger("memopro")
    log.setLevel(logging.INFO)
    log.addHandler(_Remarks())
    log.propagate = False
    if are_shown():
        _display.start()


def starting(command: Callable[..., None]) -> Callable[..., None]:
    """A command's imports are a wait too, on a slow disk. It lasts until `started`."""

    @wraps(command)
    def run(*args: Any, **options: Any) -> None:
        with _starting:
            _starting.enter_context(waiting("Starting"))
            command(*args, **options)

    return run


def started() -> None:
    _starting.close()


@contextmanager
def progress(what: str = "Starting") -> Iterator[Callable[[str, float, float | None], None]]:
    """A wait whose stages are told by the work itself."""
    with waiting(what) as wait:

        def advance(stage: str, done: float, total: float | None) -> None:
            wait.what, wait.unit = stage, "s" if stage == WATCHING else ""
            wait.advance(done, total)

        yield advance


def _harmless(text: str) -> str:
    """A note or a reply must not steer the terminal, nor be too exotic for it."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROLS.sub(" ", text).encode(encoding, "replace").decode(encoding)


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


_display = WaitDisplay(_harmless)

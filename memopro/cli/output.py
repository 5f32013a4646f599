"""Results go to standard output. Progress, warnings and errors go to standard error."""

import json
import logging
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# An address that was mistyped, or given where a file was wanted, is quoted as a file's name.
_SECRETS = re.compile(r"(?<=[\w.]:)(?!//user:password@host)(?<!user:)[^\s\\]+(?=@)|(?<=\?)\w+=\S+")
_LOG_EVERY_S = 10


def result(as_json: bool, data: dict[str, Any], text: str) -> None:
    print(json.dumps(data) if as_json else _harmless(text), flush=True)


def remark(text: str) -> None:
    print(_harmless(text), file=sys.stderr, flush=True)


def passing(text: str) -> None:
    """On a terminal, a line that the next one replaces."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r\x1b[K{_harmless(text)[-width:]}", end="", file=sys.stderr, flush=True)


def complain(text: str) -> None:
    remark("memopro: " + _SECRETS.sub("***", " ".join(text.splitlines())))


def show_log() -> None:
    log = logging.getLogger("memopro")
    log.setLevel(logging.INFO)
    log.addHandler(_Remarks())
    log.propagate = False


@contextmanager
def progress() -> Iterator[Callable[[str, float, float | None], None]]:
    """A bar on a terminal. In a log, a line now and then."""
    if not sys.stderr.isatty():
        yield slow_progress()
        return
    from rich.console import Console
    from rich.progress import Progress

    # Where both go to the terminal, results are printed above the bar. Otherwise they must stay on standard output.
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def slow_progress() -> Callable[[str, float, float | None], None]:
    """A line now and then, and none for what is soon done."""
    last = time.monotonic()

    def update(stage: str, done: float, total: float | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_EVERY_S:
            last = time.monotonic()
            remark(f"{stage}: {done:,.0f}" + (f" of {total:,.0f}" if total else ""))

    return update


def _harmless(text: str) -> str:
    """A note or a reply must not steer the terminal, nor be too exotic for it."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROLS.sub(" ", text).encode(encoding, "replace").decode(encoding)


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())

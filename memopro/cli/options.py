"""The options that commands share, and the library objects that they stand for."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from memopro.cli.output import progress, started
from memopro.errors import InputError
from memopro.status.waits import waiting

if TYPE_CHECKING:
    from memopro.assembly import Assembly
    from memopro.memory.memory import Memory
    from memopro.notebook.notebook import Notebook


class Mode(StrEnum):
    window = "window"
    streaming = "streaming"


Profile = Annotated[
    str,
    Option(
        "--config", metavar="NAME|FILE", help="cpu, gpu, vllm, llamacpp, ollama, openai, anthropic, paper, or a file."
    ),
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting. May be repeated.")
]
Folder = Annotated[
    Path | None, Option("--memory", metavar="DIR", help="The memory's folder. [default: your data folder]")
]
Workspace = Annotated[
    Path | None, Option(metavar="DIR", help="A project's folder, which has notes of its own beside yours.")
]
Json = Annotated[bool, Option("--json", help="Print one line of JSON for each result.")]
ModeOption = Annotated[Mode | None, Option("--mode", help="Decide every 2 s on four frames, or every second on one.")]
DayFirst = Annotated[bool | None, Option("--day-first/--month-first", help="How to read a date such as 03/04/2026.")]


def overrides(settings: list[str] | None, mode: Mode | None = None) -> dict[str, Any]:
    from memopro.config.profiles import parse_assignment

    return dict(map(parse_assignment, settings or [])) | ({"video.mode": mode.value} if mode else {})


def assemble(
    profile: str, settings: list[str] | None, mode: Mode | None = None, conditions: Sequence[str] = ()
) -> "Assembly":
    with waiting("Starting"):
        from memopro.config import Config

        config = Config.load(profile, overrides(settings, mode), conditions)
        from memopro.assembly import Assembly
    started()
    return Assembly(config)


def folder_of(given: Path | None) -> Path:
    from platformdirs import user_data_path

    return given or user_data_path("memopro")


@contextmanager
def opened(assembly: "Assembly", folder: Path | None, create: bool = False) -> Iterator["Memory"]:
    with opened_notebook(assembly, folder, create) as notebook:
        yield notebook.memory


@contextmanager
def opened_notebook(assembly: "Assembly", folder: Path | None, create: bool = False) -> Iterator["Notebook"]:
    """Edits to it are taken in first, and its checklist is brought up to date last.

    Only adding to a memory makes one: a mistyped folder must not look like an empty memory.
    """
    from memopro.memory.memory import file_in
    from memopro.notebook.notebook import FOLDER
    from memopro.notebook.pages import CHECKLIST

    folder = folder_of(folder)
    # A notebook whose memory has been moved away makes a new one. Unlike pathlib, os does not raise on a closed folder.
    if not (create or any(map(os.path.exists, (file_in(folder), folder / FOLDER / CHECKLIST)))):
        raise InputError(f"There is no memory in {folder}. Make one with `memopro remember`, or check --memory.")
    with closing(assembly.memory(folder)) as memory, closing(assembly.notebook(memory)) as notebook:
        with progress("Opening the memory") as advance:
            notebook.open(advance)
        yield notebook
        notebook.keep_up()


def moment_of(now: str | None, day_first: bool | None) -> datetime:
    from memopro.formats import parse_time

    try:
        return parse_time(now, day_first) if now else datetime.now()
    except InputError as error:
        raise InputError(f"--now: {error}") from None

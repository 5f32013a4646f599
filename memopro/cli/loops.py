"""`loops`: the ledger, and the owner's say in it."""

from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memopro.cli.options import Folder, Json, Profile, Settings, assemble, opened
from memopro.cli.output import remark, result
from memopro.errors import InputError

if TYPE_CHECKING:
    from memopro.memory.loops import Loop


class Action(StrEnum):
    list = "list"
    close = "close"
    reopen = "reopen"


def loops(
    action: Annotated[Action, Argument()] = Action.list,
    ids: Annotated[
        list[str] | None, Argument(help="The loops to close or reopen. Any entry can be opened as one.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="List closed loops too.")] = False,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """List the open loops, or close or reopen some."""
    if (action is Action.list) == bool(ids):
        raise InputError("Use `memopro loops`, `memopro loops close ID` or `memopro loops reopen ID`.")
    with opened(assemble(config, settings), memory) as remembered:
        if ids:
            shown = remembered.decide(ids, action is Action.reopen, datetime.now())
        else:
            shown = [loop for loop in remembered.loops() if loop.is_open or everything]
    for loop in shown:
        result(as_json, loop.to_json(), _describe(loop))
    if not shown and not as_json:
        remark("There are no open loops.")


def _describe(loop: "Loop") -> str:
    state = "open" if loop.is_open else "closed"
    line = f"{loop.id}  {loop.entries[0].time:%Y-%m-%d}  {state} {loop.kind} [{', '.join(loop.cues)}]  {loop.text}"
    closer = loop.closed_by if loop.closed_by not in loop.entries else None
    return line + (f"\n    closed by {closer.id}: {closer.text}" if closer else "")

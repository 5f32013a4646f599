"""Commands that put entries into a memory and take them out."""

import io
import json
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memopro.cli.options import DayFirst, Folder, Json, Profile, Settings, assemble, moment_of, opened, opened_notebook
from memopro.cli.output import progress, remark, result
from memopro.errors import InputError
from memopro.files import check_writable, write_whole

if TYPE_CHECKING:
    from memopro.memory.entry import Source


class Format(StrEnum):
    jsonl = "jsonl"
    graphml = "graphml"


def remember(
    paths: Annotated[
        list[Path] | None, Argument(help="Notes, folders of notes, videos, or - for standard input.")
    ] = None,
    text: Annotated[list[str] | None, Option(help="A note to add, or a list of them. May be repeated.")] = None,
    now: Annotated[
        str | None,
        Option(metavar="TIME", help="Dates undated notes and a video's start, and t_days_before counts from it."),
    ] = None,
    day_first: DayFirst = None,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Add notes, or a diary of a video, to the memory. A file that was edited replaces its changed lines."""
    from memopro.assembly import MEMORY_ROLES
    from memopro.exports import take_answers
    from memopro.memory.readers import read_typed
    from memopro.memory.threads import closed_since, open_ids
    from memopro.video_notes import VideoNotes, is_video

    if not (paths or text):
        raise InputError('There is nothing to remember. Give a file, a folder, - or --text "a note".')
    assembly, moment = assemble(config, settings), moment_of(now, day_first)
    inputs = [(str(path), _read(path, day_first)) for path in paths or [] if not is_video(path)]
    inputs += [("--text", [read_typed(note)]) for note in text or []]
    clips, videos = [path for path in paths or [] if is_video(path)], VideoNotes(assembly)
    videos.check(clips)
    with opened(assembly, memory, create=True) as remembered:
        assembly.download(MEMORY_ROLES)
        were_open = open_ids(remembered)
        with progress() as advance:
            tallies = remembered.remember([sources for _, sources in inputs], moment, advance)
            take_answers(remembered, [source for _, sources in inputs for source in sources])
            tallies += [videos.remember(remembered, clip, moment if now else None, advance) for clip in clips]
        for name, tally in zip([*(name for name, _ in inputs), *map(str, clips)], tallies, strict=True):
            counts = f"{tally.added:,} added, {tally.skipped:,} skipped, {tally.removed:,} removed"
            result(as_json, {"input": name, **asdict(tally)}, f"{name}: {counts}")
        if not as_json:
            for loop in closed_since(remembered, were_open):
                remark(f"Closed {loop.id}: {loop.text}")
            remark(f"Open loops: {sum(loop.is_open for loop in remembered.loops())}. `memopro loops` lists them.")
    videos.report_failures()


def forget(
    ids: Annotated[list[str], Argument(help="Entry ids, as `search` and `loops` show them.")],
    purge: Annotated[bool, Option("--purge", help="The notebook's Git history is always purged.")] = False,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Delete entries, and their words everywhere in the memory's folder."""
    with opened_notebook(assemble(config, settings), memory) as notebook:
        for entry, left in notebook.forget(ids).items():
            result(as_json, entry.to_json() | left.to_json(), f"Forgot {entry.id}: {entry.text} {left}".rstrip())


def export(
    kind: Annotated[
        Format | None, Option("--format", help="[default: graphml if --out ends so, or else jsonl]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, not to standard output.")] = None,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Annotated[bool, Option("--json", help="Entries are always JSON.")] = False,
) -> None:
    """Write the entries and your decisions as JSON Lines, or the graph as GraphML."""
    if out:
        check_writable(out)
    content = io.BytesIO()
    with opened(assemble(config, settings), memory) as remembered:
        if out and remembered.store.path and out.resolve() == remembered.store.path.resolve():
            raise InputError(f"{out} is the memory itself. Give --out another file.")
        if kind is Format.graphml or (kind is None and out and out.suffix == ".graphml"):
            from memopro.memory.graphml import write_graphml

            write_graphml(remembered, content)
        else:
            from memopro.exports import export_lines

            content.writelines(f"{json.dumps(row, ensure_ascii=False)}\n".encode() for row in export_lines(remembered))
    if out:
        write_whole(out, content.getvalue())
    else:
        sys.stdout.buffer.write(content.getvalue())
        sys.stdout.buffer.flush()


def rebuild(memory: Folder = None, config: Profile = "cpu", settings: Settings = None) -> None:
    """Derive everything again, keeping the entries and your decisions."""
    from memopro.assembly import MEMORY_ROLES

    assembly = assemble(config, settings)
    with opened(assembly, memory) as remembered:
        assembly.download(MEMORY_ROLES)
        with progress() as advance:
            remembered.rebuild(advance)
        remark(f"Rebuilt. Open loops: {sum(loop.is_open for loop in remembered.loops())}.")


def _read(path: Path, day_first: bool | None) -> "list[Source]":
    from memopro.memory.readers import read_path, read_stream
    from memopro.memory.readers.limits import MAX_FILE_BYTES

    if str(path) == "-":
        return [read_stream(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), day_first)]
    return read_path(path, day_first)

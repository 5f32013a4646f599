"""Commands that put entries into a memory and take them out."""

import io
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Option

from memopro.cli.handover import handed_over, quick
from memopro.cli.options import DayFirst, Folder, Json, Profile, Settings, assemble, moment_of, opened, opened_notebook
from memopro.cli.output import complain, progress, remark, result
from memopro.errors import InputError
from memopro.io.files import check_writable, write_whole
from memopro.status.waits import waiting
from memopro.text.plurals import counted

if TYPE_CHECKING:
    from memopro.assembly import Assembly
    from memopro.memory.collections.import_log import Report
    from memopro.memory.entry import Tally
    from memopro.memory.extract.indexer import Progress
    from memopro.memory.ledger.loops import Loop
    from memopro.memory.memory import Memory
    from memopro.notebook.notebook import Notebook
    from memopro.proposals.schedule.understood import Understood
    from memopro.transfer.importer import Batch

    Films = Sequence[tuple[Path, Callable[[Progress], Tally]]]
    """Each video, and what remembers it."""


class Format(StrEnum):
    jsonl = "jsonl"
    graphml = "graphml"


def remember(
    paths: Annotated[
        list[Path] | None, Argument(help="Notes, apps' exports, folders, zips, videos, or - for standard input.")
    ] = None,
    text: Annotated[list[str] | None, Option(help="A note to add, or a list of them. May be repeated.")] = None,
    now: Annotated[
        str | None,
        Option(metavar="TIME", help="Dates undated notes and a video's start, and t_days_before counts from it."),
    ] = None,
    day_first: DayFirst = None,
    once: Annotated[bool, Option("--once", help="Do not have `serve` keep these files in step.")] = False,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Add notes, or a diary of a video, to the memory. A file that was edited replaces its changed lines."""
    if not (paths or text):
        raise InputError('There is nothing to remember. Give a file, a folder, - or --text "a note".')
    if text and not (paths or now) and handed_over(_add_typed, memory, config, settings, text, as_json):
        return
    from memopro.transfer.importer import refusals, typed_batch, whole_videos
    from memopro.transfer.video_notes import VideoNotes, is_video
    from memopro.video.files.chapters import began_after

    assembly, moment = assemble(config, settings), moment_of(now, day_first)
    typed, videos = list(map(typed_batch, text or [])), VideoNotes(assembly)
    with progress() as advance:
        batches = [_read(path, day_first, not once, advance) for path in paths or [] if not is_video(path)] + typed
    clips, errors = whole_videos(videos, paths or [])
    errors, batches = refusals(batches) + errors, [batch for batch in batches if not batch.is_refused]
    if not (batches or clips):
        _refuse(errors)
    starts = [began_after(moment, clip, clips) if now else None for clip in clips]
    with opened(assembly, memory, create=True) as remembered:
        films = [(one[0], partial(videos.remember, remembered, *one)) for one in zip(clips, starts, strict=True)]
        _add(assembly, remembered, batches, films, moment, as_json)
    if errors:
        _refuse(errors)
    videos.report_failures()


@quick
def _add_typed(assembly: "Assembly", notebook: "Notebook", texts: list[str], as_json: bool) -> None:
    from memopro.transfer.importer import typed_batch

    _add(assembly, notebook.memory, list(map(typed_batch, texts)), [], datetime.now(), as_json)


def _add(
    assembly: "Assembly", memory: "Memory", batches: "list[Batch]", films: "Films", now: datetime, as_json: bool
) -> None:
    from memopro.assembly import MEMORY_ROLES
    from memopro.io.autostart import entry_path
    from memopro.memory.ledger.threads import closed_since, open_ids
    from memopro.proposals.schedule.understood import understood_in
    from memopro.transfer.importer import Importer

    were_open = open_ids(memory)
    with progress() as advance:
        reports = Importer(memory, assembly.config).add(batches, now, advance)
        assembly.download(MEMORY_ROLES)  # after the notes are safe
        tallies = [(clip, caption(advance)) for clip, caption in films]
    closed = closed_since(memory, were_open)
    answers = [understood_in(memory, batch.typed) if batch.typed else [] for batch in batches]
    for told in zip(batches, reports, answers, strict=True):
        _tell(*told, closed, as_json)
    if any(one.next for matters in answers for one in matters) and not (as_json or entry_path().exists()):
        remark("Times are told while `serve`, `watch` or `listen` runs. `memopro autostart on` keeps one running.")
    for clip, tally in tallies:
        result(as_json, {"input": str(clip), **asdict(tally)}, f"{clip}: {_counts(tally)}")
    if not as_json:
        for loop in closed:
            remark(f"Closed {loop.id}: {loop.text}")
        remark(f"Open loops: {sum(loop.is_open for loop in memory.loops())}. `memopro loops` lists them.")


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
    from memopro.memory.memory import file_in

    if out:
        check_writable(out)
    content = io.BytesIO()
    with opened(assemble(config, settings), memory) as remembered, waiting("Exporting"):
        if out and remembered.folder and out.resolve() == file_in(remembered.folder).resolve():
            raise InputError(f"{out} is the memory itself. Give --out another file.")
        if kind is Format.graphml or (kind is None and out and out.suffix == ".graphml"):
            from memopro.memory.graph.graphml import write_graphml

            write_graphml(remembered, content)
        else:
            from memopro.transfer.exports import export_lines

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


def _read(path: Path, day_first: bool | None, follow: bool, advance: "Progress") -> "Batch":
    from memopro.formats.limits import MAX_FILE_BYTES
    from memopro.transfer.importer import path_batch, stream_batch

    if str(path) == "-":
        return stream_batch(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), day_first)
    return path_batch(path, day_first, follow, advance)


def _tell(batch: "Batch", report: "Report", matters: "list[Understood]", closed: "list[Loop]", as_json: bool) -> None:
    row = {"input": batch.name, "import": batch.record and batch.record.id, "files": report.files, **asdict(report)}
    row |= {"understood": [one.to_json() for one in matters]} if matters else {}
    lines = [f"  {f'“{one.matter}” ' * (len(matters) > 1)}{one.text}" for one in matters if one.loop not in closed]
    result(as_json, row, "\n".join([_headline(batch, report), *lines]))
    if batch.record and not as_json:
        remark(f"  {report.reading} To take it back: memopro imports undo {batch.record.id}")
    for line in filter(None, [batch.found.passed_over(batch.name), *report.remarks]):
        remark(line)


def _headline(batch: "Batch", report: "Report") -> str:
    if not batch.typed:
        return f"{batch.name}: {_counts(report)}"
    if report.added + report.skipped == 1:
        return "Remembered." if report.added else "You noted that already."
    known = f" You had noted {report.skipped:,} already." * bool(report.skipped)
    return f"Remembered {counted(report.added, 'note')}.{known}"


def _counts(tally: "Tally | Report") -> str:
    return f"{tally.added:,} added, {tally.skipped:,} skipped, {tally.removed:,} removed"


def _refuse(errors: list[str]) -> NoReturn:
    for error in errors[:-1]:
        complain(error)
    raise InputError(errors[-1])

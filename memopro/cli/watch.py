"""`watch`, and `demo`, which is `watch` on a film and a diary of its own."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memopro.cli.options import DayFirst, Folder, Json, ModeOption, Profile, Settings, assemble, opened
from memopro.cli.output import progress, remark, result
from memopro.errors import InputError
from memopro.files import check_writable, write_whole

if TYPE_CHECKING:
    from memopro.agent.trace import Trace

History = Annotated[
    Path | None, Option(metavar="FILE", help="Notes to watch with. Without --memory, nothing is stored.")
]
TracePath = Annotated[Path | None, Option("--trace", metavar="FILE", help="Write every decision as JSON.")]
Subtitles = Annotated[Path | None, Option(metavar="FILE", help="Write the reminders as WebVTT subtitles.")]
Report = Annotated[
    Path | None, Option(metavar="FILE", help="Write an HTML page that shows why it spoke or kept quiet.")
]


def watch(
    source: Annotated[Path, Argument(help="A video file.")],
    history: History = None,
    memory: Folder = None,
    mode: ModeOption = None,
    trace: TracePath = None,
    subtitles: Subtitles = None,
    report: Report = None,
    day_first: DayFirst = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Watch a video, and print each reminder as it comes."""
    from memopro.agent import watching
    from memopro.agent.trace import Trace
    from memopro.memory.readers import read_path
    from memopro.report.page import clock, thumbnail
    from memopro.video.source import open_video

    assembly = assemble(config, settings, mode)
    video = open_video(source, assembly.config.video.reader)
    notes = read_path(history, day_first) if history else None
    _check_outputs([trace, subtitles, report], inputs=[source, history])
    alone = history is not None and memory is None
    record = Trace(source.stem, config, assembly.config)
    with (
        nullcontext(assembly.memory(None)) if alone else opened(assembly, memory, create=bool(history)) as remembered,
        closing(remembered.store),
        _saved(record, trace, subtitles, report) as thumbnails,
        record.recording(),
    ):
        assembly.download()
        with progress() as advance:
            if notes is not None:
                remembered.remember([notes], datetime.now(), advance)
            record.loops = remembered.loops()
            for decision in watching.watch(assembly.agent(remembered), assembly.sampler(), video.each_second(), record):
                advance("Watching", decision.view.t, video.duration)
                if report:
                    thumbnails[decision.view.t] = thumbnail(decision.view.frames[-1].image)
                if said := decision.reminder:
                    result(as_json, said.to_json(), f"{clock(said.t)}  {said.text}")
    watching.report_failures(record)
    remark(f"Spoke {len(record.fires)} time(s) in {len(record.decisions)} decisions.")


def demo(
    keep: Annotated[Path | None, Option(metavar="DIR", help="Keep the film and the diary in this folder.")] = None,
    mode: ModeOption = None,
    trace: TracePath = None,
    subtitles: Subtitles = None,
    report: Report = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Watch a short walk with a short diary. Needs no set-up."""
    from memopro.demo.film import write_diary, write_film

    assemble(config, settings, mode)  # a wrong setting is reported before anything is shown
    with tempfile.TemporaryDirectory() as scratch:
        film, diary = (keep or Path(scratch)) / "demo-walk.mp4", (keep or Path(scratch)) / "demo-diary.md"
        try:
            film.parent.mkdir(parents=True, exist_ok=True)
            write_diary(diary, date.today())
            write_film(film)
        except OSError as error:
            raise InputError(
                f"{film.parent} cannot be written ({error.strerror}). Give --keep another folder."
            ) from error
        remark(f"{diary.read_text('utf-8')}\nThe film walks past a cat, a coffee cup and a motorcycle.\n")
        watch(film, diary, None, mode, trace, subtitles, report, None, config, settings, as_json)


def _check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        check_writable(path)
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Give each output a file of its own.")
        taken.add(path.resolve())


@contextmanager
def _saved(record: "Trace", trace: Path | None, vtt: Path | None, report: Path | None) -> Iterator[dict[float, str]]:
    """Writes the files that were asked for, however the run ends."""
    from memopro.report.page import page
    from memopro.report.subtitles import subtitles

    thumbnails: dict[float, str] = {}
    try:
        yield thumbnails
    finally:
        if trace:
            write_whole(trace, json.dumps(record.to_json(), indent=1))
        if vtt:
            write_whole(vtt, subtitles(record.fires))
        if report:
            write_whole(report, page(record.to_json(), thumbnails))

"""Reads video files as `remember` reads notes: each becomes a source, with a caption for each scene."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from memopro.agent.diary import report_missing
from memopro.assembly import Assembly
from memopro.errors import ReplyError
from memopro.memory.entry import Source
from memopro.memory.indexer import Progress, unwatched
from memopro.video.file import began_at
from memopro.video.source import open_video

_SUFFIXES = frozenset(".3gp .avi .flv .h264 .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ts .webm .wmv".split())


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.is_dir()


class VideoNotes:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._failures: list[ReplyError] = []

    def check(self, paths: Sequence[Path]) -> None:
        """Decodes each to its end. That is quick beside captioning, whose work a broken file would waste."""
        for path in paths:
            for _ in open_video(path, self._assembly.config.video.reader).each_second():
                pass

    def read(
        self, paths: Sequence[Path], start: datetime | None = None, progress: Progress = unwatched
    ) -> list[Source]:
        return [self._read(path, start or began_at(path), progress) for path in paths]

    def report_failures(self) -> None:
        report_missing(self._failures)

    def _read(self, path: Path, start: datetime, progress: Progress) -> Source:
        video = open_video(path, self._assembly.config.video.reader)
        diarist, notes = self._assembly.diarist(path.stem, start), []
        for frame in video.each_second():
            progress(f"Captioning {path.name}", round(frame.t), round(video.duration or 0))
            if note := diarist.note(frame):
                notes.append(note)
        self._failures += diarist.failures
        # A file gives up the lines that it no longer holds. A failed caption must not cost the one from before.
        return Source(None if diarist.failures else str(path.resolve()), tuple(notes))

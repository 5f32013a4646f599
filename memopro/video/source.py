"""Where frames come from, and the choice of reader."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Protocol

from memopro.errors import InputError
from memopro.video.frames import Frame

Reader = Literal["pyav", "decord"]


class VideoSource(Protocol):
    @property
    def duration(self) -> float | None:
        """The length in seconds that the source claims. Headers lie, so it is for progress bars only."""

    def each_second(self) -> Iterator[Frame]:
        """For t = 0, 1, 2, ... strictly before the end, the last frame at or before t."""


def open_video(path: Path, reader: Reader = "pyav") -> VideoSource:
    """Check a video file and make it ready to read. Only the chosen reader is imported."""
    if reader == "pyav":
        from memopro.video.file import VideoFile

        return VideoFile(path)
    if reader == "decord":
        from memopro.video.decord_file import DecordFile

        return DecordFile(path)
    raise InputError(f'There is no video reader called "{reader}". Choose pyav or decord.')

"""What a live source reads: a camera, or a file at its true pace. Streams have a file of their own."""

import os
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from memopro.errors import MemoproError
from memopro.video.container import opened
from memopro.video.file import VideoFile, shown_frames
from memopro.video.picture import LONGEST_SIDE, picture


class LostError(MemoproError):
    """A camera or a stream has stopped, and may come back."""


@dataclass(frozen=True)
class Shot:
    """A frame that is made into a picture only if it is looked at, as few are."""

    picture: Callable[[], Image.Image]
    due: float | None = None
    """Its time in a recording, which must wait for it. A camera's frames are due as they come."""


@dataclass(frozen=True)
class Feed:
    name: str
    shots: Callable[[], Generator[Shot, None, None]]
    """Connects. It ends only if a recording does; otherwise it raises LostError."""
    remedy: str = ""
    duration: float | None = None


def recording(path: Path) -> Feed:
    def shots() -> Generator[Shot, None, None]:
        with opened(path) as (container, video):
            for shown in shown_frames(path, container, video):
                yield Shot(partial(picture, shown.raw, video.sample_aspect_ratio), float(shown.start))

    return Feed(str(path), shots, duration=VideoFile(path).duration)


def camera(number: int) -> Feed:
    remedy = "Check that it is plugged in, allowed and not in use, or try another number, as in camera:1."
    return Feed(f"camera:{number}", partial(_filmed, number), remedy)


def _filmed(number: int) -> Generator[Shot, None, None]:
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    import cv2

    capture = cv2.VideoCapture(number)
    try:
        while (read := capture.read())[0]:
            yield Shot(partial(_from_bgr, read[1]))
        raise LostError("it gives no picture" if capture.isOpened() else "it is not there")
    finally:
        capture.release()


def _from_bgr(pixels: Any) -> Image.Image:
    image = Image.fromarray(pixels[..., ::-1])
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image

"""What a live source reads: a camera, a stream, or a file at its true pace."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import av
from PIL import Image

from memopro.errors import InputError, MemoproError
from memopro.video.address import Address
from memopro.video.clock import Clock
from memopro.video.container import opened
from memopro.video.file import VideoFile, shown_frames
from memopro.video.picture import LONGEST_SIDE, picture

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
_TIMEOUT_S = 10
_STREAM_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,tcp,tls,crypto",  # a playlist must not reach local files
    "rtsp_transport": "tcp",  # UDP loses packets whenever this process is busy
    "analyzeduration": "500000",  # microseconds; by default it listens for five seconds, and starts that far behind
}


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


def stream(address: Address) -> Feed:
    remedy = "Check the address, the password, and that the camera is on."
    return Feed(address.shown, partial(_streamed, address), remedy)


def camera(number: int) -> Feed:
    remedy = "Check that it is plugged in, allowed and not in use, or try another number, as in camera:1."
    return Feed(f"camera:{number}", partial(_filmed, number), remedy)


def _streamed(address: Address) -> Generator[Shot, None, None]:
    opening = time.monotonic()
    try:
        with av.open(address.whole, options=_STREAM_OPTIONS, timeout=_TIMEOUT_S) as container:
            opening = float("inf")
            if not container.streams.video or (video := container.streams.video[0]).codec_context is None:
                raise InputError(f"{address.shown} sends no video that can be decoded. Give a camera's stream.")
            # A web server hands out a finished video as fast as it can.
            clock = Clock(container, video) if container.duration else None
            for frame in _decodable(video, container.demux(video)):
                due = float(clock.span(frame.pts, frame.duration)[0]) if clock else None
                yield Shot(partial(picture, frame, video.sample_aspect_ratio), due)
            if clock and clock.end:
                return
            why = "the stream ended"
    except (av.FFmpegError, OSError) as error:
        # FFmpeg calls a timeout invalid data.
        why = "no answer" if time.monotonic() - opening >= _TIMEOUT_S else error.strerror or "it failed"
    raise LostError(why)  # out here, so that the error that quotes the address is not kept as its context


def _decodable(video: av.VideoStream, packets: Iterable[Any]) -> Iterator[av.VideoFrame]:
    """A stream is joined between keyframes and drops packets. The next keyframe mends both."""
    for packet in packets:
        try:
            yield from video.decode(packet)
        except av.InvalidDataError:
            continue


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

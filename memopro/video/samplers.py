"""Samplers turn one frame a second into the views that decisions are made on."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from PIL.Image import Resampling

from memopro.video.frames import Frame, Turn, View

# All five are the paper's settings.
WINDOW_FRAMES = 4
WINDOW_STRIDE_SECONDS = 2
STREAMING_SIZE = (384, 288)
CHUNK_TURNS = 30
CARRIED_TURNS = 4


class Sampler(Protocol):
    def views(self, frames: Iterable[Frame]) -> Iterator[View]:
        """Yield each view as soon as its frame arrives. The nth frame stands for second n."""

    def heard(self, view: View, said: str | None) -> None:
        """Learn what was said at a view, before the next view is asked for."""


class WindowSampler:
    """Decides every other second, on the frames at t-3 to t and nothing older."""

    def views(self, frames: Iterable[Frame]) -> Iterator[View]:
        window: deque[Frame] = deque(maxlen=WINDOW_FRAMES)
        for second, frame in enumerate(frames):
            # The first frame also stands in for the seconds before the video began.
            window.extend([frame] if window else [frame] * WINDOW_FRAMES)
            if second % WINDOW_STRIDE_SECONDS == 0:
                yield View(float(second), tuple(window))

    def heard(self, view: View, said: str | None) -> None:
        """A window keeps no context."""


class StreamingSampler:
    """Decides every second, on one small frame and the earlier turns of the current chunk."""

    def __init__(self) -> None:
        self._chunk: list[Turn] = []

    def views(self, frames: Iterable[Frame]) -> Iterator[View]:
        self._chunk = []  # one video's turns must not reach the next
        for second, frame in enumerate(frames):
            yield View(float(second), (_shrunk(frame),), tuple(self._chunk))

    def heard(self, view: View, said: str | None) -> None:
        self._chunk.append(Turn(view.frames[-1], said))
        if len(self._chunk) >= CHUNK_TURNS:
            self._chunk = self._chunk[-CARRIED_TURNS:]


def _shrunk(frame: Frame) -> Frame:
    long, short = STREAMING_SIZE
    size = (short, long) if frame.image.height > frame.image.width else (long, short)
    return Frame(frame.t, frame.image.resize(size, Resampling.BICUBIC))


SAMPLERS: dict[str, Callable[[], Sampler]] = {"window": WindowSampler, "streaming": StreamingSampler}

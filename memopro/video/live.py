"""Video that does not wait. One thread drains the feed, and each decision takes the newest frames."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from memopro.errors import InputError, MemoproError
from memopro.video.feeds import Feed, LostError, Shot
from memopro.video.frames import Frame, View
from memopro.video.samplers import WINDOW_FRAMES, Sampler

log = logging.getLogger(__name__)

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 8.0
_CLOSING_S = 2  # a read that is stuck ends by its own timeout, and is not waited for


@dataclass
class _Held:
    t: float
    shot: Shot

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.t, self.shot.picture())


class Live:
    """Connects at once, so that a wrong address is refused before any model loads. Time starts with `views`."""

    def __init__(self, feed: Feed, patience_s: float, until: float = math.inf) -> None:
        self.name, self.duration = feed.name, feed.duration
        self.dropped = self.reconnections = 0
        self._feed, self._patience_s, self._until = feed, patience_s, until
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._seconds: deque[_Held] = deque(maxlen=WINDOW_FRAMES)  # the newest frame of each of the last seconds
        self._unseen = 0  # seconds that have begun since the last view
        self._start: float | None = None
        self._lost_at: float | None = None
        self._connected = self._ended = False
        self._failure: Exception | None = None
        self._reader = threading.Thread(target=self._read, name="live video", daemon=True)
        self._reader.start()
        with self._changed:
            self._changed.wait_for(lambda: self._connected or self._ended)
        if self._failure and not self._connected:
            raise self._failure

    def now(self) -> float:
        """Seconds since watching began."""
        return 0.0 if self._start is None else time.monotonic() - self._start

    def views(self, sampler: Sampler) -> Iterator[View]:
        """One to each stride of the sampler, and at once if the last decision ran past the end of its own."""
        with self._changed:
            self._start = time.monotonic()
            self._changed.notify_all()
        due = 0.0
        while held := self._newest(due, sampler.length):
            due = (held[-1].t // sampler.stride + 1) * sampler.stride
            yield sampler.view(held[-1].t, [one.frame for one in held])
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()
        self._reader.join(_CLOSING_S)

    def _newest(self, due: float, count: int) -> list[_Held]:
        with self._changed:
            while not (ready := bool(self._seconds) and self._seconds[-1].t >= due) and not self._is_over():
                self._changed.wait(0.25)
            held = list(self._seconds)[-count:] if ready else []
            # A second that the end cut short was never due.
            self.dropped += max(0, self._unseen - (len(held) or count))
            self._unseen = 0
            return held

    def _is_over(self) -> bool:
        return self._ended or self.now() >= self._until

    def _read(self) -> None:
        try:
            self._read_through_losses()
        except Exception as error:  # raised again in the thread that is watching
            self._failure = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _read_through_losses(self) -> None:
        while not self._closed.is_set():
            try:
                self._drain()
                break
            except LostError as error:
                self._closed.wait(self._pause_after(error))

    def _pause_after(self, error: LostError) -> float:
        if not self._connected:
            raise InputError(f"{self.name} cannot be opened: {error}. {self._feed.remedy}") from None
        if self._lost_at is None:
            self._lost_at = time.monotonic()
            log.warning("Lost %s: %s. Trying again for %g s.", self.name, error, self._patience_s)
        if (gone := time.monotonic() - self._lost_at) >= self._patience_s:
            raise MemoproError(f"{self.name} was lost and did not come back: {error}. {self._feed.remedy}") from None
        return min(max(_FIRST_PAUSE_S, gone), _LONGEST_PAUSE_S, self._patience_s - gone)

    def _drain(self) -> None:
        with closing(self._feed.shots()) as shots:
            for shot in shots:
                if self._lost_at is not None:
                    self._lost_at, self.reconnections = None, self.reconnections + 1
                    log.info("%s is back.", self.name)
                with self._changed:
                    self._connected = True
                    self._changed.notify_all()
                    if shot.due is not None:
                        self._changed.wait_for(lambda: self._start is not None or self._closed.is_set())
                if self._closed.wait(max(0.0, (shot.due or 0.0) - self.now())) or self.now() >= self._until:
                    return
                if self._start is not None:
                    self._hold(_Held(round(self.now() if shot.due is None else shot.due, 2), shot))

    def _hold(self, new: _Held) -> None:
        with self._changed:
            if self._seconds and new.t < self._seconds[-1].t:  # a recording starts again when it reconnects
                return
            if self._seconds and int(self._seconds[-1].t) == int(new.t):
                self._seconds.pop()
            else:
                self._unseen += 1
            self._seconds.append(new)
            while self._seconds[0].t <= new.t - WINDOW_FRAMES:  # from before an outage
                self._seconds.popleft()
            self._changed.notify_all()

"""The four stages of a spoken turn, which get the memory's work done before the turn is over."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from enum import StrEnum
from typing import Any, Generic, Protocol, TypeVar

from memopro.text.words import words

Result = TypeVar("Result")

# Seconds of silence, from VoiceMem.
ANTICIPATE_S, SEARCH_S = 0.2, 0.4


class Stage(StrEnum):
    idle = "idle"
    listening = "listening"
    tail = "tail"
    anticipation = "anticipation"
    searching = "searching"


# How many of the three steps each stage calls for.
_DUE = {Stage.idle: 0, Stage.listening: 1, Stage.tail: 1, Stage.anticipation: 2, Stage.searching: 3}


class Steps(Protocol[Result]):
    """Each takes what the one before it gave."""

    def match(self, text: str) -> Any: ...

    def anticipate(self, matched: Any) -> Any: ...

    def search(self, pools: Any) -> Result: ...

    def is_current(self, result: Result) -> bool: ...


class Stages(Generic[Result]):
    """Only `finish` waits. `lane` must run one thing at a time, in order."""

    def __init__(self, steps: Steps[Result], clock: Callable[[], float], lane: Executor) -> None:
        self._steps, self._clock, self._lane, self._lock = steps, clock, lane, threading.RLock()
        self.stage, self.text = Stage.idle, ""
        self._silent_since = 0.0
        self._begun: list[Future[Any]] = []

    @property
    def silent_s(self) -> float:
        """Since the turn's last speech. It is 0 during speech, and between turns."""
        return 0 if self.stage in (Stage.idle, Stage.listening) else round(self._clock() - self._silent_since, 6)

    def speech(self) -> None:
        """Speech that resumes cancels the anticipation, and keeps the matching."""
        with self._lock:
            self._enter(Stage.listening)

    def silence(self) -> None:
        with self._lock:
            if self.stage is Stage.listening:
                self._silent_since = self._clock()
                self._enter(Stage.tail)
            self.tick()

    def tick(self) -> None:
        with self._lock:
            if self.silent_s >= ANTICIPATE_S:
                self._enter(Stage.searching if self.silent_s >= SEARCH_S else Stage.anticipation)

    def words(self, text: str) -> None:
        """The whole transcript so far. However late it comes, the work is done again if its words differ."""
        with self._lock:
            if words(text) != words(self.text):
                self._cancel(keep=0)
            self.text = text
            self._enter(self.stage)

    def finish(self) -> Result | None:
        """Ends the turn, from any stage. None if it had no words."""
        with self._lock:
            try:
                result = self._result()
                if result is None or self._steps.is_current(result):
                    return result
                self._cancel(keep=0)
                return self._result()
            finally:
                self.abandon()

    def abandon(self) -> None:
        with self._lock:
            self.text = ""
            self._enter(Stage.idle)

    def _result(self) -> Result | None:
        self._enter(Stage.searching)
        return self._begun[-1].result() if self._begun else None

    def _enter(self, stage: Stage) -> None:
        self.stage, due = stage, _DUE[stage] if words(self.text) else 0
        self._cancel(keep=due)
        for step in (self._steps.match, self._steps.anticipate, self._steps.search)[len(self._begun) : due]:
            before = self._begun[-1] if self._begun else None
            self._begun.append(
                self._lane.submit(_after, before, step) if before else self._lane.submit(step, self.text)
            )

    def _cancel(self, keep: int) -> None:
        for step in reversed(self._begun[keep:]):
            step.cancel()
        del self._begun[keep:]


def _after(before: Future[Any], step: Callable[[Any], Any]) -> Any:
    return step(before.result())

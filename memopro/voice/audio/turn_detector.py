"""Cuts a stream of sound into turns, and feeds their words to the stages. Its clock is the sound's own."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from memopro.errors import ReplyError
from memopro.models.speech.recogniser import RATE, Samples
from memopro.models.speech.voice_activity import FRAME
from memopro.voice.stages import Result, Stage, Stages, Steps

log = logging.getLogger(__name__)

FRAME_S = FRAME / RATE
_STARTS, _GOES_ON = 0.5, 0.35  # Silero's own thresholds
_LEAD_FRAMES = 10  # kept from before the speech, whose first sound is often too soft to be noticed
_LEAST_FRAMES = 8  # less speech than this is a click or a cough
_WORD_FRAMES = 16  # half a second
ENDING_SILENCE_S = 0.5  # so much ends a turn, as in VoiceMem
_ANY_PAUSE_ENDS_S, _LONGEST_S = 20, 28  # a recogniser takes 30 s at most
# A partial transcript waits for this much new sound, and for this many times as long as the last one took.
_PARTIAL_EVERY_S, _PARTIAL_PATIENCE = 1.0, 3

Transcribe = Callable[[Samples, Callable[[str], None], float], str]
"""Takes the sound, a taker of the words so far, and the chance of speech where that is plainest."""


@dataclass(frozen=True)
class Utterance:
    start: float
    samples: Samples
    """With the quiet before and after it."""
    voiced: NDArray[np.bool_]
    """For each sample."""

    @property
    def speech(self) -> Samples:
        return self.samples[self.voiced]


class TurnDetector(Generic[Result]):
    def __init__(
        self, chance: Callable[[Samples], float], transcribe: Transcribe, steps: Steps[Result], lane: Executor
    ) -> None:
        self._chance, self._transcribe = chance, transcribe
        self.stages = Stages(steps, lambda: self.seconds, lane)
        self.failures: list[ReplyError] = []
        self._count, self._rest = 0, np.zeros(0, np.float32)
        self._lead: deque[Samples] = deque(maxlen=_LEAD_FRAMES)
        self._frames: list[Samples] = []
        self._voiced: list[bool] = []
        self._chances: list[float] = []
        self._transcribed, self._took_s = 0, 0.0

    @property
    def seconds(self) -> float:
        return self._count * FRAME_S

    def hear(self, samples: Samples, partials: bool = True) -> Iterator[Utterance]:
        """Each turn that ends in this sound. Its words are in `stages`, which the caller must then finish.

        A partial transcript is made only after the last frame, so a listener that has fallen behind makes few.
        """
        heard = np.concatenate([self._rest, samples])
        whole = len(heard) // FRAME * FRAME
        self._rest = heard[whole:]
        for frame in heard[:whole].reshape(-1, FRAME):
            self._take(frame)
            if self._is_over():
                yield from self.flush()
        if partials and self._wants_partial():
            self._update_words(is_final=False)

    def flush(self) -> Iterator[Utterance]:
        """Ends the turn in hand. If that is interrupted, it is still in hand."""
        is_speech = sum(self._voiced) >= _LEAST_FRAMES and (self._is_transcribed() or self._update_words(True))
        frames, voiced = self._frames, self._voiced
        self._frames, self._voiced, self._chances, self._transcribed = [], [], [], 0
        if not (is_speech and self.stages.text):
            self.stages.abandon()
            return
        start = self.seconds - (len(frames) - voiced.index(True)) * FRAME_S
        yield Utterance(start, np.concatenate(frames), np.repeat(voiced, FRAME))

    def _take(self, frame: Samples) -> None:
        chance = self._chance(frame)
        if is_voiced := chance >= (_GOES_ON if self.stages.stage is Stage.listening else _STARTS):
            self._chances.append(chance)
        if is_voiced and not self._frames:
            self._frames, self._voiced = list(self._lead), [False] * len(self._lead)
            self._lead.clear()
        if is_voiced or self._frames:
            self._frames.append(frame)
            self._voiced.append(is_voiced)
        else:
            self._lead.append(frame)
        (self.stages.speech if is_voiced else self.stages.silence)()
        self._count += 1
        self.stages.tick()

    def _is_over(self) -> bool:
        length = len(self._frames) * FRAME_S
        is_too_long = length >= _LONGEST_S or (length >= _ANY_PAUSE_ENDS_S and not self._voiced[-1])
        return is_too_long or self.stages.silent_s >= ENDING_SILENCE_S

    def _is_transcribed(self) -> bool:
        return not any(self._voiced[self._transcribed :])

    def _wants_partial(self) -> bool:
        if sum(self._voiced) < _LEAST_FRAMES or self._is_transcribed() or self.stages.stage is Stage.tail:
            return False
        waited = (len(self._frames) - self._transcribed) * FRAME_S
        patience = max(_PARTIAL_EVERY_S, _PARTIAL_PATIENCE * self._took_s)
        return self.stages.stage is not Stage.listening or waited >= patience

    def _activity(self) -> float:
        """The median over its best word's length, so that a tune after a short remark does not outvote it."""
        spans = np.lib.stride_tricks.sliding_window_view(self._chances, min(_WORD_FRAMES, len(self._chances)))
        return float(np.median(spans, 1).max())

    def _update_words(self, is_final: bool) -> bool:
        began, activity = time.monotonic(), self._activity()
        try:
            self.stages.words(self._transcribe(np.concatenate(self._frames), self.stages.words, activity))
        except ReplyError as error:
            if is_final:
                self.failures.append(error)
                log.warning("%s", error)
            return False
        finally:
            self._took_s = time.monotonic() - began
        self._transcribed = len(self._frames)
        return True

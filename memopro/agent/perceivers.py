"""Two ways to name the objects in view."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL.Image import Image

from memopro.agent import grammar
from memopro.agent.conversation import naming_round
from memopro.models.chat import ChatModel
from memopro.models.image_text import ImageText
from memopro.video.frames import Frame, View
from memopro.video.samplers import WINDOW_STRIDE_SECONDS

_EVERYDAY = Path(__file__).with_name("everyday_things.txt")
_CROP = 0.6  # of each side, so that the four corners overlap in the middle
_TRACED_SCORES = 8


@dataclass(frozen=True)
class Sight:
    objects: tuple[str, ...] = ()
    """The clearest first."""
    frames: Mapping[str, Frame] = field(default_factory=dict)
    """Where each was clearest, if the perceiver knows."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """For the trace: the highest scores, those that fell short included."""


class Perceiver(Protocol):
    def name_objects(self, view: View) -> Sight: ...


class VlmPerceiver:
    def __init__(self, model: ChatModel) -> None:
        self._model = model

    def name_objects(self, view: View) -> Sight:
        return Sight(grammar.parse_objects(self._model.reply(naming_round(view), grammar.OBJECTS).text))


class Spotter:
    """Looks only for the watch list. A raw score means little, so each is measured against everyday things."""

    def __init__(self, model: ImageText, watch_list: Callable[[], Sequence[str]], threshold: float) -> None:
        self._model, self._watch_list, self._threshold = model, watch_list, threshold
        self._everyday = [_caption(name) for name in _EVERYDAY.read_text("utf-8").splitlines()]

    def name_objects(self, view: View) -> Sight:
        if not (cues := self._watch_list()):
            return Sight()
        # The older frames of a window were the last decision's, and what is only in them has passed.
        frames = view.frames[-WINDOW_STRIDE_SECONDS:]
        seconds = enumerate(frames, round(view.t) + 1 - len(frames))
        scores = np.stack([self._scores(_crops(frame.image, second), cues) for second, frame in seconds])
        ranked = np.argsort(-scores.max(0))
        seen = {cues[n]: frames[scores[:, n].argmax()] for n in ranked if scores[:, n].max() >= self._threshold}
        return Sight(tuple(seen), seen, {cues[n]: round(float(scores[:, n].max()), 2) for n in ranked[:_TRACED_SCORES]})

    def _scores(self, crops: Sequence[Image], cues: Sequence[str]) -> np.ndarray:
        pictures = self._model.pictures(crops)
        everyday = pictures @ self._model.fixed_texts(self._everyday).T
        wanted = pictures @ self._model.texts([_caption(cue) for cue in cues]).T
        return ((wanted - everyday.mean(1, keepdims=True)) / everyday.std(1, keepdims=True)).max(0)


def _caption(name: str) -> str:
    return f"a photo of a {name}."


def _crops(image: Image, second: int) -> list[Image]:
    """The whole picture and two opposite corners, since a small object is lost in a wide view. The pairs take turns."""
    width, height = round(image.width * _CROP), round(image.height * _CROP)
    lefts = (0, image.width - width) if second % 2 else (image.width - width, 0)
    corners = zip(lefts, (0, image.height - height), strict=True)
    return [image, *(image.crop((x, y, x + width, y + height)) for x, y in corners)]

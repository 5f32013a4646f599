"""Looks only for the watch list: a cheap glance at every frame, and a close look where the glance is in doubt.

The constants were fitted on 13 first-person clips, with 34 objects that are there and 45 names of ones that are not.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from memopro.agent.sight import Sight
from memopro.models.embedder import Vectors
from memopro.models.image_text import ImageText
from memopro.models.regions import WHOLE, Box, grid
from memopro.video.change import Stillness
from memopro.video.frames import View

_EVERYDAY = Path(__file__).with_name("everyday_things.txt")
_TRACED_SCORES, _NAMED_AT_REST = 8, 3
_MOST_THINGS, _STANDS_OUT = 6, 3.8

# Half the patches find as many objects, if small regions are scored: about 30 of 34, where the whole alone finds 20.
_GLANCE_SCALE = 5 / 7
_GLANCE = (WHOLE, *grid(0.4, 3), *grid(0.3, 4))
_CLOSE, _CLOSE_SIDE = (WHOLE, *grid(4 / 7, 3)), 0.55
# A glance this far under the threshold earns a close look, and one this far over needs none.
_DOUBT_BELOW, _DOUBT_ABOVE = 0.6, 2.0
# The threshold is for a list of this length. A longer one has more chances to be wrong, and so must be surer.
_USUAL_CUES, _PER_DOUBLING = 6, 0.2
# A look-alike is given a rest, which doubles each time that it fails, unless it becomes this much clearer.
_LONGEST_REST_S, _CLEARER = 16, 0.4


@dataclass(frozen=True)
class _Rest:
    until: float
    length: float
    glance: float


class Spotter:
    """A raw score means little, so each is measured in standard deviations above everyday things."""

    def __init__(
        self,
        model: ImageText,
        watch_list: Callable[[], Sequence[str]],
        threshold: float,
        reuse: bool = True,
        resting: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        """`resting` gives the cues that are off the list for now, and why."""
        self._model, self._watch_list, self._threshold, self._resting = model, watch_list, threshold, resting
        self._everyday = [_caption(name) for name in _EVERYDAY.read_text("utf-8").splitlines()]
        self._stillness = Stillness() if reuse else None
        self._looks: dict[Box, Vectors] = {}
        self._rests: dict[str, _Rest] = {}

    def name_objects(self, view: View) -> Sight:
        """Only the newest frame: a window's others would double the cost, for about one more object in 34."""
        if not (cues := self._watch_list()):
            whys = [f"the {cue} ({why})" for cue, why in list(self._resting().items())[:_NAMED_AT_REST]]
            return Sight(why=f"It is not looking for {', '.join(whys)}" if whys else "There is nothing to look for.")
        image = view.frames[-1].image
        if not (self._stillness and self._stillness.holds(image)):
            self._looks.clear()
        glance = self._scores(self._look(image, WHOLE), cues)
        scores = dict(zip(cues, glance.max(0).tolist(), strict=True))
        bar = self._threshold + long_list_rise(len(cues))
        seen = [cue for cue in cues if scores[cue] >= bar + _DOUBT_ABOVE]
        if doubtful := [cue for cue in cues if cue not in seen and self._is_doubtful(cue, scores[cue], bar, view.t)]:
            places = {cue: _GLANCE[glance[:, cues.index(cue)].argmax()] for cue in doubtful}
            for cue, close in self._close_scores(image, places, max(doubtful, key=scores.__getitem__)).items():
                self._note(cue, scores[cue], close >= bar, view.t)
                scores[cue] = close
                seen += [cue] * (close >= bar)
        ranked = sorted(cues, key=lambda cue: -scores[cue])
        margins = {cue: scores[cue] - bar for cue in ranked if cue in seen}
        traced = {cue: round(scores[cue], 2) for cue in ranked[:_TRACED_SCORES]}
        nearest = dict(zip(cues, glance.max(0).tolist(), strict=True))
        return Sight(tuple(margins), traced, margins, None if seen else self._why_not(image, nearest, bar))

    def _why_not(self, image: Image, glanced: dict[str, float], bar: float) -> str | None:
        """Scoring the resting cues against a glance that has been taken costs next to nothing."""
        if resting := {cue: why for cue, why in self._resting().items() if cue not in glanced}:
            scores = self._scores(self._look(image, WHOLE), list(resting)).max(0)
            glanced = glanced | dict(zip(resting, scores.tolist(), strict=True))
        if glanced[cue := max(glanced, key=glanced.__getitem__)] < bar - _DOUBT_BELOW:
            return None
        if cue in resting:
            return f"The {cue} may be in view. {resting[cue]}"
        return f"The {cue} was seen too faintly to speak of."

    def _close_scores(self, image: Image, places: dict[str, Box], likeliest: str) -> dict[str, float]:
        """One close look a decision, so that no watch list makes it slow. It serves every cue that it takes in."""
        box = _around(places[likeliest])
        inside = [cue for cue, place in places.items() if _holds(box, place)]
        return dict(zip(inside, self._scores(self._look(image, box), inside).max(0).tolist(), strict=True))

    def _look(self, image: Image, box: Box) -> Vectors:
        if box not in self._looks:
            if box == WHOLE:
                self._looks[box] = self._model.regions(image, _GLANCE, _GLANCE_SCALE)
            else:
                left, top, right, bottom = (round(e * n) for e, n in zip(box, image.size * 2, strict=True))
                self._looks[box] = self._model.regions(image.crop((left, top, right, bottom)), _CLOSE)
        return self._looks[box]

    def _scores(self, regions: Vectors, cues: Sequence[str]) -> NDArray[np.float32]:
        everyday = regions @ self._model.fixed_texts(self._everyday).T
        wanted = regions @ self._model.texts([_caption(cue) for cue in cues]).T
        return (wanted - everyday.mean(1, keepdims=True)) / everyday.std(1, keepdims=True)

    def _is_doubtful(self, cue: str, glance: float, bar: float, t: float) -> bool:
        rest = self._rests.get(cue)
        return glance >= bar - _DOUBT_BELOW and (not rest or t >= rest.until or glance >= rest.glance + _CLEARER)

    def _note(self, cue: str, glance: float, confirmed: bool, t: float) -> None:
        last = self._rests.pop(cue, None)
        if not confirmed:
            length = min(2 * last.length, _LONGEST_REST_S) if last and t < last.until + _LONGEST_REST_S else 2
            self._rests[cue] = _Rest(t + length, length, glance)


def long_list_rise(cues: int) -> float:
    return _PER_DOUBLING * math.log2(max(1, cues / _USUAL_CUES))


def everyday_things(model: ImageText, image: Image) -> list[str]:
    """The everyday things that stand out in a picture, the clearest first."""
    names = _EVERYDAY.read_text("utf-8").splitlines()
    cosines = model.regions(image, _GLANCE) @ model.fixed_texts([_caption(name) for name in names]).T
    scores = ((cosines - cosines.mean(1, keepdims=True)) / cosines.std(1, keepdims=True)).max(0)
    return [names[n] for n in np.argsort(-scores)[:_MOST_THINGS] if scores[n] >= _STANDS_OUT]


def _caption(name: str) -> str:
    return f"a photo of a {name}."


def _around(box: Box) -> Box:
    left, top = (min(max(0.0, (box[n] + box[n + 2] - _CLOSE_SIDE) / 2), 1 - _CLOSE_SIDE) for n in (0, 1))
    return left, top, left + _CLOSE_SIDE, top + _CLOSE_SIDE


def _holds(box: Box, other: Box) -> bool:
    """Whether the other's middle is in the box."""
    return all(box[n] <= (other[n] + other[n + 2]) / 2 <= box[n + 2] for n in (0, 1))

"""Shifts a cue's scores by the wearer's own examples: up near their thing, and down near what is not it."""

import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from memopro.agent.likeness import Likeness, Scores
from memopro.agent.spotter import REGIONS
from memopro.memory.examples import Example, Lesson
from memopro.memory.store import unpack
from memopro.models.embedder import Vectors, unit
from memopro.models.image_text import ImageText
from memopro.models.regions import WHOLE, Box

# Chosen for SigLIP 2 base, on the five recordings that the spotter's constants come from. eval/teaching.py measures them.
_ALIKE, _SAME = 0.75, 0.9  # the cosines from which a region resembles an example, and has all of its lift
_LIFT, _DROP = 3.0, 4.5  # at _SAME. The drop goes on growing, so that it silences the plainest look-alike.
_FOUND = 2.5  # under this score, the region that best fits a name is too often something else
# A thing that looks nothing like its name is lifted further, to the score of a clear sighting.
_CLEAR, _MOST_LIFT = 5.5, 9.0
_BEST_REGIONS = 3


@dataclass(frozen=True)
class Part:
    """The part of a picture that an example is made from."""

    cue: str
    box: Box
    vector: Vectors


def part_named(likeness: Likeness, regions: Vectors, cues: Sequence[str]) -> Part | None:
    """What the spotter takes most for one of these cues, if anything."""
    match = likeness.match(regions, cues)
    if match.best()[n := int(match.best().argmax())] < _FOUND:
        return None
    best = np.argsort(match.scores[:, n])[-_BEST_REGIONS:]
    return Part(cues[n], REGIONS[best[-1]], _mean(regions[best]))


def part_at(regions: Vectors, cue: str, box: Box) -> Part:
    best = np.argsort([_overlap(box, region) for region in REGIONS])[-_BEST_REGIONS:]
    return Part(cue, box, _mean(regions[best]))


class Shifts:
    """What one cue's examples add to its scores. The nearest example decides."""

    def __init__(self, likeness: Likeness, cue: str, vectors: Vectors, is_it: Sequence[bool]) -> None:
        self._vectors, self._is_it = vectors, np.array(is_it)
        self._lifts = np.clip(_CLEAR - likeness.match(vectors, [cue]).scores[:, 0], _LIFT, _MOST_LIFT)

    def of(self, regions: Vectors) -> Scores:
        cosines = regions @ self._vectors.T
        nearest, nearness = cosines.argmax(1), np.maximum(cosines.max(1) - _ALIKE, 0) / (_SAME - _ALIKE)
        return np.where(self._is_it[nearest], self._lifts[nearest] * np.minimum(nearness, 1), -_DROP * nearness)


class Taught:
    """A `Shift` that follows the memory, so a lesson holds from a running watch's next look."""

    def __init__(self, model: ImageText, model_name: str, lessons: Callable[[], Sequence[Lesson]]) -> None:
        self._model, self._model_name, self._lessons = model, model_name, lessons
        self._likeness = Likeness(model)
        self._known: Sequence[Lesson] = ()
        self._shifts: dict[str, Shifts] = {}
        self._vectors: dict[Example, Vectors] = {}

    def __call__(self, regions: Vectors, cues: Sequence[str]) -> Scores:
        if (lessons := self._lessons()) is not self._known:
            self._learn(lessons)
        added = np.zeros((len(regions), len(cues)))
        for n, cue in enumerate(cues):
            if cue in self._shifts:
                added[:, n] = self._shifts[cue].of(regions)
        return added

    def _learn(self, lessons: Sequence[Lesson]) -> None:
        by_cue = defaultdict(list)
        for lesson in lessons:
            if lesson.cue and lesson.in_use:
                by_cue[lesson.cue].append(lesson.example)
        self._vectors = {one: self._vector(one) for own in by_cue.values() for one in own}
        self._shifts = {
            cue: Shifts(self._likeness, cue, np.stack([self._vectors[one] for one in own]), [one.is_it for one in own])
            for cue, own in by_cue.items()
        }
        self._known = lessons

    def _vector(self, example: Example) -> Vectors:
        if example in self._vectors:
            return self._vectors[example]
        if example.model == self._model_name:
            return unpack([example.vector])[0]
        # Another model's vector means nothing to this one. This is what the crop is kept for.
        return self._model.regions(Image.open(io.BytesIO(example.crop)).convert("RGB"), (WHOLE,))[0]


def _mean(vectors: Vectors) -> Vectors:
    return unit(vectors.mean(0, keepdims=True))[0]


def _overlap(one: Box, other: Box) -> float:
    """The share of their joint area that both cover."""
    width, height = (max(0.0, min(one[n + 2], other[n + 2]) - max(one[n], other[n])) for n in (0, 1))
    both = width * height
    return both / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other)) - both)

"""Looks only for the watch list, gathers what it sees over time, and looks closely before it names anything."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from PIL.Image import Image

from memopro.agent.perception.current_place import BLIND_S, CurrentPlace, is_only_a_place
from memopro.agent.perception.likeness import Likeness, Shift, caption, listed
from memopro.agent.perception.sight import Sight
from memopro.agent.perception.tally import Tally
from memopro.agent.perception.tuning import SHIPPED, Tuning
from memopro.models.odds import logit
from memopro.models.text.embedder import Vectors
from memopro.models.vision.image_text import ImageText
from memopro.models.vision.regions import WHOLE, Box, around, grid
from memopro.video.change import Stillness, is_murky
from memopro.video.frames import View
from memopro.video.samplers import WINDOW_STRIDE_SECONDS

_TRACED_SCORES, _NAMED_AT_REST = 8, 3
_FAINT = "The {} was seen too faintly to speak of."
_MOST_THINGS, _STANDS_OUT = 6, 3.8

# Squares of 9, 6, 4 and 3 of the model's 14 patches. The small ones find the most.
REGIONS = (WHOLE, *grid(9 / 14, 2), *grid(6 / 14, 3), *grid(4 / 14, 6), *grid(3 / 14, 7))
_COARSE = (WHOLE, *grid(0.4, 3), *grid(0.3, 4))
_CLOSE_SIDE, _CLOSE_EVERY_S = 0.5, 4
# A strength this far under the threshold earns a close look, and one this far over needs none.
_DOUBT_BELOW, _DOUBT_ABOVE = 0.5, 2.0
# The threshold is for a list of this length. Twice the cues have twice the chances to be wrong, and this rise a little
# more than halves each one's, so that the rate of false reminders does not grow.
_USUAL_CUES, _PER_DOUBLING = 6, 0.5
_EVEN_ODDS = 3.3  # the strength of a place that is as likely as not
_LOST_S = 9  # after so long without a view, the earlier looks say nothing
_WAITS_S = 300  # a thing that was named, but did not get its turn, needs only one look when it comes back
# Until a look comes this near the threshold, there is one in so many seconds.
_PROMISING, _IDLE_S = 0.5, 2.0
_MOST_S = 1.5  # of video that one look may stand for


class Spotter:
    """One serves one video."""

    def __init__(
        self,
        model: ImageText,
        watch_list: Callable[[], Sequence[str]],
        threshold: float,
        reuse: bool = True,
        resting: Callable[[], Mapping[str, str]] = dict,
        places: Callable[[], Sequence[str]] = list,
        shift: Shift | None = None,
        tuning: Tuning = SHIPPED,
        idles: bool = False,
    ) -> None:
        """`resting` gives the cues that are off the list for now, and why; `places`, those where a matter waits.

        If it `idles`, it passes over murky frames, and looks less often while nothing is promising.
        """
        self._model, self._watch_list, self._threshold = model, watch_list, threshold
        self._resting, self._places, self._tuning = resting, places, tuning
        self._likeness, self._current_place = Likeness(model, shift), CurrentPlace(model)
        self._stillness = Stillness() if reuse else None
        self._looks: dict[Box, Vectors] = {}
        self._tallies: dict[str, Tally] = {}
        self._t, self._idles, self._unlooked_s = -math.inf, idles, _IDLE_S * idles

    def name_objects(self, view: View) -> Sight:
        wanted, places, resting = self._watch_list(), self._places(), self._resting()
        if not (wanted or places):
            whys = [f"the {cue} ({why})" for cue, why in list(resting.items())[:_NAMED_AT_REST]]
            return Sight(why=f"It is not looking for {', '.join(whys)}" if whys else "There is nothing to look for.")
        # Resting cues cost next to nothing, and tell why a moment is quiet.
        cues = [cue for cue in dict.fromkeys([*wanted, *resting]) if not is_only_a_place(cue)]
        self._tallies = {cue: self._tallies.get(cue) or Tally(self._tuning) for cue in self._likeness.visible(cues)}
        things = {cue: self._tallies[cue] for cue in wanted if cue in self._tallies}
        bar = self._threshold + long_list_rise(len(things))
        self._take_in(view, places, things, bar)
        self._look_closely(view, things, bar)
        margins = {cue: self._margin(tally, bar) for cue, tally in self._tallies.items()}
        seen = [cue for cue, tally in things.items() if margins[cue] >= 0 and self._is_settled(tally, bar)]
        seen.sort(key=lambda cue: -things[cue].prominence)
        for cue in seen:
            things[cue].named_at = view.t
        where = {cue: things[cue].where for cue in seen}
        # A place comes last, since it will still be there when the things have had their turn.
        here = self._here([*places, *wanted, *resting])
        margins |= {name: max(margin, margins.get(name, margin)) for name, margin in here.items()}
        seen += [name for name in here if here[name] >= 0 and name not in seen and name in (*places, *wanted)]
        strongest = sorted(things, key=lambda cue: (-round(things[cue].strength(view.t), 1), -things[cue].latest))
        traced = {cue: round(things[cue].strength(view.t), 2) for cue in strongest[:_TRACED_SCORES]}
        nearness = {cue: max(margins[cue], tally.latest - bar) for cue, tally in self._tallies.items()}
        nearest = None if seen else _nearest(margins | nearness)
        nearly = nearest if nearest in (*places, *wanted) else None
        why = nearest and (_FAINT.format(nearest) if nearly else f"The {nearest} may be in view. {resting[nearest]}")
        return Sight(tuple(seen), traced, margins, why, self._current_place.place, where, nearly)

    def _take_in(self, view: View, places: Sequence[str], things: Mapping[str, Tally], bar: float) -> None:
        """Each second's frame, once. Another frame tells more than any second look at the same one."""
        missed = view.t - self._t
        if not 0 <= missed <= BLIND_S:
            self._current_place.forget()
        if not 0 <= missed <= _LOST_S:
            missed = 1
            for tally in self._tallies.values():
                tally.lose_sight()
        frames = view.frames[-min(max(1, round(missed)), WINDOW_STRIDE_SECONDS) :]
        for frame in frames:
            self._unlooked_s += missed / len(frames)
            is_promising = any(tally.latest >= bar - _PROMISING for tally in things.values())
            if self._idles and not is_promising and self._unlooked_s < _IDLE_S:
                continue
            if self._idles and is_murky(frame.image):
                for tally in self._tallies.values():
                    tally.lose_sight()
                continue
            if not (self._stillness and self._stillness.holds(frame.image)):
                self._looks.clear()
            # A look stands for the frames that were passed over or dropped, but only for so many.
            self._glance(self._look(frame.image, WHOLE), min(self._unlooked_s, _MOST_S), places)
            self._unlooked_s = 0.0
        self._t = view.t

    def _glance(self, regions: Vectors, seconds: float, places: Sequence[str]) -> None:
        self._current_place.look(regions[0], seconds, places)
        if not (cues := list(self._tallies)):
            return
        match = self._likeness.match(regions, cues)
        strangeness = self._current_place.strangeness(self._likeness.vectors(cues), self._likeness.rivals)
        scores = match.best() - self._tuning.out_of_place * strangeness
        typical, sizes = np.median(match.deviations, 0), (match.scores >= self._tuning.still_there).mean(0)
        for n, (tally, best) in enumerate(zip(self._tallies.values(), match.scores.argmax(0), strict=True)):
            tally.add(float(scores[n]), float(typical[n]), REGIONS[best], float(sizes[n]), seconds)

    def _look_closely(self, view: View, things: Mapping[str, Tally], bar: float) -> None:
        """One crop for each second of video, so that no watch list makes it slow. The longest unexamined is first."""
        doubtful = [
            (tally.looked_closely_at, -tally.glanced, cue)
            for cue, tally in things.items()
            if tally.latest >= self._tuning.still_there
            and bar - _DOUBT_BELOW <= tally.glanced < bar + _DOUBT_ABOVE
            and view.t - tally.looked_closely_at >= _CLOSE_EVERY_S
        ]
        for *_, cue in sorted(doubtful)[: min(len(view.frames), WINDOW_STRIDE_SECONDS)]:
            regions = self._look(view.frames[-1].image, around(things[cue].where, _CLOSE_SIDE))
            things[cue].add_close(float(self._likeness.match(regions, [cue]).best()[0]), view.t)

    def _look(self, image: Image, box: Box) -> Vectors:
        if box not in self._looks:
            if box == WHOLE:
                self._looks[box] = self._model.regions(image, REGIONS)
            else:
                left, top, right, bottom = (round(e * n) for e, n in zip(box, image.size * 2, strict=True))
                self._looks[box] = self._model.regions(image.crop((left, top, right, bottom)), REGIONS)
        return self._looks[box]

    def _margin(self, tally: Tally, bar: float) -> float:
        if tally.latest < self._tuning.still_there:
            return -math.inf
        is_waiting = self._t - tally.named_at <= _WAITS_S
        return max(tally.strength(self._t), tally.latest if is_waiting else -math.inf) - bar

    def _is_settled(self, tally: Tally, bar: float) -> bool:
        """Whether it has had its close look, or needs none."""
        is_examined = self._t - tally.looked_closely_at <= 2 * _CLOSE_EVERY_S or self._t - tally.named_at <= _WAITS_S
        return is_examined or tally.glanced >= bar + _DOUBT_ABOVE

    def _here(self, names: Sequence[str]) -> dict[str, float]:
        """The margin of each name for the place where the wearer is."""
        margin = _EVEN_ODDS + float(logit(min(self._current_place.belief, 0.999))) - self._threshold
        return {name: margin for name in names if self._current_place.is_at(name)}


def _nearest(margins: Mapping[str, float]) -> str | None:
    cue = max(margins, key=margins.__getitem__, default=None)
    return cue if cue and margins[cue] >= -_DOUBT_BELOW else None


def long_list_rise(cues: int) -> float:
    return _PER_DOUBLING * math.log2(max(1, cues / _USUAL_CUES))


def everyday_things(model: ImageText, image: Image) -> list[str]:
    """The everyday things that stand out in a picture, the clearest first."""
    names = listed("everyday_things.txt")
    cosines = model.regions(image, _COARSE) @ model.fixed_texts([caption(name) for name in names]).T
    scores = ((cosines - cosines.mean(1, keepdims=True)) / cosines.std(1, keepdims=True)).max(0)
    return [names[n] for n in np.argsort(-scores)[:_MOST_THINGS] if scores[n] >= _STANDS_OUT]

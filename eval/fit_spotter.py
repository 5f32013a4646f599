"""Fits the spotter's tuning on a day set, and tests the whole product on recordings that the fit has not seen.

python -m eval.fit_spotter SET --out DIR [--test SET...]

The recordings are dealt into two halves in turn. It prints a fit on each half, and one on both.
Each `--test` set has the same recordings under other notes. They are watched into DIR/NAME, each half under the other
half's fit, and `memopro bench curve SET DIR/NAME` scores that.
"""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from memopro.agent.perception import spotter
from memopro.agent.perception.likeness import Likeness
from memopro.agent.perception.tally import Tally
from memopro.agent.perception.tuning import SHIPPED, Tuning
from memopro.assembly import Assembly
from memopro.bench.cache import Cache
from memopro.bench.day.day_run import DayRun
from memopro.bench.day.dayset import Recording, read_day, video_of
from memopro.bench.day.verdicts import AFTER_S, BEFORE_S
from memopro.config import Config
from memopro.models.vision.image_text import ImageText
from memopro.video import change
from memopro.video.source import open_video

RANGES = {
    "memory_s": (0.5, 8),
    "floor": (0, 4),
    "ceiling": (6, 14),
    "still_there": (2, 5),
    "baseline_weight": (0, 1),
    "out_of_place": (0, 0.6),
    "close_par": (3, 6),
    "close_weight": (0, 1.5),
    "close_reach": (1, 6),
    "close_memory_s": (5, 60),
}
_PARTS = {"odd": slice(0, None, 2), "even": slice(1, None, 2), "both": slice(None)}
_SENSITIVITIES = (0.25, 0.5, 0.75)
_DRAWS, _BEST = 80, 10  # the fit is the mean of the best few, since the very best was also lucky
_OFFSETS = np.arange(-2.5, 3, 0.05)
_RATES = (3, 6, 12, 24)  # mistakes an hour at which a draw is judged
_AIM, _SOON_S = 2, 10  # of 4 false reminders an hour, half are left for the memory's own mistakes

Counts = Any
"""For each offset: things found, those found soon, mistakes, and hours."""


def _once(work: Callable[..., Any], key: Callable[..., Any]) -> Callable[..., Any]:
    """Arguments are kept with their result, so that no other object can come to have their id."""
    done: dict[Any, Any] = {}
    return lambda *args: (done.get(key(*args)) or done.setdefault(key(*args), (work(*args), args)))[0]


class _Replay(spotter.Spotter):
    def _margin(self, tally: Tally, bar: float) -> float:
        tally.named_at = -np.inf  # or a naming at this offset would ease the next, at every other
        return super()._margin(tally, bar)


def replays(data: Path, out: Path, tunings: Sequence[Tuning], recording: Recording) -> Counts:
    """The spotter alone, given every thing's right name. What does not depend on the tuning is worked out once."""
    assembly, path, found = Assembly(Config.load()), video_of(data, recording), []
    names = [matter.name for matter in read_day(data).matters if matter.cue == "thing"]
    views = list(assembly.sampler().views(open_video(path).each_second()))
    with ExitStack() as stack:
        stack.enter_context(Cache(out / "cache").replies(path))
        for owner, name, key in (
            (spotter, "is_murky", id),
            (change, "sketch", id),
            (ImageText, "regions", lambda _, image, __: (image.size, hash(image.tobytes()[::97]))),
            (Likeness, "match", lambda _, regions, cues: (id(regions), tuple(cues))),
            (Likeness, "visible", lambda _, cues: tuple(cues)),
        ):
            stack.enter_context(patch.object(owner, name, _once(getattr(owner, name), key)))
        for tuning in tunings:
            eyes = _Replay(
                assembly.image_text, lambda: names, assembly.config.spotting_threshold, tuning=tuning, idles=True
            )
            margins = [
                [seen.get(name, -np.inf) for name in names] for seen in (eyes.name_objects(v).margins for v in views)
            ]
            found.append(_counts(recording, names, np.array([view.t for view in views]), np.array(margins)))
    return np.array(found)


def _counts(recording: Recording, names: Sequence[str], times: Any, margins: Any) -> Counts:
    """Only a thing's first naming counts, as a reminder is given once."""
    counts, things = np.zeros((4, len(_OFFSETS))), {thing.name: thing for thing in recording.things}
    for name, highest in zip(names, np.maximum.accumulate(margins).T, strict=True):
        first = np.append(times, np.nan)[np.searchsorted(highest, _OFFSETS)]
        windows = things[name].windows if name in things else ()
        is_right = np.any(
            [first < 0, *((start - BEFORE_S <= first) & (first <= end + AFTER_S) for start, end in windows)], 0
        )
        if windows and things[name].clear:
            counts[:2] += is_right, is_right & (first <= things[name].start + _SOON_S)
        counts[2] += np.isfinite(first) & ~is_right
    counts[3] = times[-1] / 3600
    return counts


def _merit(counts: Counts) -> float:
    """Finds, with the prompt ones counted twice, at the lowest offset from which each rate is kept."""
    found, soon, mistakes, hours = counts
    rates = np.maximum.accumulate(mistakes[::-1])[::-1] / hours
    return float(sum((found + soon)[np.argmax(rates <= rate)] for rate in _RATES))


def _best(draws: Sequence[Tuning], counts: Counts) -> Tuning:
    best = [draws[n] for n in np.argsort([-_merit(one) for one in counts])[:_BEST]]
    return Tuning(offset=0, **{name: round(float(np.mean([getattr(one, name) for one in best])), 2) for name in RANGES})


def _calibrated(tuning: Tuning, counts: Counts) -> Tuning:
    """The aim is less than one mistake in a half, so it is read off a line through the commoner ones."""
    *_, mistakes, hours = counts
    told = (mistakes >= 2) & (mistakes <= 30)
    slope, start = np.polyfit(_OFFSETS[told], np.log(mistakes / hours + 1e-9)[told], 1)
    return replace(tuning, offset=round(float((np.log(_AIM) - start) / slope), 2))


def fit(data: Path, out: Path, recordings: Sequence[Recording]) -> list[Tuning]:
    def play(tunings: Sequence[Tuning]) -> Counts:
        with ProcessPoolExecutor() as pool:
            return np.array(list(pool.map(partial(replays, data, out, tunings), recordings)))

    rng = random.Random(0)
    draws = [Tuning(offset=0, **{name: rng.uniform(*span) for name, span in RANGES.items()}) for _ in range(_DRAWS)]
    counts = play(draws)
    fits = [_best(draws, counts[part].sum(0)) for part in _PARTS.values()]
    counts = play(fits)
    return [_calibrated(fits[n], counts[part, n].sum(0)) for n, part in enumerate(_PARTS.values())]


def test(data: Path, out: Path, files: Sequence[str], fits: Sequence[Tuning]) -> None:
    day = read_day(data)
    (out / data.name).mkdir()  # a run that is there would be resumed, with the traces of other fits
    run = DayRun(Config.load(), "cpu", data, day, day.clips, out / data.name, Cache(out / "cache"))
    for tuning, unseen in zip(fits, ("even", "odd"), strict=False):
        with patch.dict(vars(SHIPPED), asdict(tuning)):
            list(run.play([one for one in day.clips if one.file in files[_PARTS[unseen]]], _SENSITIVITIES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--test", nargs="+", type=Path, default=[])
    args = parser.parse_args()
    fits = fit(args.data, args.out, recordings := read_day(args.data).clips)
    for part, tuning in zip(_PARTS, fits, strict=True):
        print(json.dumps({"fitted_on": part, **asdict(tuning)}), flush=True)
    for data in args.test:
        test(data, args.out, [one.file for one in recordings], fits)


if __name__ == "__main__":
    main()

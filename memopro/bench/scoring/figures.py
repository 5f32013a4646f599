"""Figures over many clips, and how far to trust them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import mean, median
from typing import Any

import numpy as np
from scipy.stats import binomtest

from memopro.bench.scoring.protocol import Label, Outcome

_RESAMPLES = 10_000

# For each share: whether it is of the positive clips, and which of them count.
SHARES: dict[str, tuple[bool, Callable[[Outcome], bool]]] = {
    "perfect": (True, lambda clip: clip.perfect),
    "hit": (True, lambda clip: clip.hit),
    "over_trigger": (True, lambda clip: len(clip.timings) > 1),
    "early": (True, lambda clip: "early" in clip.timings),
    "late": (True, lambda clip: "late" in clip.timings),
    "false_trigger": (False, lambda clip: bool(clip.timings)),
}


def figures(clips: Sequence[Outcome]) -> dict[str, Any]:
    """Shares are in percent, and None where no clip bears on them."""
    counted = {name: _counted(clips, name) for name in SHARES}
    positives = [clip for clip in clips if clip.positive]
    delays = [clip.delay_s for clip in positives if clip.delay_s is not None]
    served = sum(clip.targets_served for clip in clips)
    return {
        "n": len(positives),
        "negatives": len(clips) - len(positives),
        **{name: _percent(sum(results), len(results)) for name, results in counted.items()},
        "fires_per_clip": round(mean(len(clip.timings) for clip in positives), 2) if positives else None,
        "intervals": {name: _wilson(results) for name, results in counted.items() if results},
        "median_delay_s": round(median(delays), 1) if delays else None,
        "precision": _percent(served, sum(len(clip.timings) for clip in clips)),
        "recall": _percent(served, sum(clip.targets for clip in clips)),
    }


def paired(first: Mapping[str, Outcome], second: Mapping[str, Outcome]) -> dict[str, dict[str, Any]]:
    """Each share of two runs, on the clips that both finished. A difference is the second less the first."""
    uids = sorted(first.keys() & second.keys())
    counted = {name: [_counted([run[uid] for uid in uids], name) for run in (first, second)] for name in SHARES}
    return {name: _difference(*both) for name, both in counted.items() if both[0]}


def agreement(pairs: Sequence[tuple[Label, Label]]) -> dict[str, Any]:
    """How far two judges agree on the same reminders. Kappa, on GOOD against the rest, discounts chance."""
    good = [(first == "GOOD", second == "GOOD") for first, second in pairs]
    same = sum(first == second for first, second in good)
    firsts, seconds = (Counter(pair[side] for pair in good) for side in (0, 1))
    by_chance = sum(firsts[answer] * seconds[answer] for answer in (True, False))
    room = len(pairs) ** 2 - by_chance
    return {
        "reminders": len(pairs),
        "agree_on_good": _percent(same, len(pairs)),
        "agree_on_label": _percent(sum(first == second for first, second in pairs), len(pairs)),
        "kappa": round((same * len(pairs) - by_chance) / room, 2) if room else None,
    }


def _counted(clips: Iterable[Outcome], share: str) -> list[bool]:
    of_positives, counts = SHARES[share]
    return [counts(clip) for clip in clips if clip.positive == of_positives]


def _difference(first: Sequence[bool], second: Sequence[bool]) -> dict[str, Any]:
    """A bootstrap interval over clips, and McNemar's exact test."""
    n, changes = len(first), np.array(second, int) - np.array(first, int)
    lost, same, gained = np.bincount(changes + 1, minlength=3).tolist()
    resampled = np.random.default_rng(0).multinomial(n, np.array([lost, same, gained]) / n, _RESAMPLES)
    interval = np.quantile(100 * (resampled[:, 2] - resampled[:, 0]) / n, [0.025, 0.975])
    return {
        "n": n,
        "first": _percent(sum(first), n),
        "second": _percent(sum(second), n),
        "difference": _percent(gained - lost, n),
        "interval": interval.round(1).tolist(),
        "p": float(f"{binomtest(gained, gained + lost).pvalue:.2g}") if gained + lost else 1.0,
    }


def _wilson(results: Sequence[bool]) -> list[float]:
    return [round(100 * float(end), 1) for end in binomtest(sum(results), len(results)).proportion_ci(0.95, "wilson")]


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None

"""What the looks so far add up to, for one cue."""

import math

from memopro.agent.perception.tuning import SHIPPED, Tuning
from memopro.models.vision.regions import WHOLE, Box

_BASELINE_S, _USUAL_BASELINE = 60.0, 0.5  # a cue's usual fit is a mean over so long, and starts at this
_HANDS = (0.5, 0.6)  # where a head camera sees what is held


class Tally:
    def __init__(self, tuning: Tuning = SHIPPED) -> None:
        self._tuning, self.latest, self.where = tuning, tuning.floor, WHOLE
        self.glanced = tuning.floor
        """The strength without the close looks."""
        self.looked_closely_at = self.named_at = -math.inf
        self._baseline, self._watched_s = _USUAL_BASELINE, 6.0  # the usual baseline counts as this much watching
        self._close = self._size = self._growth = 0.0

    def add(self, score: float, typical: float, where: Box, size: float, seconds: float) -> None:
        """One look. `typical` is the cue's deviations in the median region, and `size` the share that show it."""
        tuning, self._watched_s = self._tuning, min(self._watched_s + seconds, _BASELINE_S)
        self._baseline += (typical - self._baseline) * seconds / self._watched_s
        self.latest, self.where = score - tuning.baseline_weight * (self._baseline - _USUAL_BASELINE), where
        kept = math.exp(-seconds / tuning.memory_s) if tuning.memory_s else 0.0
        self.glanced = kept * self.glanced + (1 - kept) * min(max(self.latest, tuning.floor), tuning.ceiling)
        self._growth, self._size = (self._growth + size - self._size) / 2, size

    def add_close(self, score: float, t: float) -> None:
        """Close looks are averaged, so that a look-alike cannot pass by being tried until it is lucky."""
        reach, kept = self._tuning.close_reach, self._freshness(t) * 2 / 3
        over_par = min(max(score - self._tuning.close_par, -reach), reach)
        self._close, self.looked_closely_at = kept * self._close + (1 - kept) * over_par, t

    def lose_sight(self) -> None:
        self.latest = self.glanced = self._tuning.floor

    def strength(self, t: float) -> float:
        return self.glanced + self._tuning.close_weight * self._freshness(t) * self._close - self._tuning.offset

    def _freshness(self, t: float) -> float:
        return math.exp((self.looked_closely_at - t) / self._tuning.close_memory_s)

    @property
    def prominence(self) -> float:
        """High for a thing that is where the hands are, fills the view or is coming nearer."""
        middle = [(self.where[n] + self.where[n + 2]) / 2 for n in (0, 1)]
        return self._size + 2 * self._growth - math.dist(middle, _HANDS)

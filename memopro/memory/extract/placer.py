"""Where a matter can be acted on. The reader tells errands from chores, and the embedder knows what is sold where."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memopro.memory.ledger.places import ROOMS, rooms_named
from memopro.models.odds import softmax
from memopro.models.text.embedder import Embedder
from memopro.models.text.line_reader import HEADS, Odds

WEIGHTS = Path(__file__).with_suffix(".npz")
# How likely a matter must be to have a place at all, and how much of that one place needs. Two may share it.
_ERRAND, _SHARE = 0.5, 0.27


def log_odds(odds: Odds) -> NDArray[np.float32]:
    return np.log(np.array([odds[label] for label in HEADS["place"]], np.float32) + 1e-6)


class Placer:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def places(self, text: str, odds: Odds) -> tuple[str, ...]:
        """Likeliest first. With another embedder than it was fitted for, the reader's odds decide alone."""
        named = rooms_named(text)
        # To the embedder, a note that waits for the kitchen is like any chore there, and most of those have no place.
        if rooms := tuple(room for room in named if odds[room] >= _ERRAND):
            return rooms
        scores, fitted = log_odds(odds), self._fitted
        if fitted["embedder"] == self._embedder.settings.name:
            scores = fitted["trust"] * scores + fitted["weights"] @ self._embedder.passages([text])[0] + fitted["bias"]
        shares = softmax(scores)
        shares[[HEADS["place"].index(room) for room in ROOMS if room not in named]] = 0
        errand = shares[1:].sum()
        likely = [n for n in np.argsort(-shares) if n and shares[n] >= _SHARE * errand]
        return tuple(HEADS["place"][n] for n in likely) if errand >= _ERRAND else ()

    @cached_property
    def _fitted(self) -> dict[str, Any]:
        with np.load(WEIGHTS) as stored:
            return dict(stored)

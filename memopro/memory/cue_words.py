"""Turns the reader's odds for each word of a matter into its cues."""

import re
from collections.abc import Sequence

from memopro.memory.words import stems
from memopro.models.line_reader import Word

_LIKELY = 0.08
# The reader favours the thing to be dealt with, but the shrimp is out of sight and the fridge is not. So the place
# where a thing is kept needs less.
_POSSIBLE = 0.01
_KEPT_IN = re.compile(
    r"\b(in|inside|under|behind|(bottom|back|pocket|heap|pile) of) ((the|my|our|your|its|that|this) (\w+ )?)?$",
    re.IGNORECASE,
)
_MAX_CUES = 3


def cues_of(text: str, words: Sequence[Word]) -> tuple[str, ...]:
    """Runs of likely words, surest first. Where no word is likely, the likeliest stands in."""
    floor = min(_LIKELY, 0.7 * max((word.cue for word in words), default=0))
    runs: list[Word] = []
    for word in (word for word in words if _is_cue(text, word, floor)):
        if runs and text[runs[-1].end : word.start] == " ":
            runs[-1] = Word(runs[-1].start, word.end, max(runs[-1].cue, word.cue))
        else:
            runs.append(word)
    names = (text[run.start : run.end].lower() for run in sorted(runs, key=lambda run: -run.cue))
    return tuple(dict.fromkeys(names))[:_MAX_CUES]


def _is_cue(text: str, word: Word, floor: float) -> bool:
    if not stems(text[word.start : word.end]):
        return False
    return word.cue >= floor or (word.cue >= _POSSIBLE and bool(_KEPT_IN.search(text, 0, word.start)))

"""Tells what became of the lines that an edited file no longer holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from memopro.memory.entry import Entry, Note
from memopro.memory.words import FUNCTION_WORDS, words

# A new line can be an edit of a removed one if this share of their words is the same.
_LIKENESS = 0.7
_NEAR_SPELLING = 0.65
# With more pairs than this to compare, it is a new file and not an edit.
_MAX_PAIRS = 100_000


def originals(new: Mapping[bytes, Note], gone: Sequence[Entry]) -> dict[bytes, Entry]:
    """For each new line that only touches up a removed one, or its box, the entry that it was."""
    if not gone or len(new) * len(gone) > _MAX_PAIRS:
        return {}
    left, found = {entry: Counter(words(entry.text)) for entry in gone}, {}
    for mark, note in new.items():
        own = Counter(words(note.text))
        shares = {
            entry: _likeness(old, own) for entry, old in left.items() if note.box or note.time in (None, entry.time)
        }
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= _LIKENESS:
            found[mark] = best
            del left[best]
    return found


def _likeness(old: Counter[str], new: Counter[str]) -> float:
    share = 2 * (old & new).total() / max(1, old.total() + new.total())
    if share < _LIKENESS or not (gained := list(new - old)):
        return share
    # Words may be added or respelt. One swapped for another, as "drill" for "ladder", makes a different matter.
    lost = (old - new).keys() - FUNCTION_WORDS
    return share if all(get_close_matches(word, gained, 1, _NEAR_SPELLING) for word in lost) else 0.0

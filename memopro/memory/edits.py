"""Tells what became of the lines that an edited file no longer holds."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from memopro.errors import InputError
from memopro.memory import particulars
from memopro.memory.entry import Edit, Entry, Note, instant_of
from memopro.memory.phrases import is_in_dictionary
from memopro.memory.words import FUNCTION_WORDS, stem, words

# A new line can be an edit of a removed one if this share of their words is the same.
_LIKENESS = 0.7
_NEAR_SPELLING = 0.65
# With more pairs than this to compare, only lines with the very same words are matched.
_MAX_PAIRS = 100_000


def originals(new: Mapping[bytes, Note], gone: Sequence[Entry], edit: Edit | None = None) -> dict[bytes, Entry]:
    """For each new line that only touches up a removed one, or its box, the entry that it was."""
    by_key, corrected = {entry.key: entry for entry in gone}, edit.corrected if edit else {}
    found = {mark: by_key.pop(key) for mark, note in new.items() if (key := corrected.get(note.text, 0)) in by_key}
    by_words = defaultdict(list)
    for entry in by_key.values():
        by_words[tuple(words(entry.text))].append(entry)
    for may_move in (False, True):  # a line stays with its heading, if that has one like it
        for mark, note in new.items() if by_words else ():
            same = [] if mark in found else by_words[tuple(words(note.text))]
            if fit := [
                e for e in same if e.key in by_key and _fits(note, e) and (may_move or e.heading == note.heading)
            ]:
                found[mark] = by_key.pop(fit[0].key)
    left = {mark: note for mark, note in new.items() if mark not in found}
    for mark, note in left.items() if 0 < len(left) * len(by_key) <= _MAX_PAIRS else ():
        near = (entry for entry in by_key.values() if _fits(note, entry) and entry.heading in (None, note.heading))
        shares = {entry.key: _likeness(entry.text, note.text) for entry in near}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= _LIKENESS:
            found[mark] = by_key.pop(best)
    return found


def with_part(note: str, old: str, new: str) -> str:
    """The note with new words for one of its matters, which may borrow some from another: "Buy eggs and flour"."""
    own, whole = old.rstrip(".").split(), new.rstrip(".").split()
    for shared in range(len(own)):
        if (at := note.lower().rfind((rest := " ".join(own[shared:])).lower())) >= 0:
            kept = whole[shared:] if whole[:shared] == own[:shared] else whole
            return note[:at] + " ".join(kept) + note[at + len(rest) :]
    raise InputError(f"That is one of several matters in a note. Correct the whole note: “{note}”")


def _fits(note: Note, entry: Entry) -> bool:
    if note.box or note.time is None:
        return True
    return note.time == entry.time or instant_of(note.time, note.kept.zone) == entry.instant


def _likeness(before: str, after: str) -> float:
    old, new = Counter(words(before)), Counter(words(after))
    share = 2 * (old & new).total() / max(1, old.total() + new.total())
    if share < _LIKENESS or not (gained := list(new - old)):
        return share
    lost = (old - new).keys() - FUNCTION_WORDS
    # Words may be added or respelt. Another number, name or thing makes a different matter.
    if (particulars.numbers(after) | particulars.names(after)) - old.keys():
        return 0.0
    return share if all(_is_respelt(word, gained) for word in lost) else 0.0


def _is_respelt(word: str, gained: Sequence[str]) -> bool:
    """ "Teh" may become "the", and "tap" "taps". But "cat" and "car" are both words, and "jon" and "joan" neither."""
    if stem(word) in map(stem, gained):
        return True
    real = [other for other in gained if is_in_dictionary(other)]
    return not is_in_dictionary(word) and bool(get_close_matches(word, real, 1, _NEAR_SPELLING))

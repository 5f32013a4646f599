"""The words of a reminder: its note, quoted so that it sounds right aloud, or a draft that only says it back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from memopro.memory.entry import Entry
from memopro.memory.ledger.loops import Loop
from memopro.memory.ledger.places import preposition
from memopro.memory.memory import Memory
from memopro.proposals.checks import quotes
from memopro.proposals.checks.validation import says_back
from memopro.proposals.drafts import Evidence
from memopro.text import particulars
from memopro.text.words import stems, words
from memopro.times.tags import untagged

_MOST_UPDATES = 2
_MOVING = 6  # words that it may take to move a time: "deadline brought forward to Friday 3 June"
_TERSE_WORDS = 3  # "milk" needs its heading, and a sentence does not


class Writer:
    """It runs no model, so it cannot fail and is never late. docs/watching.md says why."""

    def __init__(self, memory: Memory, today: Callable[[], date] = date.today) -> None:
        self._memory, self._today = memory, today

    def word(self, evidence: Evidence, draft: str = "") -> str:
        """The quotation. Of several matters in the evidence, it is of the one that `draft` speaks of."""
        if evidence.place:
            return self.word_list(evidence.place, [one.entries[0] for one in evidence.errands or [evidence]])
        first, *updates = self._told(evidence, draft)
        return " ".join([self._quoted(first, evidence.topic or evidence.object), *map(self._update, updates)])

    def faithful(self, draft: str, evidence: Evidence) -> str:
        """The draft if it can be shown to say what its note does, and otherwise the quotation."""
        first, *updates = self._told(evidence, draft)
        needs_framing = (
            evidence.errands or updates or first.speaker or self._where(first) or self._whole(first, alone=True)
        )
        return draft if not needs_framing and says_back(draft, first.text) else self.word(evidence, draft)

    def word_list(self, place: str, entries: Sequence[Entry]) -> str:
        """Several errands for one place, each by an entry of its loop."""
        items = dict.fromkeys(self.item(entry, alone=False) for entry in entries)
        return _ended(
            f"{preposition(place).title()} the {place}: {'; '.join(item.removesuffix('.') for item in items)}"
        )

    def item(self, entry: Entry, thing: str = "", alone: bool = True) -> str:
        """A matter as it follows a colon. Unless it is `alone`, a bare "milk" is enough."""
        first, *updates = self._story(entry)
        text, whole = quotes.passage(untagged(first.text), thing), self._whole(first, alone)
        asides = [f"{first.speaker} said" if first.speaker else "", whole and f"in “{whole}”"]
        asides += [self._where(first, "noted", "on ")]
        if aside := ", ".join(filter(None, asides)):
            text = f"{text.removesuffix('.')} ({aside})"
        return " ".join([_ended(text), *map(self._update, updates)]) if updates else text

    def matter(self, loop: Loop) -> str:
        """Without its time, which whoever shows it words for the day. A note that only moved that is not quoted."""
        if not loop.when:
            return self.item(loop.entries[0], loop.topic, alone=not loop.places)
        first, *later = self._story(loop.entries[0])
        bare = replace(next((e for e in loop.entries if set(words(loop.words)) <= set(words(e.text))), first), part=0)
        bare = replace(bare, text=quotes.passage(loop.words, loop.topic))
        asides = [f"{bare.speaker} said" if bare.speaker else "", self._where(bare, "noted", "on ")]
        text = f"{bare.text.removesuffix('.')} ({aside})" if (aside := ", ".join(filter(None, asides))) else bare.text
        news = [one for one in later if one.key != bare.key and len(set(stems(one.text)) - set(stems(text))) > _MOVING]
        return " ".join([_ended(text), *map(self._update, news)]) if news else text

    def _told(self, evidence: Evidence, draft: str) -> list[Entry]:
        said = set(stems(draft))
        return self._story(max(evidence.entries, key=lambda e: (not e.is_observed, len(said & set(stems(e.text))))))

    def _story(self, entry: Entry) -> list[Entry]:
        """The note that opened its matter, and the latest that may have changed it: "Moved to Friday"."""
        loops = self._memory.loops_of(entry)
        if len(loops) != 1 or entry not in loops[0].entries:
            return [entry]
        first, *later = loops[0].entries
        telling = [one for one in later if quotes.PARTICULAR.search(one.text) or particulars.names(one.text)]
        told = [first]
        for update in telling[-_MOST_UPDATES:]:
            told += [update] if words(update.text) != words(told[-1].text) else []
        return told

    def _quoted(self, entry: Entry, thing: str) -> str:
        source = " ".join(filter(None, ["note", self._where(entry, "from")]))
        text = quotes.passage(untagged(entry.line), thing)
        if whole := self._whole(entry, alone=True):
            return f"About “{text.removesuffix('.')}”, your {source} says: “{_ended(whole)}”"
        return f"Your {source} says: “{_ended(text)}”"

    def _update(self, entry: Entry) -> str:
        day = self._day(entry, "on ")
        text = self._whole(entry, alone=True) or entry.line
        return f"{f'Then, {day}' if day else 'Later'}: “{_ended(text)}”"

    def _whole(self, entry: Entry, alone: bool) -> str:
        """The note that one matter's words were taken from, if they cannot do without it."""
        for note in self._memory.find([entry.id]) if entry.part else ():
            is_fragment = alone and not quotes.is_a_clause(entry.text, note.text)
            if is_fragment or quotes.is_governed(entry.text, note.text):
                return quotes.passage(note.text, entry.text)
        return ""

    def _where(self, entry: Entry, before_day: str = "", on: str = "") -> str:
        """Its day and its heading, where its words depend on them."""
        day, heading = self._day(entry, on), entry.heading or ""
        has_twin = heading and sum(loop.text == entry.text for loop in self._memory.loops()) > 1
        is_needed = heading and (
            has_twin or len(entry.text.split()) <= _TERSE_WORDS or quotes.GOVERNING.search(heading)
        )
        return " ".join(filter(None, [day and f"{before_day} {day}", is_needed and f"under “{heading}”"]))

    def _day(self, entry: Entry, on: str) -> str:
        """When it was written, if it says "tomorrow" or the like and that was not today."""
        written, days = entry.time, (self._today() - entry.time.date()).days
        if not (days and quotes.RELATIVE.search(self._whole(entry, alone=False) or entry.text)):
            return ""
        if 0 < days < 7:
            return "yesterday" if days == 1 else f"{on}{written:%A}"
        return f"{on}{written.day} {written:%B}" + f" {written.year}" * (abs(days) > 300)


def _ended(text: str) -> str:
    return text if text.rstrip("”\"'’").endswith((".", "!", "?", "…")) else f"{text.rstrip(',;: ')}."

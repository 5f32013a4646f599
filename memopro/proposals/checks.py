"""Owns the record of what was said, and lets a draft through or refuses it."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from memopro.memory.entry import Entry
from memopro.memory.loops import Loop
from memopro.memory.retrievers import Recall
from memopro.memory.words import stems
from memopro.proposals.drafts import Evidence, Reminder
from memopro.proposals.record import Record, mark


class NoChecks:
    """Passes everything, as the paper does. It still records what was said, for the generator to read."""

    def __init__(self) -> None:
        self.said: list[Reminder] = []

    def unsaid(self, loops: Sequence[Loop]) -> list[Loop]:
        """Those that could still be spoken, and so are worth looking out for."""
        return list(loops)

    def worth_asking(self, recall: Recall) -> Recall:
        """The part of what was recalled that could still be spoken, in the order that the gate should try it."""
        return recall

    def offered(self, evidence: Evidence) -> None:
        """This evidence has had a turn with the generator."""

    def review(self, reminder: Reminder) -> str | None:
        """Why the reminder must not be spoken. With no reason, it goes on record as said."""
        self.said.append(reminder)
        return None


class Once(NoChecks):
    """A loop is spoken once in a cooldown. It is known by its entries, so no new wording or entry makes it new."""

    def __init__(self, record: Record | None = None) -> None:
        super().__init__()
        self._record = record or Record(None, math.inf)
        self._said_at: list[float] = []
        self._offered: Counter[int] = Counter()

    def unsaid(self, loops: Sequence[Loop]) -> list[Loop]:
        recent = self._record.recent()
        return [loop for loop in loops if _is_unsaid(loop.entries, recent)]

    def worth_asking(self, recall: Recall) -> Recall:
        while self._said_at and self._record.clock() - self._said_at[0] >= self._record.cooldown_s:
            del self.said[0], self._said_at[0]
        recent = self._record.recent()
        leads = [lead for lead in recall.leads if _is_unsaid(lead.loop.entries, recent)]
        # A loop that the generator keeps declining must not hold up the others in view.
        leads.sort(key=lambda lead: self._offered[lead.loop.entries[0].key])
        hits = tuple(hit for hit in recall.hits if _is_unsaid([hit.entry], recent))
        facts = tuple(fact for fact in recall.facts if _is_unsaid(fact.sources, recent))
        return replace(recall, leads=tuple(leads), hits=hits, facts=facts)

    def offered(self, evidence: Evidence) -> None:
        self._offered.update(entry.key for entry in evidence.entries)

    def review(self, reminder: Reminder) -> str | None:
        is_new = self._record.claim(reminder.evidence.entries if reminder.evidence else ())
        if not is_new or any(stems(reminder.text) == stems(said.text) for said in self.said):
            return "This was already said."
        self._said_at.append(self._record.clock())
        return super().review(reminder)


def _is_unsaid(entries: Iterable[Entry], recent: Container[str]) -> bool:
    return not (recent and any(mark(entry) in recent for entry in entries))

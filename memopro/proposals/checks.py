"""Owns the record of what was said, and lets a draft through or refuses it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from memopro.memory.entry import Entry
from memopro.memory.retrievers import Recall
from memopro.memory.words import stems
from memopro.proposals.drafts import Evidence, Reminder


class NoChecks:
    """Passes everything, as the paper does. It still records what was said, for the generator to read."""

    def __init__(self) -> None:
        self.said: list[Reminder] = []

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
    """A loop is spoken once. It is known by its entries, so neither new wording nor a new entry makes it new."""

    def __init__(self) -> None:
        super().__init__()
        self._spoken: set[int] = set()
        self._offered: Counter[int] = Counter()

    def worth_asking(self, recall: Recall) -> Recall:
        leads = [lead for lead in recall.leads if not self._was_spoken(lead.loop.entries)]
        # A loop that the generator keeps declining must not hold up the others in view.
        leads.sort(key=lambda lead: self._offered[lead.loop.entries[0].key])
        hits = tuple(hit for hit in recall.hits if not self._was_spoken([hit.entry]))
        facts = tuple(fact for fact in recall.facts if not self._was_spoken(fact.sources))
        return replace(recall, leads=tuple(leads), hits=hits, facts=facts)

    def offered(self, evidence: Evidence) -> None:
        self._offered.update(entry.key for entry in evidence.entries)

    def review(self, reminder: Reminder) -> str | None:
        entries = reminder.evidence.entries if reminder.evidence else ()
        repeated = self._was_spoken(entries) or any(stems(reminder.text) == stems(said.text) for said in self.said)
        self._spoken.update(entry.key for entry in entries)
        return "This was already said." if repeated else super().review(reminder)

    def _was_spoken(self, entries: Iterable[Entry]) -> bool:
        return any(entry.key in self._spoken for entry in entries)

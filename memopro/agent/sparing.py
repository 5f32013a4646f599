"""Keeps a gate that costs a model call from being asked what cannot change the outcome."""

from memopro.agent.gates import Choice, Gate
from memopro.memory.memory import Memory
from memopro.memory.retrievers import Recall
from memopro.memory.screen import Screen
from memopro.memory.words import stems

_KEPT = 4096

_Question = tuple[str, int]
"""Whether an object should bring up the entry with this key."""


class Sparing:
    """A VLM names other objects at almost every look, and search always finds something.

    So the gate is asked only when an object is paired with an open loop, or a line that sounds like one, and it has not
    yet ruled on that pair.
    """

    def __init__(self, gate: Gate, memory: Memory, screen: Screen) -> None:
        self._gate, self._memory, self._screen = gate, memory, screen
        self._revision = -1
        self._declined: set[_Question] = set()
        self._chosen: dict[frozenset[_Question], Choice] = {}

    def choose(self, objects: tuple[str, ...], recall: Recall) -> Choice:
        if objects and (recall.revision != self._revision or len(self._declined) + len(self._chosen) > _KEPT):
            self._revision, self._declined, self._chosen = recall.revision, set(), {}
        if not (questions := frozenset(self._questions(objects, recall) - self._declined)):
            return Choice(None, "Nothing that was recalled is open and new to the gate.")
        if questions in self._chosen:
            return self._chosen[questions]
        choice = self._gate.choose(objects, recall)
        if choice.evidence:
            self._chosen[questions] = choice
        else:
            self._declined |= questions
        return choice

    def _questions(self, objects: tuple[str, ...], recall: Recall) -> set[_Question]:
        known = {entry.key for loop in self._memory.loops() for entry in (*loop.entries, loop.closed_by) if entry}
        loose = [hit.entry for hit in recall.hits if hit.entry.key not in known]
        vectors = self._memory.vectors(loose)
        notable = [entry for entry, vector in vectors.items() if self._screen.score(vector[None])[1][0]]
        return {(lead.object, lead.loop.entries[0].key) for lead in recall.leads if lead.near} | {
            (name, entry.key) for entry in notable for name in objects if set(stems(name)) & set(stems(entry.text))
        }

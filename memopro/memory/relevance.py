"""Which hits bear on a question at all. A search always has a best hit, however poor."""

from collections.abc import Sequence

from memopro.memory.entry import Entry
from memopro.memory.memory import Memory
from memopro.memory.words import stems

# Cosines of a note and a question, set by hand for MiniLM: enough by itself, and enough beside a word in common.
_ANSWERS, _ANSWERS_WITH_A_WORD = 0.5, 0.3


def bearing_on(memory: Memory, query: str, entries: Sequence[Entry]) -> list[Entry]:
    words, vectors, asked = set(stems(query)), memory.vectors(entries), memory.embedder.queries([query])[0]
    bars = {entry: _ANSWERS_WITH_A_WORD if words & set(stems(entry.text)) else _ANSWERS for entry in entries}
    return [entry for entry in entries if entry in vectors and vectors[entry] @ asked >= bars[entry]]

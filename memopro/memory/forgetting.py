"""What is being forgotten, as whatever keeps words outside the store needs to know it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memopro.memory.entry import Entry
from memopro.memory.store import Db, among
from memopro.memory.words import stems


@dataclass(frozen=True)
class Left:
    """Where a forgotten note's words still are: in its owner's own files, and in other entries."""

    files: list[str]
    twins: list[str]

    def __str__(self) -> str:
        said = [f"The line is still in {file}, and will not be read again." for file in self.files]
        return " ".join(said + [f"Other entries have the same words: {', '.join(self.twins[:10])}."] * bool(self.twins))

    def to_json(self) -> dict[str, Any]:
        return {"still_in": self.files, "same_words": self.twins, "left": str(self)}


class Forgetting:
    """A word is *lost* if a forgotten note has it and no other does. A name or a title made from it must go too."""

    def __init__(self, db: Db, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.notes: list[tuple[str, datetime | None]] = []
        """Each wording, with its time if that is known."""
        self._lost: set[str] = set()
        others = among(entry.key for entry in entries)
        self.kept = {text for (text,) in db.execute(f"SELECT text FROM entries WHERE key NOT IN {others}")}
        """The words of the notes that stay."""
        rows = db.execute(f"SELECT terms FROM features WHERE entry NOT IN {others}")
        self._kept_words = {term for (terms,) in rows for term in terms.split()}
        self.add((entry.text, entry.time) for entry in entries)

    def add(self, notes: Iterable[tuple[str, datetime | None]]) -> None:
        for text, time in notes:
            self.notes.append((text, time))
            self.lose(text)

    def lose(self, text: str) -> None:
        self._lost |= set(stems(text)) - self._kept_words

    def shows(self, text: str) -> bool:
        return not self._lost.isdisjoint(stems(text))

    def is_reworded_in(self, text: str) -> bool:
        """Whether it has a lost word, and half of a forgotten note's words in all."""
        own = set(stems(text))
        return self.shows(text) and any(2 * len(own & (s := set(stems(note)))) >= len(s) > 0 for note, _ in self.notes)

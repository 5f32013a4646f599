"""Reminders worded ahead of need. Each is derived from one entry, and goes when that entry does."""

from contextlib import suppress

from memopro.errors import MemoproError
from memopro.memory.entry import Entry
from memopro.memory.store import Store


class Wordings:
    """`writer` stands for the model and the prompt: another's wording is not offered."""

    def __init__(self, store: Store, writer: str) -> None:
        self._store, self._writer = store, writer

    def get(self, entry: Entry, topic: str) -> str | None:
        with self._store.reading() as db:
            query = "SELECT text FROM wordings WHERE (entry, part, topic, writer) = (?, ?, ?, ?)"
            row = db.execute(query, [entry.key, entry.part, topic, self._writer]).fetchone()
        return row[0] if row else None

    def put(self, entry: Entry, topic: str, text: str) -> None:
        # A full disk must not cost the reminder. The entry may also have been forgotten meanwhile.
        with suppress(MemoproError), self._store.writing(announce=False) as db:
            query = "INSERT OR REPLACE INTO wordings SELECT key, ?, ?, ?, ? FROM entries WHERE key = ?"
            db.execute(query, [entry.part, topic, self._writer, text, entry.key])

"""When each matter was last spoken of. It is kept apart from the memory, and holds digests, never words."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memopro.errors import InputError, MemoproError
from memopro.memory.entry import Entry
from memopro.models.journal import digest

FORMAT = 1
FILE_NAME = "said.sqlite"
_BUSY_TIMEOUT_S = 30

Clock = Callable[[], float]
"""Seconds since 1970."""


class Record:
    """With no folder, it lives in this process. Watchers that share a folder share the record."""

    def __init__(self, folder: Path | None, cooldown_s: float, clock: Clock = time.time) -> None:
        self._path, self.cooldown_s, self.clock = folder and folder / FILE_NAME, cooldown_s, clock
        with self._explained():
            if self._path and not self._path.exists():
                self._path.touch(mode=0o600)
            self._db = sqlite3.connect(
                self._path or ":memory:", _BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
        with self._writing() as db:
            if (found := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise InputError(f"{self._path} has format {found}, and this memopro reads up to {FORMAT}. Upgrade it.")
            if not found:
                db.execute("CREATE TABLE said (mark TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID")
                db.execute(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        self._db.close()

    def recent(self) -> dict[str, float]:
        """By its mark, when each entry was spoken of, if that is within the cooldown."""
        # A time far ahead was stored under a wrong clock, and must not silence a matter for years.
        query = "SELECT mark, time FROM said WHERE abs(time - ?) < ?"
        with self._explained():
            return dict(self._db.execute(query, [self.clock(), self.cooldown_s]))

    def claim(self, entries: Iterable[Entry]) -> bool:
        """Whether they may be spoken of now. Either way they are on record, and a refusal prolongs no cooldown."""
        marks = [mark(entry) for entry in entries]
        with self._writing() as db:
            recent = self.recent()
            earlier = [recent[one] for one in marks if one in recent]
            when = max(earlier, default=self.clock())
            db.executemany("INSERT OR REPLACE INTO said VALUES (?, ?)", [(m, when) for m in marks if m not in recent])
        return not earlier

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise MemoproError(
                f"{self._path} cannot be used ({error}). Check the free space and permissions, or pass --again."
            ) from error
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self._path} is damaged. Delete it: only what was lately said is lost.") from error


def mark(entry: Entry) -> str:
    return digest([entry.id, entry.text])

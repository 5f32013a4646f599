"""Adds, finds and removes entries: the truth that all else in a memory is derived from."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from memopro.errors import InputError
from memopro.memory.entry import Entry, Note, Source
from memopro.memory.store import Db, among

_TYPED = ""
_SELECT = "SELECT key, id, text, time, speaker, box, (SELECT max(origin) FROM owners WHERE entry = key) FROM entries"


@dataclass(frozen=True)
class Tally:
    """What one input changed. `removed` counts the lines that an edited file no longer holds."""

    added: int = 0
    skipped: int = 0
    removed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.added + other.added, self.skipped + other.skipped, self.removed + other.removed)


def add(db: Db, source: Source, now: datetime) -> Tally:
    notes = dict(_fingerprinted(source, now))
    known = {mark: key for mark, note in notes.items() if (key := _find(db, mark, note)) is not None}
    # First, so that an edited line can take over the id of the line that it replaces.
    removed = _release(db, source.origin, set(known.values())) if source.origin else 0
    added = 0
    for mark, note in notes.items():
        if mark not in known and not db.execute("SELECT 1 FROM forgotten WHERE fingerprint = ?", [mark]).fetchone():
            known[mark] = _insert(db, mark, note, _time_of(note, source, now))
            added += 1
    db.executemany(
        "INSERT OR IGNORE INTO owners VALUES (?, ?)", [(source.origin or _TYPED, key) for key in known.values()]
    )
    return Tally(added, len(notes) - added, removed)


def forget(db: Db, entries: Iterable[Entry]) -> None:
    keys = among(entry.key for entry in entries)
    # Typing a note again is a wish to have it back. Reading a file again is not.
    from_files = f"SELECT entry FROM owners WHERE origin != ? AND entry IN {keys}"
    db.execute(f"INSERT OR IGNORE INTO forgotten SELECT fingerprint FROM entries WHERE key IN ({from_files})", [_TYPED])
    db.execute(f"DELETE FROM entries WHERE key IN {keys}")


def by_id(db: Db, entry_id: str) -> Entry:
    for entry in select(db, "WHERE id = ?", entry_id):
        return entry
    raise InputError(f'No entry has the id "{entry_id}". `memopro search` and `memopro loops` show ids.')


def by_key(db: Db, keys: Iterable[int]) -> dict[int, Entry]:
    return {entry.key: entry for entry in select(db, f"WHERE key IN {among(keys)}")}


def select(db: Db, condition: str = "", *values: object) -> Iterator[Entry]:
    for key, entry_id, text, when, speaker, box, origin in db.execute(f"{_SELECT} {condition}", values):
        yield Entry(key, entry_id, text, datetime.fromisoformat(when), speaker, box, origin or None)


def _fingerprinted(source: Source, now: datetime) -> Iterator[tuple[bytes, Note]]:
    """A line is known by what it says and how it is dated, not by where it stands, so moving it changes nothing."""
    repeats: Counter[str] = Counter()
    for note in source.notes:
        # The same words typed on another day are news. In a file, they are the same line.
        undated = note.time is None and note.days_before is None
        typed_on = now.date() if undated and source.origin is None else None
        facts = [note.id, note.text, note.time, note.days_before, note.second, note.speaker, note.box, typed_on]
        content = json.dumps(facts, default=str)
        repeats[content] += 1
        yield hashlib.blake2b(f"{repeats[content]}{content}".encode(), digest_size=16).digest(), note


def _find(db: Db, mark: bytes, note: Note) -> int | None:
    row = db.execute("SELECT key FROM entries WHERE fingerprint = ?", [mark]).fetchone()
    if row is None and note.id and note.time:
        # An export spells out the id and time that the first reading had to make up.
        exported = [note.id, note.text, note.time.isoformat(timespec="seconds"), note.speaker, note.box]
        row = db.execute(
            "SELECT key FROM entries WHERE (id, text, time, speaker, box) IS (?, ?, ?, ?, ?)", exported
        ).fetchone()
    return row[0] if row else None


def _release(db: Db, origin: str, kept: set[int]) -> int:
    gone = among({key for (key,) in db.execute("SELECT entry FROM owners WHERE origin = ?", [origin])} - kept)
    db.execute(f"DELETE FROM owners WHERE origin = ? AND entry IN {gone}", [origin])
    unowned = "NOT EXISTS (SELECT 1 FROM owners WHERE entry = key)"
    return db.execute(f"DELETE FROM entries WHERE key IN {gone} AND {unowned}").rowcount


def _insert(db: Db, mark: bytes, note: Note, when: datetime) -> int:
    wanted = note.id or mark.hex()[:8]
    for entry_id in (wanted, f"{wanted}~{mark.hex()[:4]}", f"{wanted}~{mark.hex()}"):
        if not db.execute("SELECT 1 FROM entries WHERE id = ?", [entry_id]).fetchone():
            break
    row = [entry_id, note.text, when.isoformat(timespec="seconds"), note.speaker, note.box, mark]
    return db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING key", row).fetchone()[0]


def _time_of(note: Note, source: Source, now: datetime) -> datetime:
    if note.days_before is None:
        return note.time or now
    try:
        day = now - timedelta(days=note.days_before)
        return day if note.second is None else datetime.combine(day.date(), time()) + timedelta(seconds=note.second)
    except OverflowError:
        raise InputError(
            f'{source.origin or "The input"}: "{note.text[:40]}" is dated outside the calendar. '
            "Correct its t_days_before or t."
        ) from None

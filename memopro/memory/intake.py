"""Adds notes as entries and removes them again, keeping track of which file holds which."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

from memopro.errors import InputError
from memopro.memory import entries
from memopro.memory.edits import originals
from memopro.memory.entry import Entry, Note, Source
from memopro.memory.store import Db, among, stamp
from memopro.memory.words import stems

_TYPED = ""


@dataclass(frozen=True)
class Tally:
    """What one input changed. `removed` counts the lines that an edited file no longer holds."""

    added: int = 0
    skipped: int = 0
    removed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.added + other.added, self.skipped + other.skipped, self.removed + other.removed)


def add(db: Db, inputs: Sequence[Sequence[Source]], now: datetime) -> list[Tally]:
    marked = [
        [(source, dict(_fingerprinted(source.notes, _typed_on(source, now)))) for source in one] for one in inputs
    ]
    # Every file claims its lines before any lets go, so a line moved from one to another is never lost on the way.
    for source, notes in (item for one in marked for item in one):
        _claim(db, source, _known(db, notes).values())
    return [sum((_add(db, source, notes, now) for source, notes in one), Tally()) for one in marked]


def forget(db: Db, gone: Sequence[Entry]) -> None:
    """Typing a note again is a wish to have it back. Reading its file again, or an older export, is not."""
    from_files = among(entry.key for entry in gone if entry.origin)
    db.execute(f"INSERT OR IGNORE INTO forgotten SELECT fingerprint FROM entries WHERE key IN {from_files}")
    exported = [_as_note(entry) for entry in gone]
    db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", [(mark,) for mark, _ in _fingerprinted(exported)])
    db.execute(f"DELETE FROM entries WHERE key IN {among(entry.key for entry in gone)}")


def correct(db: Db, entry: Entry, text: str) -> None:
    """From now on no file owns it, and its file's old line is not read again."""
    decision = db.execute("SELECT state, time FROM rulings WHERE entry = ?", [entry.key]).fetchone()
    turn = db.execute("SELECT * FROM turns WHERE entry = ?", [entry.key]).fetchone()
    felt = db.execute("SELECT conversation, emotion, about FROM feelings WHERE entry = ?", [entry.key]).fetchone()
    forget(db, [entry])
    ((mark, note),) = _fingerprinted([replace(_as_note(entry), text=text)])
    db.execute("DELETE FROM forgotten WHERE fingerprint = ?", [mark])
    key = _insert(db, mark, note, entry.time)
    db.execute("UPDATE entries SET place = ? WHERE key = ?", [entry.rank, key])
    _claim(db, Source(None, ()), [key])
    db.executemany("INSERT INTO rulings VALUES (?, ?, ?)", [(key, *decision)] if decision else [])
    if turn:  # misheard words are mended, and how they sounded still holds
        db.execute(f"INSERT INTO turns VALUES ({', '.join('?' * len(turn))})", [key, *turn[1:]])
    if felt:  # but no word that was taken out may stay
        about = felt[2] if set(stems(felt[2] or "")) <= set(stems(text)) else None
        db.execute("INSERT INTO feelings VALUES (?, ?, ?, ?, NULL)", [key, *felt[:2], about])


def _as_note(entry: Entry) -> Note:
    return Note(entry.text, entry.id, entry.time, speaker=entry.speaker, box=entry.box, overheard=entry.overheard)


def _add(db: Db, source: Source, notes: dict[bytes, Note], now: datetime) -> Tally:
    known = _known(db, notes)
    new = {mark: note for mark, note in notes.items() if mark not in known and not _was_forgotten(db, mark)}
    gone = _release(db, source.origin, set(known.values())) if source.origin else []
    rulings = _remove(db, gone)  # first, so that an edited line can take over the id of the line that it replaces
    edited = originals(new, gone)
    for mark, note in new.items():
        old = edited.get(mark)
        # Mending a typo must not change a line's id, move it past the one that settled it, or undo a decision.
        touched_up = old if old and old.box == note.box else None
        when = touched_up.time if touched_up and _is_undated(note) else _time_of(note, source, now)
        known[mark] = key = _insert(db, mark, replace(note, id=note.id or old.id) if old else note, when)
        if touched_up and touched_up.key in rulings:
            db.execute("INSERT INTO rulings VALUES (?, ?, ?)", [key, *rulings[touched_up.key]])
        elif old and (old.box, note.box) == ("open", "ticked"):  # ticked today, whatever day the list is from
            db.execute("INSERT INTO rulings VALUES (?, 'closed', ?)", [key, stamp(now)])
    _claim(db, source, known.values())
    if source.origin and 0 < len(new) < len(known):
        _follow_file_order(db, [known[mark] for mark in notes if mark in known])
    return Tally(len(new), len(notes) - len(new), len(gone))


def _fingerprinted(notes: Iterable[Note], typed_on: str | None = None) -> Iterator[tuple[bytes, Note]]:
    """A line is known by what it says and how it is dated, not by where it stands, so moving it changes nothing."""
    repeats: Counter[str] = Counter()
    for note in notes:
        dated = [note.time, note.days_before, note.second, typed_on if _is_undated(note) else None]
        content = json.dumps([note.id, note.text, note.speaker, note.box, *dated], default=str)
        repeats[content] += 1
        yield hashlib.blake2b(f"{repeats[content]}{content}".encode(), digest_size=16).digest(), note


def _typed_on(source: Source, now: datetime) -> str | None:
    """The same words typed on another day are news. In a file, they are the same line."""
    return None if source.origin else now.date().isoformat()


def _known(db: Db, notes: dict[bytes, Note]) -> dict[bytes, int]:
    found = {}
    for mark, note in notes.items():
        row = db.execute("SELECT key FROM entries WHERE fingerprint = ?", [mark]).fetchone()
        if row is None and note.id and note.time:
            # An export spells out the id and time that the first reading had to make up.
            same = "SELECT key FROM entries WHERE id = ? AND (text, time, speaker, box) IS (?, ?, ?, ?)"
            row = db.execute(same, [note.id, note.text, stamp(note.time), note.speaker, note.box]).fetchone()
        if row:
            found[mark] = row[0]
    return found


def _was_forgotten(db: Db, mark: bytes) -> bool:
    return db.execute("SELECT 1 FROM forgotten WHERE fingerprint = ?", [mark]).fetchone() is not None


def _claim(db: Db, source: Source, keys: Iterable[int]) -> None:
    db.executemany("INSERT OR IGNORE INTO owners VALUES (?, ?)", [(_owner(source.origin), key) for key in keys])


def _release(db: Db, path: str, kept: set[int]) -> list[Entry]:
    """The file lets go of its other entries. These are the ones that no other file holds."""
    origin = _owner(path)
    for former in _former_names(db, origin, kept):
        db.execute("UPDATE OR REPLACE owners SET origin = ? WHERE origin = ?", [origin, former])
    dropped = among({key for (key,) in db.execute("SELECT entry FROM owners WHERE origin = ?", [origin])} - kept)
    db.execute(f"DELETE FROM owners WHERE origin = ? AND entry IN {dropped}", [origin])
    return list(entries.select(db, f"WHERE key IN {dropped} AND NOT EXISTS (SELECT 1 FROM owners WHERE entry = key)"))


def _former_names(db: Db, name: str, kept: set[int]) -> Iterator[str]:
    """A file that has vanished, and most of whose lines are in this one, was renamed. Any other keeps its entries."""
    sharing = f"SELECT origin, count(*) FROM owners WHERE entry IN {among(kept)} AND origin != ? GROUP BY origin"
    for origin, shared in db.execute(sharing, [_TYPED]).fetchall():
        held = db.execute("SELECT count(*) FROM owners WHERE origin = ?", [origin]).fetchone()[0]
        if origin != name and 2 * shared > held and not os.path.lexists(origin):
            yield origin


def _owner(origin: str | None) -> str:
    return (origin or _TYPED).encode("utf-8", "backslashreplace").decode()  # a file's name need not be valid UTF-8


def _remove(db: Db, gone: list[Entry]) -> dict[int, list[str]]:
    """Deletes the entries, and returns the owner's rulings about them."""
    keys = among(entry.key for entry in gone)
    rulings = {key: rest for key, *rest in db.execute(f"SELECT * FROM rulings WHERE entry IN {keys}")}
    db.execute(f"DELETE FROM entries WHERE key IN {keys}")
    return rulings


def _insert(db: Db, mark: bytes, note: Note, when: datetime) -> int:
    wanted = note.id or mark.hex()[:8]
    for entry_id in (wanted, f"{wanted}~{mark.hex()[:4]}", f"{wanted}~{mark.hex()}"):
        if not db.execute("SELECT 1 FROM entries WHERE id = ?", [entry_id]).fetchone():
            break
    row = [entry_id, note.text, stamp(when), note.speaker, note.box, note.overheard, mark]
    return db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING key", row).fetchone()[0]


def _follow_file_order(db: Db, keys: list[int]) -> None:
    """A line put into the middle of a diary's day comes before the lines below it, though it arrived after them."""
    found, moments = entries.by_key(db, keys), defaultdict(list)
    for key in keys:
        moments[found[key].time].append(found[key])
    for moment in moments.values():
        ranked = zip(sorted(entry.rank for entry in moment), moment, strict=True)
        db.executemany("UPDATE entries SET place = ? WHERE key = ?", [(n, e.key) for n, e in ranked if n != e.rank])


def _is_undated(note: Note) -> bool:
    return note.time is None and note.days_before is None


def _time_of(note: Note, source: Source, now: datetime) -> datetime:
    if note.days_before is None:
        return note.time or now
    try:
        day = now - timedelta(days=note.days_before)
        return day if note.second is None else datetime.combine(day.date(), time()) + timedelta(seconds=note.second)
    except OverflowError:
        place = f'{source.origin or "The input"}: "{note.text[:40]}"'
        raise InputError(f"{place} is dated outside the calendar. Correct its t_days_before or t.") from None

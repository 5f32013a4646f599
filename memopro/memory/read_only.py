"""The half of a memory that only reads: its entries, their vectors, and snapshots of its loops and its index."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from memopro.errors import ModelError
from memopro.io.sqlite import Db, among
from memopro.memory.collections import examples
from memopro.memory.collections.examples import Lesson
from memopro.memory.entry import CAMERA, Entry
from memopro.memory.extract.extractor import Extractor, Matter
from memopro.memory.extract.indexer import Indexer
from memopro.memory.ledger import ledger, rulings
from memopro.memory.ledger.current_state import as_of
from memopro.memory.ledger.linker import links_of
from memopro.memory.ledger.loops import Loop
from memopro.memory.ledger.rulings import Rulings
from memopro.memory.packing import unpack
from memopro.memory.search.index import Index
from memopro.memory.store import lookup
from memopro.memory.store.database import Store, get_meta
from memopro.models.text.embedder import Embedder, Vectors
from memopro.status.waits import waiting

log = logging.getLogger(__name__)

T = TypeVar("T")


class Version(NamedTuple):
    """How a memory announces its changes, to every process: whoever cares compares this with the last that it saw."""

    identity: str
    """Tells it from a memory that replaces it."""
    revision: int
    forgettings: int


class ReadOnlyMemory:
    def __init__(self, store: Store, embedder: Embedder, extractor: Extractor, with_ledger: bool) -> None:
        self.store, self.embedder, self.extractor = store, embedder, extractor
        self._indexer = Indexer(store, embedder, extractor, with_ledger)
        self._snapshots: dict[str, tuple[int, Any]] = {}
        self.clock: Callable[[], float] = time.time
        """Seconds since 1970, by which appointments lapse and routines come round."""
        self._present: tuple[object, list[Loop], list[Loop]] = (None, [], [])

    def close(self) -> None:
        self.store.close()

    def version(self) -> Version:
        with self.store.reading() as db:
            return Version(*(get_meta(db, name, 0) for name in Version._fields))

    def check_readable(self) -> None:
        """Another embedder's vectors are useless. Another extractor's findings can still be read."""
        self._indexer.check("embedder")
        if message := self._indexer.mismatch("extractor"):
            log.warning(message)

    def has_writer(self) -> bool:
        return self.store.has_writer()

    def check_all_read(self) -> None:
        """For after an answer, which must not pass for a whole one if a failure has left notes out of it."""
        # It is asked twice, since a writer may just have finished.
        if self._indexer.unread() and not self.store.has_writer() and self._indexer.unread():
            raise ModelError("That answer leaves out notes that are unread. Repeat the last `remember`, or `rebuild`.")

    def entries(self) -> Iterator[Entry]:
        return iter(self._select("ORDER BY instant, rank"))

    def count(self) -> int:
        return self.store.rows("SELECT count(*) FROM entries")[0][0]

    def since(self, key: int) -> list[Entry]:
        """Those that were stored after this one, in that order."""
        return self._select("WHERE key > ? ORDER BY key", key)

    def before(self, place: Sequence[int], most: int) -> list[Entry]:
        """The newest first, from an instant, a rank and a key."""
        newest_first = "ORDER BY instant DESC, rank DESC, key DESC LIMIT ?"
        return self._select(f"WHERE (instant, rank, key) < (?, ?, ?) {newest_first}", *place, most)

    def naming(self, stem: str, most: int) -> list[Entry]:
        """The newest first."""
        naming = "SELECT entry FROM features WHERE instr(' ' || terms || ' ', ?)"
        return self._select(f"WHERE key IN ({naming}) ORDER BY instant DESC LIMIT ?", f" {stem} ", most)

    def captions(self) -> list[tuple[str, datetime]]:
        """The id and time of each."""
        rows = self.store.rows("SELECT id, time FROM entries WHERE speaker = ?", CAMERA)
        return [(name, datetime.fromisoformat(when)) for name, when in rows]

    def _select(self, condition: str, *values: object) -> list[Entry]:
        with self.store.reading() as db:
            return list(lookup.select(db, condition, *values))

    def find(self, ids: Sequence[str]) -> list[Entry]:
        """Those that are there. A loop's id gives its own part of a note that holds several matters."""
        wanted = [one.encode("utf-8", "replace").decode() for one in dict.fromkeys(ids)]
        with self.store.reading() as db:
            found = {one: next(lookup.select(db, "WHERE id = ?", one), None) for one in wanted}
        if any(":" in one for one in wanted if not found[one]):
            parts = {entry.name: entry for loop in self.loops() for entry in loop.entries if entry.part}
            found = {one: entry or parts.get(one) for one, entry in found.items()}
        return list(filter(None, found.values()))

    def named(self, ids: Sequence[str]) -> list[Entry]:
        """Whole entries. It raises if one is not there."""
        with self.store.reading() as db:
            return [lookup.by_id(db, entry_id) for entry_id in dict.fromkeys(ids)]

    def ids_with(self, text: str) -> list[str]:
        return [entry.id for entry in self._select("WHERE text = ?", text)]

    def has_removed(self, entry: Entry) -> bool:
        is_missing = "?1 NOT IN (SELECT key FROM entries WHERE key = ?1)"
        query = f"SELECT ?1 BETWEEN 1 AND seq AND {is_missing} FROM sqlite_sequence"
        return any(gone for (gone,) in self.store.rows(query, entry.key))

    def newest_key(self) -> int:
        return self.store.rows("SELECT coalesce(max(key), 0) FROM entries")[0][0]

    def vectors(self, wanted: Sequence[Entry]) -> dict[Entry, Vectors]:
        with self.store.reading() as db:
            keys = among(entry.key for entry in wanted)
            blobs = dict(db.execute(f"SELECT entry, vector FROM features WHERE entry IN {keys}"))
            query = f"SELECT entry, part, vector FROM matters WHERE entry IN {keys} AND vector IS NOT NULL"
            parts = {(key, part): blob for key, part, blob in db.execute(query)}
        found = {e: parts.get((e.key, e.text)) if e.part else blobs.get(e.key) for e in wanted}
        return {entry: unpack([blob])[0] for entry, blob in found.items() if blob}

    def vectors_of(self, wanted: Sequence[Entry]) -> dict[Entry, Vectors]:
        """Of them all. The embedder is loaded only if one is not stored."""
        found = self.vectors(wanted)
        missing = [entry for entry in wanted if entry not in found]
        found |= zip(missing, self.embedder.passages([entry.line for entry in missing]), strict=True)
        return {entry: found[entry] for entry in wanted}

    def loops(self) -> list[Loop]:
        """Open and closed, oldest first, as they stand by the clock."""
        stored, now = self._snapshot("loops", self._load_loops), self.clock()
        moment, was_stored, loops = self._present
        if was_stored is not stored or moment != time.localtime(now)[:5]:
            loops = [as_of(loop, now) for loop in stored]
            self._present = (time.localtime(now)[:5], stored, loops)
        return loops

    def loops_of(self, entry: Entry) -> list[Loop]:
        return [loop for loop in self.loops() if loop.holds(entry)]

    def loops_named(self, *ids: str) -> list[Loop]:
        """By a loop's own id, or by that of a note, which may hold several."""
        return [loop for entry in self.find(ids) for loop in self.loops_of(entry)]

    def loops_outside(self, matters: Sequence[Matter]) -> list[Loop]:
        """The loops that these matters would make if they were in the ledger. Nothing is stored."""
        links = links_of(self.store, self.extractor, matters := ledger.numbered(matters))
        with self.store.reading() as db:
            return [as_of(loop, self.clock()) for loop in ledger.loops_from(db, matters, links)]

    def rulings(self, entries: Iterable[Entry] | None = None) -> Rulings:
        with self.store.reading() as db:
            return rulings.load(db, None if entries is None else (entry.key for entry in entries))

    def lessons(self) -> list[Lesson]:
        """The owner's examples, oldest first."""
        return self._snapshot("lessons", lambda db: examples.lessons(examples.load(db), self.loops()))

    def index(self) -> Index:
        return self._snapshot("index", self._load_index)

    def _load_index(self, db: Db) -> Index:
        self._indexer.check("embedder")
        return Index(db)

    def _load_loops(self, db: Db) -> list[Loop]:
        if (count := self._indexer.unread()) and "loops" not in self._snapshots:
            log.warning("%d entries are still being read. If no `remember` is running, run the last one again.", count)
        return ledger.load_loops(db)

    def _snapshot(self, name: str, load: Callable[[Db], T]) -> T:
        """Loaded again only after someone, in any process, has written to the store."""
        with self.store.reading() as db:
            revision = get_meta(db, "revision", 0)
            if name not in self._snapshots or self._snapshots[name][0] != revision:
                with waiting("Opening the memory"):
                    self._snapshots[name] = (revision, load(db))
            return self._snapshots[name][1]

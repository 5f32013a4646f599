"""The SQLite file of a memory. Beyond any other database, it counts its changes and has one writer at a time."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from memopro.errors import InputError
from memopro.io.files import replacing
from memopro.io.sqlite import ANOTHER_WRITER, Database, Db
from memopro.memory import FILE_NAME
from memopro.status.waits import waiting
from memopro.times.instants import zone_at

_APPLICATION = 0x4D454D4F  # "MEMO"
_REPLACE_IT = "Restore a backup, or move it away and remember your files again: the notebook's notes come back too."


class _Tables(Database):
    FORMAT, SCRIPTS = 3, Path(__file__).parent
    IF_DAMAGED = f"Or it is not a memory. {_REPLACE_IT}"
    PRAGMAS = "PRAGMA synchronous = FULL; PRAGMA cache_size = -64000"


class Store(_Tables):
    """With no folder, the memory lives in this process and nothing is written."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__(folder and folder / FILE_NAME)
        self._writer = threading.RLock()
        self._writer_file = FileLock(folder / "writer.lock", mode=0o600) if folder else None
        with self._explained():
            if self.path and not self.path.exists():
                self._create(self.path)
        self.open()

    @contextmanager
    def writing(self, announce: bool = True) -> Iterator[Db]:
        """It is on disk when the block ends. If announced, readers in every process load their snapshots again."""
        with super().writing() as db:
            before = db.total_changes
            yield db
            if announce and db.total_changes != before:
                set_meta(db, "revision", get_meta(db, "revision", 0) + 1)

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        """For work that spans many transactions. Readers go on; other writers wait their turn."""
        with self._writer, ExitStack() as held:
            if self._writer_file:
                with self._explained(), waiting(ANOTHER_WRITER):
                    held.enter_context(self._writer_file)
            yield

    def has_writer(self) -> bool:
        """Whether another process is its sole writer just now."""
        try:
            with self._writer_file.acquire(blocking=False) if self._writer_file else nullcontext():
                return False
        except Timeout:
            return True

    def meta(self, name: str, default: Any = None) -> Any:
        with self.reading() as db:
            return get_meta(db, name, default)

    def scrub(self) -> None:
        """Deleted rows are zeroed, but linger in the write-ahead log, and where a page was once split, until this."""
        with self.connection() as db, waiting("Erasing what was deleted"):
            db.execute("VACUUM")
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _create(self, path: Path) -> None:
        """It appears whole, so an empty file is always a damaged one."""
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.sole_writer():
            if path.exists():
                return
            for left in (f"{path}-wal", f"{path}-shm"):  # another database's, which SQLite would write into this one
                Path(left).unlink(missing_ok=True)
            with replacing(path) as partial, closing(_Tables(partial)) as new:
                new.rows(f"PRAGMA application_id = {_APPLICATION}")
                new.rows("PRAGMA journal_mode = WAL")

    def _format(self, db: Db) -> int:
        if self.path and not db.execute("SELECT 1 FROM sqlite_master").fetchall():
            raise InputError(f"{self.path} is empty. {_REPLACE_IT}")
        if self.path and db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise InputError(f"{self.path} is another program's database. Give --memory a different folder.")
        return super()._format(db)

    def _upgrade(self, db: Db) -> None:
        db.create_function("zone_at", 1, lambda time: zone_at(datetime.fromisoformat(time)))
        db.create_function("timing_of", 3, _timing_of)
        with self.sole_writer(), waiting("Bringing the memory up to this version, once"):
            super()._upgrade(db)


def _timing_of(text: str, time: str, zone: int) -> str | None:
    from memopro.times.parser import read_timing
    from memopro.times.timing import dumped

    return dumped(read_timing(text, datetime.fromisoformat(time), zone))


def get_meta(db: Db, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE name = ?", [name]).fetchone()
    return row[0] if row else default


def set_meta(db: Db, name: str, value: str | int) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [name, value])

"""The stored ledger: reading its loops, and recording what the owner decides."""

import json
from collections.abc import Sequence
from datetime import datetime

from memopro.memory import entries
from memopro.memory.entry import Entry
from memopro.memory.extraction import Matter
from memopro.memory.linker import Link, load_matters
from memopro.memory.loops import Loop, Ruling, fold
from memopro.memory.store import Db, stamp


def load_loops(db: Db) -> list[Loop]:
    """A matter whose later entries have not been read yet is left out: it may well be settled."""
    rows = db.execute("SELECT matter, entry, relation FROM links WHERE relation != 'unrelated'")
    return loops_from(db, load_matters(db, "links != 'new'"), [Link(*row) for row in rows])


def loops_from(db: Db, matters: Sequence[Matter], links: Sequence[Link]) -> list[Loop]:
    later = entries.by_key(db, (link.entry for link in links))
    return fold(
        matters,
        [link for link in links if link.relation != "unrelated" and link.entry in later],
        later,
        load_rulings(db),
    )


def load_rulings(db: Db) -> dict[int, Ruling]:
    rows = db.execute("SELECT entry, state, time FROM rulings")
    return {key: Ruling(state == "open", datetime.fromisoformat(when)) for key, state, when in rows}


def save_matters(db: Db, matters: Sequence[Matter]) -> None:
    rows = [(m.entry.key, m.kind, json.dumps(m.cues), m.confidence) for m in matters]
    db.executemany("INSERT OR IGNORE INTO matters (entry, kind, cues, confidence) VALUES (?, ?, ?, ?)", rows)


def save_ruling(db: Db, loop: Loop | None, entry: Entry, is_open: bool, now: datetime) -> None:
    """Kept on each of a loop's entries, so that it holds however a rebuild groups them."""
    about = loop.entries if loop else (entry,)
    # The owner has read the loop's entries, so they are outranked even if they are dated ahead.
    when = max(now, *(read.time for read in (*about, loop and loop.closed_by) if read))
    rows = [(own.key, "open" if is_open else "closed", stamp(when)) for own in about]
    db.executemany("INSERT OR REPLACE INTO rulings VALUES (?, ?, ?)", rows)

"""Finds what later entries say about each matter.

Only the few later entries most like a matter are read. Likeness depends on the two entries alone, so the same few are
chosen whether a history arrives at once, line by line or out of order.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from memopro.memory import entries
from memopro.memory.extraction import Extractor, Matter, Relation
from memopro.memory.store import Db, Store, among, get_meta, set_meta, unpack
from memopro.memory.words import stems

_CANDIDATES = 6
_MIN_LIKENESS = 0.3
# Added to the cosine for a line that names the matter's object, and for one that names the same person or place.
_CUE_BONUS, _NAME_BONUS = 0.15, 0.1
_BLOCK, _MATTERS_A_COMMIT = 20_000, 32

Candidates = dict[int, dict[int, float]]
"""By matter, the likeness of each chosen entry."""


@dataclass(frozen=True)
class Link:
    matter: int
    entry: int
    relation: Relation


def link_all(store: Store, extractor: Extractor, progress: Callable[[int, int], None]) -> None:
    """Bring every matter's links up to date. Finished matters are committed as it goes."""
    with store.reading() as db:
        newest = db.execute("SELECT coalesce(max(entry), 0) FROM features").fetchone()[0]
        since = get_meta(db, "linked_to", 0)
        unlinked = load_matters(db, "links != 'current'")
        linked = load_matters(db, "links = 'current'") if newest > since else []
        known = _stored(db) if unlinked or linked else {}
        chosen = _choose(db, unlinked, 0, {}) | _choose(db, linked, since, known)
    work = unlinked + [m for m in linked if chosen[m.entry.key].keys() - known.get(m.entry.key, {}).keys()]
    for start in range(0, len(work), _MATTERS_A_COMMIT):
        progress(start, len(work))
        batch = {m.entry.key: chosen[m.entry.key] for m in work[start : start + _MATTERS_A_COMMIT]}
        _save(store, batch, _relate(store, extractor, batch, known))
    if newest > since:
        with store.writing() as db:
            set_meta(db, "linked_to", newest)


def links_of(store: Store, extractor: Extractor, matters: Sequence[Matter]) -> list[Link]:
    """The links of matters that are not in the ledger. Nothing is stored."""
    with store.reading() as db:
        chosen = _choose(db, matters, 0, {})
    return _relate(store, extractor, chosen, {})


def load_matters(db: Db, condition: str) -> list[Matter]:
    rows = db.execute(f"SELECT entry, kind, cues, confidence FROM matters WHERE {condition}").fetchall()
    found = entries.by_key(db, (row[0] for row in rows))
    return [Matter(found[key], kind, tuple(json.loads(cues)), confidence) for key, kind, cues, confidence in rows]


def _stored(db: Db) -> Candidates:
    known: Candidates = defaultdict(dict)
    for matter, entry, likeness in db.execute("SELECT matter, entry, likeness FROM links"):
        known[matter][entry] = likeness
    return known


def _choose(db: Db, matters: Sequence[Matter], since: int, known: Candidates) -> Candidates:
    chosen = {matter.entry.key: dict(known.get(matter.entry.key, {})) for matter in matters}
    if matters:
        for matter, entry, likeness in _likely(db, matters, since):
            chosen[matter][entry] = likeness
    return {
        key: dict(sorted(found.items(), key=lambda item: (-item[1], -item[0]))[:_CANDIDATES])
        for key, found in chosen.items()
    }


def _likely(db: Db, matters: Sequence[Matter], since: int) -> Iterator[tuple[int, int, float]]:
    """For each matter, its likeliest entries in every block of those added after the key `since`."""
    own = dict(db.execute(f"SELECT entry, vector FROM features WHERE entry IN {among(m.entry.key for m in matters)}"))
    vectors = unpack([own[matter.entry.key] for matter in matters])
    rows = db.execute(
        "SELECT key, time, terms, vector FROM features JOIN entries ON key = entry WHERE entry > ?", [since]
    )
    while block := rows.fetchmany(_BLOCK):
        keys, times = np.array([row[0] for row in block]), np.array([row[1] for row in block], "datetime64[s]")
        block_vectors, holding = unpack([row[3] for row in block]), defaultdict(list)
        for position, row in enumerate(block):
            for term in set(row[2].split()):
                holding[term].append(position)
        for matter, vector in zip(matters, vectors, strict=True):
            likeness = block_vectors @ vector
            for terms, bonus in _telling_terms(matter):
                likeness[list({position for term in terms for position in holding.get(term, ())})] += bonus
            when = np.datetime64(matter.entry.time, "s")
            later = (times > when) | ((times == when) & (keys > matter.entry.key))
            likely = np.flatnonzero(later & (likeness >= _MIN_LIKENESS))
            for position in likely[np.lexsort((-keys[likely], -likeness[likely]))[:_CANDIDATES]]:
                yield matter.entry.key, int(keys[position]), float(likeness[position])


def _telling_terms(matter: Matter) -> list[tuple[list[str], float]]:
    names = re.findall(r"(?<=[\w,] )[A-Z]\w+", matter.entry.text)
    return [(stems(" ".join(matter.cues)), _CUE_BONUS), (stems(" ".join(names)), _NAME_BONUS)]


def _relate(store: Store, extractor: Extractor, chosen: Candidates, known: Candidates) -> list[Link]:
    pairs = [(matter, entry) for matter in chosen for entry in chosen[matter] if entry not in known.get(matter, ())]
    with store.reading() as db:
        found = entries.by_key(db, {key for pair in pairs for key in pair})
    pairs = [(matter, entry) for matter, entry in pairs if matter in found and entry in found]
    relations = extractor.relate([(found[matter], found[entry]) for matter, entry in pairs])
    return [Link(*pair, relation) for pair, relation in zip(pairs, relations, strict=True)]


def _save(store: Store, chosen: Candidates, links: Sequence[Link]) -> None:
    with store.writing() as db:
        for matter, kept in chosen.items():
            # A line that settled or continued a matter goes on doing so, however many likelier lines follow it.
            db.execute(
                f"DELETE FROM links WHERE matter = ? AND relation = 'unrelated' AND entry NOT IN {among(kept)}",
                [matter],
            )
        rows = [(link.matter, link.entry, chosen[link.matter][link.entry], link.relation) for link in links]
        db.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", rows)
        db.execute(f"UPDATE matters SET links = 'current' WHERE entry IN {among(chosen)}")

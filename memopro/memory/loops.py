"""Folds matters, their links and the owner's decisions into loops. Only the entries' times count, not their arrival."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import Any

from scipy.cluster.hierarchy import DisjointSet

from memopro.memory.entry import Entry
from memopro.memory.extraction import Matter
from memopro.memory.linker import Link

# A line that settles one matter is taken to open another only if the extractor is this sure that it does.
_SURE = 0.995


@dataclass(frozen=True)
class Loop:
    """One matter of the wearer's, through all the entries that speak of it."""

    kind: str
    cues: tuple[str, ...]
    entries: tuple[Entry, ...]
    """The entry that opened it, then those that kept it open or opened it again."""
    is_open: bool
    closed_by: Entry | None = None
    """None while it is open, and if its owner closed it."""
    confidence: float = 1.0

    @property
    def id(self) -> str:
        return self.entries[0].id

    @property
    def text(self) -> str:
        return self.entries[0].text

    @property
    def topic(self) -> str:
        """The object that it is most about."""
        return self.cues[0] if self.cues else "thing"

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "state": "open" if self.is_open else "closed",
            "kind": self.kind,
            "text": self.text,
            "time": self.entries[0].time.isoformat(),
            "cues": list(self.cues),
            "sources": [entry.id for entry in self.entries],
            "closed_by": self.closed_by and {"id": self.closed_by.id, "text": self.closed_by.text},
        }


@dataclass(frozen=True)
class Ruling:
    """The owner's word on a loop. It outranks every entry dated before it."""

    is_open: bool
    time: datetime


def fold(
    matters: Sequence[Matter], links: Sequence[Link], entries: Mapping[int, Entry], rulings: Mapping[int, Ruling]
) -> list[Loop]:
    """`links` holds no unrelated ones, and `entries` every entry that they point to."""
    closers = {link.entry for link in links if link.relation == "settles"}
    closers -= rulings.keys()
    by_key = {m.entry.key: m for m in matters if m.entry.key not in closers or m.confidence >= _SURE}
    links = [link for link in links if link.matter in by_key]
    groups = DisjointSet(by_key)
    for link in links:
        if link.relation == "continues" and link.entry in by_key:
            groups.merge(link.matter, link.entry)
    sequels = defaultdict(list)
    for link in links:
        sequels[groups[link.matter]].append((entries[link.entry], link.relation == "continues"))
    loops = [
        _loop(sorted((by_key[key] for key in group), key=lambda m: m.entry.order), sequels[groups[min(group)]], rulings)
        for group in groups.subsets()
    ]
    return sorted(loops, key=lambda loop: loop.entries[0].order)


def _loop(matters: list[Matter], sequels: list[tuple[Entry, bool]], rulings: Mapping[int, Ruling]) -> Loop:
    leaves_open = {matter.entry: matter.entry.box != "ticked" for matter in matters}
    for entry, continues in sequels:
        if entry not in leaves_open or entry.box == "ticked":
            leaves_open[entry] = continues and entry.box != "ticked"
    events: list[tuple[tuple[datetime, float], bool, Entry | None]] = [(e.order, o, e) for e, o in leaves_open.items()]
    events += [((r.time, inf), r.is_open, None) for entry in leaves_open if (r := rulings.get(entry.key))]
    _, is_open, last = max(events, key=lambda event: event[0])
    first = matters[0].entry
    kept_open = sorted((entry for entry, o in leaves_open.items() if o and entry != first), key=lambda e: e.order)
    cues = tuple(dict.fromkeys(cue for matter in matters for cue in matter.cues))
    return Loop(
        matters[0].kind,
        cues,
        (first, *kept_open),
        is_open,
        None if is_open else last,
        max(m.confidence for m in matters),
    )


def watch_list(loops: Sequence[Loop]) -> list[str]:
    """The cues of the open ones."""
    return list(dict.fromkeys(cue for loop in loops if loop.is_open for cue in loop.cues))

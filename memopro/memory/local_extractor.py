"""The extractor for a laptop: word classes for the graph, then a screen and a small reader for the loops."""

import re
from collections.abc import Sequence
from itertools import compress

from memopro.memory import jottings
from memopro.memory.cue_words import cues_of
from memopro.memory.entry import Entry
from memopro.memory.extraction import STANDING, Extraction, Fact, Matter, Relation
from memopro.memory.phrases import WEARER, clauses
from memopro.memory.screen import Screen
from memopro.memory.words import stems
from memopro.models.embedder import Vectors
from memopro.models.line_reader import LineReader, Odds, Reading

# Tuned on histories with planted stories. A line that names the matter's object needs less to settle it than one that
# does not. A false "continues" reopens a settled matter, so it needs most.
_SETTLES, _SETTLES_UNNAMED, _CONTINUES = 0.5, 0.7, 0.95
# The reader is about evenly split on a repair that failed, so a line that says so needs it to be nearly certain.
_SETTLES_IN_VAIN = 0.95
_IN_VAIN = re.compile(
    r"\b(no (difference|luck|change|better|avail|joy|use)|without (success|luck)|in vain|did nothing"
    r"|(did|does|has)( not|n['’]?t) (help|work|fix|hold)(ed)?)\b",
    re.IGNORECASE,
)
_SHARED = 3  # words in common that are as good as naming the object


class LocalExtractor:
    def __init__(self, screen: Screen, reader: LineReader) -> None:
        self._screen, self._reader = screen, reader
        settings = reader.settings
        self.signature = " ".join(filter(None, ["local", settings.name, settings.revision, settings.adapter]))

    def probe(self) -> None:
        self._reader.read(["test"])

    def forecast(self, entries: Sequence[Entry]) -> str | None:
        return None

    def extract(self, entries: Sequence[Entry], vectors: Vectors) -> Extraction:
        scores, passed = self._screen.score(vectors)
        found = Extraction(salience={entry.key: float(score) for entry, score in zip(entries, scores, strict=True)})
        for entry in entries:
            _add_phrases(found, entry)
        wanted = [
            bool(entry.box or passes or jottings.is_jotted(entry.text))
            for entry, passes in zip(entries, passed, strict=True)
        ]
        found.matters = self.read(list(compress(entries, wanted)))
        found.facts += [Fact("standing", m.entry.text, (m.entry,)) for m in found.matters if m.kind in STANDING]
        return found

    def read(self, entries: Sequence[Entry]) -> list[Matter]:
        """The matters among these entries, with no screen."""
        readings = self._reader.read([entry.text for entry in entries])
        matters = [_matter(entry, reading) for entry, reading in zip(entries, readings, strict=True)]
        return [matter for matter in matters if matter.confidence >= jottings.floor(matter.entry.text)]

    def relate(self, pairs: Sequence[tuple[Matter, Entry]]) -> list[Relation]:
        odds = self._reader.relate([(matter.entry.text, later.text) for matter, later in pairs])
        return [_relation(*pair, one) for pair, one in zip(pairs, odds, strict=True)]


def _add_phrases(found: Extraction, entry: Entry) -> None:
    for subject, verb, things in clauses(entry.text, entry.speaker):
        found.mentions += [(entry, name) for name in (subject, *things) if name != WEARER]
        if verb and things:
            found.facts.append(Fact("triple", f"{subject} {verb} {things[0]}", (entry,), subject, things[0]))


def _matter(entry: Entry, reading: Reading) -> Matter:
    kind = max((kind for kind in reading.kinds if kind != "none"), key=reading.kinds.__getitem__)
    return Matter(entry, kind, cues_of(entry.text, reading.words), 1.0 if entry.box else 1 - reading.kinds["none"])


def _relation(matter: Matter, later: Entry, odds: Odds) -> Relation:
    said = set(stems(later.text))
    named = (
        any(set(stems(cue)[-1:]) <= said for cue in matter.cues) or len(said & set(stems(matter.entry.text))) >= _SHARED
    )
    needed = _SETTLES_IN_VAIN if _IN_VAIN.search(later.text) else _SETTLES if named else _SETTLES_UNNAMED
    if odds["settles"] >= needed:
        return "settles"
    return "continues" if odds["continues"] >= _CONTINUES else "unrelated"

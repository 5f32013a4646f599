"""The extractor for a laptop: word classes for the graph, then a screen and a small reader for the loops."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from memopro.memory.entry import Entry
from memopro.memory.extract.cue_words import Namer
from memopro.memory.extract.extractor import EDITION, STANDING, Extraction, Fact, Matter, Relation
from memopro.memory.extract.note_parts import parts_of, passages, spans_of
from memopro.memory.extract.placer import Placer
from memopro.memory.extract.screen import Screen
from memopro.models.text.embedder import Vectors
from memopro.models.text.line_reader import LineReader, Odds, Reading
from memopro.status.waits import one_by_one, waiting
from memopro.text.lemmas import is_bare_verb
from memopro.text.word_classes import WEARER_ENTITY, clauses
from memopro.text.words import stems, words

# The odds that the reader must give, fitted on the sentences held back in training/ledger. A part needs less, since
# its whole note has already been taken for a matter.
_MATTER, _PART, _SEVERAL = 0.8, 0.03, 0.5
_PASSAGE = 0.85  # a long note has more chances to be wrong
# A line that names the matter's object needs less to settle it than one that does not. A false "continues" reopens a
# settled matter, so it needs most.
_SETTLES, _SETTLES_UNNAMED, _CONTINUES = 0.5, 0.8, 0.95
# The same two bars for what stands. A rule is never done, and ends only by a line that names it and takes it back.
_ENDS = {"lesson": (0.7, 0.9), "rule": (0.95, math.inf)}
_RULES = "b"  # changed when the same odds come to give other matters, so that memories are read again
_SHARED = 3  # words in common that are as good as naming the object


class LocalExtractor:
    def __init__(self, screen: Screen, reader: LineReader, namer: Namer, placer: Placer) -> None:
        self._screen, self._reader, self._namer, self._placer = screen, reader, namer, placer
        settings = reader.settings
        name = " ".join(filter(None, ["local", settings.name, settings.revision, settings.adapter]))
        self.signature = f"{name}{EDITION}{reader.edition}{_RULES}"

    def probe(self) -> None:
        self._reader.read(["test"])

    def forecast(self, entries: Sequence[Entry]) -> str | None:
        return None

    def extract(self, entries: Sequence[Entry], vectors: Vectors) -> Extraction:
        scores, passed = self._screen.score(vectors)
        found = Extraction(salience={entry.key: float(score) for entry, score in zip(entries, scores, strict=True)})
        with waiting("Finding the names in the notes") as wait:
            for entry in one_by_one(wait, entries):
                _add_phrases(found, entry)
        wanted = [entry for entry, passes in zip(entries, passed, strict=True) if passes or _escapes_screen(entry)]
        found.matters = self.read(wanted)
        found.facts += [Fact("standing", m.text, (m.entry,)) for m in found.matters if m.kind in STANDING]
        return found

    def read(self, entries: Sequence[Entry]) -> list[Matter]:
        """The matters among these entries, with no screen."""
        cut = [passages(entry.text) for entry in entries]
        with waiting("Reading the notes for what is unfinished", is_tallied=True):
            readings = iter(self._reader.read([text for texts in cut for text in texts]))
        with waiting("Working out what to watch for") as wait:
            return [
                matter
                for entry, texts in zip(one_by_one(wait, entries), cut, strict=True)
                for matter in self._in_entry(entry, texts, list(islice(readings, len(texts))))
            ]

    def relate(self, pairs: Sequence[tuple[Matter, Entry]]) -> list[Relation]:
        return self._relate([(matter, passages(later.text)) for matter, later in pairs])

    def _in_entry(self, entry: Entry, texts: list[str], readings: list[Reading]) -> list[Matter]:
        found: dict[str, Matter] = {}
        for n, (text, reading) in enumerate(zip(texts, readings, strict=True)):
            if _is_open(reading) >= (_MATTER if len(texts) == 1 else _PASSAGE) or (entry.box and len(texts) == 1):
                matters = self._in_passage(entry, text, reading)
                # A long note may go on to settle what it opened.
                relations = self._relate([(matter, texts[n + 1 :]) for matter in matters])
                found |= {m.text: m for m, later in zip(matters, relations, strict=True) if later != "settles"}
        if entry.box and not found:
            return [self._matter(entry, *max(zip(texts, readings, strict=True), key=lambda one: _is_open(one[1])))]
        return list(found.values())

    def _in_passage(self, entry: Entry, text: str, reading: Reading) -> list[Matter]:
        """Each part is read again alone, for its own kind, things and places."""
        is_excerpt = text != entry.text
        parts = parts_of(text, spans_of(reading.words)) if is_excerpt or reading.several >= _SEVERAL else []
        alone = [one for one in zip(parts, self._reader.read(parts), strict=True) if _is_open(one[1]) >= _PART]
        if len(alone) < (1 if is_excerpt else 2):
            return [self._matter(entry, text, reading)]
        matters = [self._matter(entry, *one) for one in alone]
        return [replace(matter, confidence=max(matter.confidence, _is_open(reading))) for matter in matters]

    def _matter(self, entry: Entry, text: str, reading: Reading) -> Matter:
        kind = max((kind for kind in reading.kinds if kind != "none"), key=reading.kinds.__getitem__)
        places = self._placer.places(text, reading.places)
        cues, confidence = self._namer.cues(text, reading.words), 1.0 if entry.box else _is_open(reading)
        return Matter(entry, kind, cues, confidence, places, "" if text == entry.text else text)

    def _relate(self, pairs: Sequence[tuple[Matter, Sequence[str]]]) -> list[Relation]:
        """Of a later note's passages, the last that bears on the matter decides."""
        asked = [(n, matter, text) for n, (matter, texts) in enumerate(pairs) for text in texts]
        odds = self._reader.relate([(matter.text, text) for _, matter, text in asked])
        relations: list[Relation] = ["unrelated"] * len(pairs)
        for (n, matter, text), one in zip(asked, odds, strict=True):
            if (relation := _relation(matter, text, one)) != "unrelated":
                relations[n] = relation
        return relations


def _escapes_screen(entry: Entry) -> bool:
    """A long note's vector says little of any one sentence, and "Pick up the keys" has that of "I pick up the keys"."""
    return bool(entry.box) or len(passages(entry.text)) > 1 or any(map(is_bare_verb, words(entry.text)[:1]))


def _add_phrases(found: Extraction, entry: Entry) -> None:
    for subject, verb, things in clauses(entry.text, entry.speaker):
        found.mentions += [(entry, name) for name in (subject, *things) if name != WEARER_ENTITY]
        if verb and things:
            found.facts.append(Fact("triple", f"{subject} {verb} {things[0]}", (entry,), subject, things[0]))


def _is_open(reading: Reading) -> float:
    return 1 - reading.kinds["none"]


def _relation(matter: Matter, later: str, odds: Odds) -> Relation:
    said = set(stems(later))
    named = any(set(stems(cue)[-1:]) <= said for cue in matter.cues) or len(said & set(stems(matter.text))) >= _SHARED
    bars = _ENDS.get(matter.kind, (_SETTLES, _SETTLES_UNNAMED))
    if odds["settles"] >= bars[not named]:
        return "settles"
    return "continues" if odds["continues"] >= _CONTINUES else "unrelated"

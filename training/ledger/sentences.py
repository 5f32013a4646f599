"""Reads the model-written sentences, and holds a tenth of them back."""

import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("sentences")


@dataclass(frozen=True)
class Marked:
    """A line, and the character spans of the objects that cue it."""

    text: str
    spans: tuple[tuple[int, int], ...]

    @classmethod
    def parse(cls, bracketed: str) -> "Marked":
        found = enumerate(re.finditer(r"\[[^]]+]", bracketed))
        spans = tuple((match.start() - 2 * n, match.end() - 2 * n - 2) for n, match in found)
        return cls(re.sub(r"[][]", "", bracketed), spans)

    @property
    def cues(self) -> list[str]:
        return [self.text[start:end].lower() for start, end in self.spans]


@dataclass(frozen=True)
class Story:
    kind: str
    note: Marked
    seen: list[str]
    """What a camera might call the object."""
    settled: list[str]
    ongoing: str
    """The same matter, still or again open."""
    aside: str
    """The object, in passing."""
    done: str
    """Something else that was finished with the same object."""
    other: Marked
    """Another open matter about the same object."""


@dataclass(frozen=True)
class Quiet:
    why: str
    text: str


def load(held_back: bool) -> tuple[list[Story], list[Quiet]]:
    stories = [
        Story(**row | {"note": Marked.parse(row["note"]), "other": Marked.parse(row["other"])})
        for row in map(json.loads, _lines("*.stories.jsonl"))
    ]
    quiet = [Quiet(**row) for row in map(json.loads, _lines("*.quiet.jsonl"))]
    return (
        [story for story in stories if _is_held_back(story.note.text) == held_back],
        [line for line in quiet if _is_held_back(line.text) == held_back],
    )


def _lines(pattern: str) -> list[str]:
    return [line for path in sorted(FOLDER.glob(pattern)) for line in path.read_text("utf-8").splitlines() if line]


def _is_held_back(text: str) -> bool:
    return zlib.crc32(text.encode()) % 10 == 0

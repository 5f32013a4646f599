"""Reads the model-written sentences, and holds a tenth of them back."""

import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


@dataclass(frozen=True)
class Contrast:
    """An open matter, and lines about the same object that are none: someone else's, a remark, a finished one."""

    kind: str
    note: Marked
    quiet: list[str]


@dataclass(frozen=True)
class Sentences:
    stories: list[Story]
    contrasts: list[Contrast]
    quiet: list[Quiet]

    @property
    def things(self) -> list[str]:
        return sorted({cue for story in self.stories for cue in story.note.cues})


def load(held_back: bool | None = None) -> Sentences:
    """With no choice, all of them."""
    stories = [Story(**row) for row in _rows("stories")]
    contrasts = [Contrast(**row) for row in _rows("contrasts")]
    quiet = [Quiet(**row) for row in _rows("quiet")]

    def wanted(text: str) -> bool:
        return held_back in (None, zlib.crc32(text.encode()) % 10 == 0)

    return Sentences(
        [story for story in stories if wanted(story.note.text)],
        [contrast for contrast in contrasts if wanted(contrast.note.text)],
        [line for line in quiet if wanted(line.text)],
    )


def _rows(kind: str) -> list[dict[str, Any]]:
    paths = sorted(FOLDER.glob(f"*.{kind}.jsonl"))
    rows = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines() if line]
    return [row | {key: Marked.parse(row[key]) for key in ("note", "other") if key in row} for row in rows]

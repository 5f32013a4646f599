"""Reads the model-written sentences, and holds a tenth of them back."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from training.ledger.records import Marked, Record, read_records

FOLDER = Path(__file__).with_name("sentences")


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
    records: list[Record]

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
        [record for record in read_records(sorted(FOLDER.glob("*.notes.jsonl"))) if wanted(record.note.text)],
    )


def table(name: str) -> dict[str, list[str]]:
    """A file whose lines are "key: one, two"."""
    rows = (line.split(": ", 1) for line in (FOLDER / f"{name}.txt").read_text("utf-8").splitlines())
    return {key: values.split(", ") for key, values in rows}


def _rows(kind: str) -> list[dict[str, Any]]:
    paths = sorted(FOLDER.glob(f"*.{kind}.jsonl"))
    rows = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines() if line]
    return [row | {key: Marked.parse(row[key]) for key in ("note", "other") if key in row} for row in rows]

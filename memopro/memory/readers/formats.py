"""Choose the reader for an input, by its name or else by its content, and run it."""

import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from memopro.memory.entry import Note
from memopro.memory.readers.dates import Calendar
from memopro.memory.readers.decoding import SAMPLE, decode
from memopro.memory.readers.document import Document
from memopro.memory.readers.faults import locate, reported_as
from memopro.memory.readers.json_notes import looks_like_json, read_json
from memopro.memory.readers.markdown import looks_like_markdown, read_markdown
from memopro.memory.readers.plain import read_plain
from memopro.memory.readers.tables import looks_like_table, read_table
from memopro.memory.readers.todo import looks_like_todo, read_todo

log = logging.getLogger(__name__)

Reader = Callable[[Document], Iterable[Note]]
READERS: dict[str, Reader] = {
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".csv": read_table,
    ".tsv": read_table,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
}
TEXT_SUFFIXES = (".txt", ".text")
SUFFIXES = (*TEXT_SUFFIXES, *READERS)
TODO_NAME = re.compile(r"(?:.*[-_. ])?(?:todo|done)\.txt", re.IGNORECASE)


def read_notes(data: bytes, path: Path | None, day_first: bool | None) -> tuple[Note, ...]:
    name, stem = (str(path), path.stem) if path else ("standard input", "")
    with reported_as(name):
        text = decode(data)
        reader = _choose(path or Path(), text[:SAMPLE])
        document = Document(text, stem, Calendar(day_first))
        notes = tuple(reader(document))
        # A date on the last line can settle how to read one on the first.
        if (settled := document.calendar.settle()) != day_first:
            document = Document(text, stem, Calendar(settled))
            notes = tuple(reader(document))
    for message, places in document.warnings.items():
        more = f" and {len(places) - 1:,} more" if len(places) > 1 else ""
        log.warning("%s%s: %s", locate(name, places[0]), more, message)
    return notes


def _choose(path: Path, sample: str) -> Reader:
    suffix = path.suffix.lower()
    if suffix in READERS:
        return READERS[suffix]
    if looks_like_json(sample):
        return read_json
    if TODO_NAME.fullmatch(path.name) or looks_like_todo(sample):
        return read_todo
    if looks_like_table(sample):  # spreadsheets save tab-separated text as .txt
        return read_table
    if suffix not in TEXT_SUFFIXES and looks_like_markdown(sample):
        return read_markdown
    return read_plain

"""Takes one note out of a page, or rewords it there. An item is known by reading it as the memory would."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from difflib import SequenceMatcher
from pathlib import Path

from memopro.errors import InputError
from memopro.memory.entry import Note
from memopro.memory.readers.decoding import decode
from memopro.memory.readers.faults import Fault
from memopro.memory.readers.text import clean
from memopro.memory.words import words
from memopro.notebook import pages

_LEAD = re.compile(r"\s*(?:[-*+>] |\d{1,3}[.)] )?(?:\[[ xX]\] )?(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?[ :-]+)?")


def replaced(page: str, note: str, by: str = "", time: datetime | None = None, path: Path = Path("a.md")) -> str:
    """With `time`, the same words under another date are left alone."""
    lines, own = page.split("\n"), set(words(note))
    for start, end in reversed(list(_items(lines))):
        item = "\n".join(lines[start:end])
        if 2 * len(own & set(words(html.unescape(re.sub(r"[*_`\\]", "", item))))) < len(own):
            continue
        if not by and _quotes(item, note):
            del lines[start:end]
        elif note in (held := [one.text for one in _read(item.lstrip())]):
            changed = [*lines[:start], *_rewritten(item, held, note, by), *lines[end:]]
            if time is None or _count(changed, note, time, path) < _count(lines, note, time, path):
                lines = changed
    return "\n".join(lines)


def erased(data: bytes, notes: Sequence[tuple[str, datetime | None]], path: Path = Path("a.md")) -> bytes:
    """What is not text holds no note."""
    try:
        text = old = decode(data)
    except (Fault, InputError):
        return data
    for note, time in notes:
        text = replaced(text, clean(note), time=time, path=path)
    return data if text == old else pages.encoded_like(data, text)


def _items(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each paragraph, list item or row, with the lines that it is wrapped onto."""
    starts = [n for n, line in enumerate(lines) if n == 0 or pages.begins_an_item(lines[n - 1], line)]
    return zip(starts, [*starts[1:], len(lines)], strict=True)


def _read(text: str, path: Path = Path("a.md")) -> tuple[Note, ...]:
    if text.startswith("|") and "\n" not in text:  # a row means nothing without its table
        cells = len(re.findall(r"(?<!\\)\|", text)) - text.rstrip().endswith("|")
        text = f"{'|h' * cells}|\n{'|-' * cells}|\n{text}"
    with suppress(InputError):
        return pages.notes_of(text, path)
    return ()


def _quotes(item: str, note: str) -> bool:
    """As the wiki and the list of conflicts do, with a link to its source."""
    quoted = f" {pages.escaped(note)} (["
    return item.startswith(f"-{quoted}") or f")) OR:{quoted}" in item


def _count(lines: Sequence[str], note: str, time: datetime, path: Path) -> int:
    return sum(one.text == note and one.time in (None, time) for one in _read("\n".join(lines), path))


def _rewritten(item: str, held: list[str], note: str, by: str) -> list[str]:
    """Links and emphasis are kept if the words that differ can be found among them."""
    if not (wanted := [text for text in (by if text == note else text for text in held) if text]):
        return []
    old, new, patched = note.split(), by.split(), item
    for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            keep = old[a - 1 : a] if a == b else []  # new words follow the one before them
            found = pages.escaped(" ".join(keep or old[a:b]))
            patched = patched.replace(found, pages.escaped(" ".join([*keep, *new[c:d]])), 1) if found else patched
    if [one.text for one in _read(patched.lstrip())] == wanted:
        return patched.split("\n")
    lead = _LEAD.match(item)
    return [(lead[0] if lead else "") + pages.escaped(" ".join(wanted))]

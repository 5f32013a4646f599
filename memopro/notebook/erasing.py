"""Finds a note's words in a page, as a whole statement, and takes them out."""

import re

from memopro.memory.words import words

# Before it come only marks and a date, or the end of a sentence. After it, the line or the sentence ends.
_BEFORE = r"(?P<before>^(?:[^\w\n]|\[[xX]\]|\d)*?|(?<=[.!?:]) +)"
_AFTER = r"(?:[^\w\n]*?(?=\r?$| *<!--| \(?\[)|[.!?]+(?= ))"
_SHELL = re.compile(r"[^\w\n]*(?:\[[xX]\])?[\W\d]*?(?: *<!--.*-->| \(?\[.*\]\(.*\)\)?)*\s*")


def replaced(page: str, note: str, by: str = "") -> str:
    """With nothing in its place, a line that held nothing else goes too."""
    if not (own := words(note)) or own[0] not in page.casefold():
        return page
    body = r"[^\w\n]*?" + r"(?:[\W_]|\]\([^)\s]*\))+".join(map(re.escape, own)) + r"(?:\]\([^)\s]*\))?"
    marked = re.sub(_BEFORE + body + _AFTER, lambda m: f"{_kept(m[0])}\0", page, flags=re.IGNORECASE | re.MULTILINE)
    lines = [
        line for line in marked.split("\n") if by or "\0" not in line or not _SHELL.fullmatch(line.replace("\0", ""))
    ]
    return "\n".join(lines).replace("\0", by)


def erased(data: bytes, notes: list[str]) -> bytes:
    text = data.decode("utf-8", "surrogateescape")
    if "\0" in text:
        return data
    for note in notes:
        text = replaced(text, note)
    return text.encode("utf-8", "surrogateescape")


def _kept(found: str) -> str:
    """Its bullet, box and date."""
    lead = re.match(r"\s*(?:[-*+] |\d{1,3}[.)] )?(?:\[[ xX]\] )?(?:\d{4}-\d\d-\d\d[ :-]+)?", found)
    return lead[0] if lead else ""

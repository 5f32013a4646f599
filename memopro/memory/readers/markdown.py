"""Markdown diaries and checklists. Paragraphs, items and table rows are notes; headings date them."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memopro.memory.entry import Note
from memopro.memory.readers import limits
from memopro.memory.readers.diary import BULLET, Diary, date_line, leading, starts_a_note
from memopro.memory.readers.document import Document
from memopro.memory.readers.faults import Fault
from memopro.memory.readers.markup import html_text, inline_text
from memopro.memory.readers.stamps import CLOCK_ONLY, STAMP
from memopro.memory.readers.text import clean

# As a reference, "[Tom]: hello" would vanish. The parser drops what lies past maxNesting, so ours comes first.
PARSER = MarkdownIt("commonmark", {"maxNesting": limits.MAX_NESTING + 8}).enable("table").disable("reference")
FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n((?:[^\W\d][\w -]*[:=].*\n|[ \t#-](?!--).*\n|\n)*+)\1 *(?:\n|$)")
TELLTALE = re.compile(r"^(?:#{1,6} |```|\|.*\| *$)|\]\(http|\*\*\w", re.MULTILINE)
TITLE_WORDS = 4  # a heading with more than this beside its date says something of its own


class Block(NamedTuple):
    line: int
    text: str
    level: int = 0  # of a heading


def looks_like_markdown(sample: str) -> bool:
    return bool(_front_matter(sample) or TELLTALE.search(sample))


def read_markdown(document: Document) -> Iterator[Note]:
    if len(document.text) > limits.MAX_MARKDOWN_CHARS:
        size = limits.MAX_MARKDOWN_CHARS // 2**20
        raise Fault(None, f"it is over {size} MB of Markdown. Split it into smaller files.")
    diary = Diary(document)
    body = _take_front_matter(document, diary)
    sections: list[tuple[int, datetime | None]] = []  # each dated heading's level, and the date before it
    for block in _blocks(body, 1):
        if block.level:
            yield from _heading(block, diary, sections)
        else:
            for line, text in _split_paragraph(block):
                yield from diary.notes(text, line)


def _front_matter(text: str) -> re.Match[str] | None:
    matter = FRONT_MATTER.match(text)
    return matter if matter and re.search(r"^\w[\w -]*[:=]", matter[2], re.MULTILINE) else None


def _take_front_matter(document: Document, diary: Diary) -> str:
    """The text with its front matter blanked, which keeps the line numbers."""
    if not (matter := _front_matter(document.text)):
        return document.text
    for key in ("date", "created(?:[ _]?at)?"):
        if found := re.search(rf"^{key} *[:=] *[\"']?([^\"'#\s][^\"'#\n]*)", matter[0], re.MULTILINE | re.IGNORECASE):
            diary.moment = document.calendar.read(found[1].strip("[] "), matter[0].count("\n", 0, found.start()) + 1)
            break
    return "\n" * matter[0].count("\n") + document.text[matter.end() :]


def _heading(block: Block, diary: Diary, sections: list[tuple[int, datetime | None]]) -> Iterator[Note]:
    """A heading's date lasts until the next heading of its level or above."""
    while sections and sections[-1][0] >= block.level:
        diary.moment = sections.pop()[1]
    title = clean(block.text)
    if moment := diary.date_in(title, block.line):
        sections.append((block.level, diary.moment))
        diary.moment = moment
        if (found := leading(STAMP, title)) and len(found[1].split()) > TITLE_WORDS:
            yield from diary.notes(found[1], block.line)
    elif diary.moment and CLOCK_ONLY.fullmatch(title):
        yield from diary.notes(title, block.line)


def _split_paragraph(block: Block) -> Iterator[tuple[int, str]]:
    """Markdown runs lines together, but a date, a time or a box starts a new note."""
    start, lines = block.line, list[str]()
    for number, line in enumerate(map(clean, block.text.split("\n")), block.line):
        if lines and (starts_a_note(line) or date_line(lines[0])):
            yield start, " ".join(lines)
            start, lines = number, []
        lines.append(line)
    yield start, " ".join(lines)


def _blocks(text: str, first_line: int) -> Iterator[Block]:
    tokens = PARSER.parse(text.replace("\x00", "").rstrip() + "\n")
    cells: list[str] = []
    line = first_line
    for at, token in enumerate(tokens):
        line = first_line + token.map[0] if token.map else line
        _check(token, line)
        if token.type == "inline" and tokens[at - 1].type == "td_open":
            cells.append(inline_text(token))
        elif token.type == "inline" and tokens[at - 1].type != "th_open":
            words = inline_text(token)
            yield Block(line, words, _heading_level(tokens[at - 1], words))
        elif token.type == "tr_close":
            yield Block(line, " - ".join(filter(None, cells)))
            cells = []
        elif token.type == "html_block":
            yield Block(line, html_text(token.content))
        elif token.type == "code_block" and BULLET.match(token.content.lstrip()):  # a list indented too far
            yield from _blocks(re.sub(r"(?m)^[ \t]+", "", token.content), line)


def _heading_level(opener: Token, text: str) -> int:
    # A sentence with "---" right under it was meant as a note and a rule.
    is_sentence = opener.markup == "-" and ("\n" in text or text.endswith(".") or len(text.split()) > TITLE_WORDS)
    return int(opener.tag[1]) if opener.type == "heading_open" and not is_sentence else 0


def _check(token: Token, line: int) -> None:
    """Refuse what would hide the notes below it."""
    if token.level > limits.MAX_NESTING:
        raise Fault(line, "lists or quotes are nested too deep. Flatten them.")
    if token.type == "fence" and token.map and token.content.count("\n") == token.map[1] - token.map[0] - 1 > 0:
        raise Fault(line, f"this code block is never closed. End it with {token.markup[:10]}.")
    if token.type == "html_block" and token.content.rfind("<!--") > token.content.rfind("-->"):
        raise Fault(line, "this comment is never closed. End it with -->.")

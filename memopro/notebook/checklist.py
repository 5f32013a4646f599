"""The loops as a page of boxes. Each line says how it was written, so a stale editor's copy is understood too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from memopro.memory.loops import Loop
from memopro.memory.readers.diary import split_box
from memopro.notebook.pages import comment, commented, escaped, short, unescaped

_CLOSED_SHOWN = 20
_HELP = "Tick a box, or delete its line, and the reminder stops. Change the words to correct the note, or add a line."
_OWN_LINES = {"# Open loops", "## Closed", f"<!-- {_HELP} -->", ""}
_TAG = re.compile(r"\s*<!-- ([0-9a-f]{8}) (open|closed) -->")


@dataclass
class Edits:
    """Loops are known by `name_of`."""

    is_open: dict[str, bool] = field(default_factory=dict)
    reworded: dict[str, str] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)


def name_of(loop: Loop) -> str:
    return short(" ".join(loop.text.split()))


def render(loops: Sequence[Loop]) -> str:
    still_open = [loop for loop in reversed(loops) if loop.is_open]
    closed = [loop for loop in reversed(loops) if not loop.is_open][:_CLOSED_SHOWN]
    parts = ["# Open loops", f"<!-- {_HELP} -->", _boxes(still_open), "## Closed" * bool(closed), _boxes(closed)]
    return "\n\n".join(filter(None, [*parts, comment("checklist", list(map(name_of, still_open)))])) + "\n"


def read(text: str) -> Edits:
    edits, seen, listed = Edits(), set(), dict.fromkeys(commented("checklist", text))
    for line in text.split("\n"):
        if tag := _TAG.search(line):
            box, words = split_box(" ".join(line.replace(tag[0], " ").split()))
            seen.add(name := tag[1])
            if box and (box == "open") != (tag[2] == "open"):
                edits.is_open[name] = box == "open"
            if (words := unescaped(words)) and short(words) != name:
                edits.reworded[name] = words
        elif (name := short(unescaped(split_box(line.strip())[1]))) in listed:
            seen.add(name)  # an editor has dropped the tag
            if split_box(line.strip())[0] == "ticked":
                edits.is_open[name] = False
        elif (own := re.sub(r"<!-- memopro checklist .*?-->", "", line)).strip() not in _OWN_LINES:
            edits.added.append(own.rstrip())
    edits.is_open |= {name: False for name in listed if name not in seen}
    return edits


def _boxes(loops: Sequence[Loop]) -> str:
    marks = {True: (" ", "open"), False: ("x", "closed")}
    return "\n".join(
        f"- [{marks[loop.is_open][0]}] {escaped(loop.text)} <!-- {name_of(loop)} {marks[loop.is_open][1]} -->"
        for loop in loops
    )

"""The names that people give to a note's fields, as JSON keys and as column headers."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from memopro.memory.entry import Box
from memopro.memory.readers.text import clean

# Within a field, the better name comes first.
SYNONYMS = {
    "text": "text task todo item note entry content message body memo memory reminder description detail comment "
    "notetext taskname",
    "id": "cid id noteid entryid uid uuid",
    "time": "time timestamp datetime createdat created createdtime ts when",
    "date": "date createdon createddate datecreated entrydate creationdate dateadded day",
    "speaker": "speaker author who sender person",
    "box": "box",
    "overheard": "overheard",
    "heading": "heading",
    "done": "done completed complete checked ticked finished isdone",
    "status": "status state",
    "days_before": "tdaysbefore",
    "day": "day",
    "second": "t",
    "clock": "clock",
}
NAMES = {field: names.split() for field, names in SYNONYMS.items()}
NAMES["text"] += [name + "s" for name in NAMES["text"]]
TICKED = "ticked|done|completed?|finished|closed|checked|cancell?ed|resolved|yes|y|true|1|x|✓|✔|☑|✅"
OPEN = "open|to ?do|pending|new|active|waiting|blocked|doing|started|in ?progress|not ?(?:done|started)|needs ?action"
UNTICKED = "incomplete|unchecked|no|n|false|0|☐|-|"

Columns = dict[str, tuple[int, ...]]


def plain_name(name: str) -> str:
    """The same for "Created At", "created_at" and "createdAt (UTC)"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", clean(name)).casefold()


@lru_cache(maxsize=256)  # the lines of a file mostly share their keys
def find_columns(names: Sequence[str]) -> Columns:
    """Where each field is among these names."""
    plain = [plain_name(name) for name in names]
    columns = {
        field: tuple(at for synonym in synonyms for at, name in enumerate(plain) if name == synonym)
        for field, synonyms in NAMES.items()
    }
    if "text" in plain:  # our own format, in which other keys are ignored
        columns["text"] = tuple(at for at, name in enumerate(plain) if name == "text")
    return {field: found for field, found in columns.items() if found}


def box_of(word: str) -> Box | None:
    word = re.sub(r"(?<=\w)[-_]", " ", unicodedata.normalize("NFKC", word).casefold()).strip("[].! \ufe0f")
    if re.fullmatch(TICKED, word):
        return "ticked"
    return "open" if re.fullmatch(f"{OPEN}|{UNTICKED}", word) else None

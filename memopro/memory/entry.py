"""A line of someone's life, before and after it is stored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

Box = Literal["open", "ticked"]
CAMERA, CHANGE = OBSERVERS = ("camera", "change")
"""The speakers of a caption, and of a change in a connected file or page."""


@dataclass(frozen=True)
class Note:
    """One line as its file gives it. Times are local wall-clock times, without a zone.

    A file dates a line by `time`, by `days_before` (counted back from the moment of reading, with `second` as the
    time of day), or not at all. `box` is set for an item of a checklist or to-do list.
    `overheard` is set for what someone other than the wearer said aloud.
    """

    text: str
    id: str | None = None
    time: datetime | None = None
    days_before: float | None = None
    second: float | None = None
    speaker: str | None = None
    box: Box | None = None
    overheard: bool = False


@dataclass(frozen=True)
class Source:
    """The notes of one input. `origin` is a file's absolute path, or None for typed text and standard input."""

    origin: str | None
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Entry:
    """A stored note. Users see `id`; `key` joins the tables."""

    key: int
    id: str
    text: str
    time: datetime
    speaker: str | None = None
    box: Box | None = None
    origin: str | None = None
    rank: int = 0
    overheard: bool = False

    @property
    def order(self) -> tuple[datetime, int]:
        """Entries of the same moment, such as the lines of one diary day, follow the order of their file."""
        return self.time, self.rank

    @property
    def is_observed(self) -> bool:
        """A caption, a stranger's page or another's speech can be searched, but opens and settles no matter."""
        return self.overheard or self.speaker in OBSERVERS

    @property
    def line(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text

    def brief(self) -> dict[str, Any]:
        """As every command and route shows it."""
        said = {"id": self.id, "text": self.text, "time": self.time.isoformat()}
        return said | {"speaker": self.speaker, "file": self.origin}

    def to_json(self) -> dict[str, Any]:
        """A line of an export, which `remember` reads back."""
        fields = self.brief() | {"box": self.box, "overheard": self.overheard}
        return {key: value for key, value in fields.items() if value} | {"format": "memopro.entry", "version": 1}

"""A matter that has been raised with the wearer, and what they made of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memopro.memory.entry import Entry
from memopro.models.journal import digest

State = Literal["waiting", "accepted", "rejected", "done", "snoozed"]
Origin = Literal["sight", "deadline", "change"]


@dataclass(frozen=True)
class Proposal:
    """schema.sql explains the fields."""

    id: int
    text: str
    object: str
    origin: Origin
    state: State
    raised: float
    times: int
    edited: bool
    until: float | None
    newest: int
    outcome: str | None


def mark(entry: Entry) -> str:
    return digest([entry.id, entry.text])


def local(time: float) -> datetime:
    return datetime.fromtimestamp(time).replace(microsecond=0)

"""Drafts that come from the memory itself: a loop that is falling due, and a snooze that has run out."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from memopro.memory.deadlines import deadline
from memopro.memory.extraction import STANDING
from memopro.memory.loops import Loop
from memopro.memory.memory import Memory
from memopro.proposals.drafts import Evidence, Reminder
from memopro.proposals.proposal import Origin, local
from memopro.proposals.record import Record
from memopro.proposals.wording import Writer

_DAYS_AHEAD, _DAYS_BEHIND = 1, 7  # an old diary is full of deadlines that no longer matter
OPENINGS = _OVERDUE, _TODAY, _TOMORROW, _OPEN = ("Overdue:", "Due today:", "Due tomorrow:", "Still open:")


def drafts(memory: Memory, record: Record, to_file: bool = False) -> Iterator[tuple[Reminder, Origin]]:
    """A deadline is raised once. After that, the matter waits to be seen like any other.

    `to_file`: only those that the inbox does not show yet.
    """
    now, known = record.clock(), record.cited()
    today = local(now).date()
    writer = Writer(memory, lambda: today)
    for loop in (loop for loop in memory.loops() if loop.is_open):
        proposal, due = known.of(loop.entries), due_date(loop)
        evidence = Evidence(loop.text, loop.entries, loop.topic, loop.topic)
        if proposal and proposal.state == "snoozed" and (proposal.until or 0) <= now:
            cited = memory.find([entry_id for _, entry_id, _ in record.sources(proposal)])
            evidence = replace(evidence, entries=tuple(dict.fromkeys([*loop.entries, *cited])))
            # Its own words may be out of date by now. If they are the owner's, the checks put them back.
            yield Reminder(0, worded(loop, writer, today), (), evidence), proposal.origin
        elif due and -_DAYS_BEHIND <= (due - today).days <= _DAYS_AHEAD:
            text = worded(loop, writer, today)
            is_told = proposal and proposal.times and (due - local(proposal.raised).date()).days <= _DAYS_AHEAD
            is_filed = proposal and proposal.state == "waiting" and (proposal.edited or proposal.text == text)
            if not (is_told or (to_file and is_filed)):
                yield Reminder(0, text, (), evidence), "deadline"


def worded(loop: Loop, writer: Writer, today: date) -> str:
    days = (due - today).days if (due := due_date(loop)) else _DAYS_AHEAD + 1
    when = _OVERDUE if days < 0 else {0: _TODAY, 1: _TOMORROW}.get(days, _OPEN)
    return f"{when} {writer.item(loop.entries[0], loop.topic)}"


def due_date(loop: Loop) -> date | None:
    """The latest word on it counts."""
    if loop.kind in STANDING:
        return None
    return next(filter(None, (deadline(entry.text, entry.time.date()) for entry in reversed(loop.entries))), None)

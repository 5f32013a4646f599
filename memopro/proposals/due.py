"""Drafts that come from the memory itself: a loop that is falling due, and a snooze that has run out."""

from collections.abc import Iterator
from datetime import date, timedelta

from memopro.memory.deadlines import deadline
from memopro.memory.loops import Loop
from memopro.memory.memory import Memory
from memopro.proposals.drafts import Evidence, Reminder
from memopro.proposals.history import quoted
from memopro.proposals.proposal import Origin, local, mark
from memopro.proposals.record import Record

_AHEAD, _BEHIND = timedelta(1), timedelta(7)  # an old diary is full of deadlines that no longer matter
_STANDING = ("rule", "lesson")


def drafts(memory: Memory, record: Record) -> Iterator[tuple[Reminder, Origin]]:
    """A deadline is raised once. After that, the matter waits to be seen like any other."""
    now, known = record.clock(), record.by_mark()
    today = local(now).date()
    for loop in (loop for loop in memory.loops() if loop.is_open):
        proposal = next((known[one] for one in map(mark, loop.entries) if one in known), None)
        evidence = Evidence(loop.text, loop.entries, loop.topic, loop.topic)
        if proposal and proposal.state == "snoozed" and (proposal.until or 0) <= now:
            # The checks put back the owner's own wording, which need not pass for the note's.
            yield Reminder(0, loop.text if proposal.edited else proposal.text, (), evidence), proposal.origin
        elif (due := due_date(loop)) and due - _AHEAD <= today <= due + _BEHIND:
            when = {1: "Due tomorrow", 0: "Due today"}.get((due - today).days, "Overdue")
            if not (proposal and local(proposal.raised).date() >= due - _AHEAD):
                yield Reminder(0, f"{when}: {quoted(loop.text.split())}", (), evidence), "deadline"


def due_date(loop: Loop) -> date | None:
    """The latest word on it counts."""
    if loop.kind in _STANDING:
        return None
    return next(filter(None, (deadline(entry.text, entry.time.date()) for entry in reversed(loop.entries))), None)

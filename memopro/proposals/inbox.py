"""What has been raised, and the owner's say in it."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from memopro.config.sections import ProposalSettings
from memopro.errors import InputError, ModelError
from memopro.memory.entry import Entry
from memopro.memory.memory import Memory
from memopro.memory.phrases import entity_name
from memopro.memory.readers.text import clean
from memopro.proposals import due
from memopro.proposals.checks import Checks
from memopro.proposals.drafts import Refusal, Reminder
from memopro.proposals.following import follow
from memopro.proposals.proposal import Origin, Proposal, local
from memopro.proposals.record import Record

MAX_TEXT, MAX_SNOOZE_HOURS = 1000, 24 * 366
_UNDER_WAY_S = 7 * 86400
_HOURS = {"m": 1 / 60, "h": 1, "d": 24, "w": 168}


class Outcome(NamedTuple):
    text: str
    acted: bool
    """A tool did something outside the memory."""


Runner = Callable[[Proposal, list[Entry]], Outcome]


class Inbox:
    def __init__(self, settings: ProposalSettings, memory: Memory, record: Record) -> None:
        self._settings, self._memory, self.record = settings, memory, record

    def raise_due(self, asked: bool) -> list[Reminder]:
        """Whatever the memory has to raise by itself, which is usually nothing. `asked`: the wearer is looking."""
        drafts = [] if asked else list(due.drafts(self._memory, self.record))
        checks = Checks(self._settings, self._memory, self.record)
        # Hundreds may be due, and weighing one is slow, so those that the rate would hold back are passed over.
        timely = (draft for draft in drafts if not checks.pace(draft[1] == "deadline", self._since_last()))
        said = [outcome for draft in timely if isinstance(outcome := self.propose(*draft, asked=False), Reminder)]
        # What may not be spoken now is listed all the same. A snooze that has run out waits to be spoken.
        waiting = [one for one in due.drafts(self._memory, self.record, True) if asked or one[1] == "deadline"]
        with self.record.writing() if waiting else nullcontext():
            filed = [self.propose(*draft, asked=True) for draft in waiting]
        return [outcome for outcome in filed if isinstance(outcome, Reminder)] if asked else said

    def propose(self, draft: Reminder, origin: Origin, asked: bool) -> Reminder | Refusal:
        """For a draft that no watch made. Its gap is counted from any reminder at all."""
        since = None if asked else self._since_last()
        return Checks(self._settings, self._memory, self.record).propose(draft, origin, since)

    def proposals(self, everything: bool = False) -> list[Proposal]:
        """One whose loop was closed some other way, by a note or a tick, is done. So is one whose lines are gone."""
        loops = sorted(
            self._memory.loops(), key=lambda loop: loop.is_open
        )  # a note is open while any of its matters is
        is_open = {name: loop.is_open for loop in loops for entry in loop.entries for name in (entry.id, entry.name)}
        for proposal in self.record.proposals():
            if proposal.state in ("waiting", "snoozed", "accepted"):
                states = [is_open.get(entry.name) for entry in self.sources(proposal) if not entry.is_observed]
                if not states or (False in states and True not in states):
                    self.record.change(proposal, state="done", until=None)
        follow(self._memory, self.record, self.record.proposals())
        return [proposal for proposal in self.record.proposals() if everything or proposal.state == "waiting"]

    def sources(self, proposal: Proposal) -> list[Entry]:
        """As they stand now. One that its file no longer holds is left out."""
        return self._memory.find([entry_id for _, entry_id, _ in self.record.sources(proposal)])

    def describe(self, proposal: Proposal) -> dict[str, Any]:
        sources = [entry.brief() for entry in self.sources(proposal)]
        plain = {key: getattr(proposal, key) for key in ("id", "text", "object", "origin", "state", "times", "outcome")}
        until = local(proposal.until).isoformat() if proposal.until else None
        return plain | {"time": local(proposal.raised).isoformat(), "until": until, "entries": sources}

    def refusals(self) -> list[dict[str, Any]]:
        return [row | {"time": local(row["time"]).isoformat()} for row in self.record.refusals()]

    def run(self, number: int, runner: Runner) -> Proposal:
        """It rests only if a tool has acted on it."""
        proposal = self._current(number)
        try:
            outcome = runner(proposal, self.sources(proposal))
        except ModelError as error:
            self._change(number, outcome=f"It could not be run. {error}")
            raise
        if not outcome.acted:
            return self._change(number, outcome=outcome.text)
        until, newest = self.record.clock() + _UNDER_WAY_S, self._memory.newest_key()
        return self._change(number, state="accepted", until=until, newest=newest, outcome=outcome.text)

    def edit(self, number: int, text: str) -> Proposal:
        if not 0 < len(text := clean(text)) <= MAX_TEXT:
            raise InputError(f"A proposal's text must have 1 to {MAX_TEXT:,} characters.")
        return self._change(number, text=text, edited=True)

    def reject(self, number: int) -> Proposal:
        return self._change(number, state="rejected", until=None, newest=self._memory.newest_key())

    def done(self, number: int) -> Proposal:
        sources = self.sources(self.record.proposal(number))
        ids = [entry.name for entry in self._in_loops(self.record.proposal(number)) or sources[:1]]
        if not ids:
            raise InputError(f"The note behind proposal {number} has been rewritten. Close it with `memopro loops`.")
        self._memory.decide(ids, False, local(self.record.clock()))
        return self._change(number, state="done", until=None)

    def snooze(self, number: int, hours: float) -> Proposal:
        if not 0 < hours <= MAX_SNOOZE_HOURS:
            raise InputError("A snooze must last more than no time, and at most a year.")
        return self._change(number, state="snoozed", until=self.record.clock() + hours * 3600)

    def restore(self, number: int) -> Proposal:
        """Undoes any of the others but Edit."""
        if (proposal := self.record.proposal(number)).state == "done":
            self._memory.decide([entry.name for entry in self._in_loops(proposal)], True, local(self.record.clock()))
        return self._change(number, state="waiting", until=None)

    def take_back(self, entries: Sequence[Entry]) -> bool:
        """Its last reminder was for the wrong thing, so it counts as never said. The owner's answers to it stand."""
        with self.record.writing():
            proposal = self.record.cited(entries).of(entries)
            if not (proposal and proposal.times and proposal.origin == "sight" and proposal.state == "waiting"):
                return False
            self.record.change(proposal, times=0)
        return True

    def mute(self, name: str, muted: bool = True) -> list[str]:
        if not (thing := entity_name(clean(name)[:100])):
            raise InputError(f"{name[:40]!r} names no object. Give one, such as kettle.")
        if not muted and thing not in self.record.muted():
            raise InputError(f"The {thing} is not muted. These are: {', '.join(self.record.muted()) or 'none'}.")
        self.record.mute(thing, muted)
        return self.record.muted()

    def _since_last(self) -> float:
        return min((abs(self.record.clock() - when) for when, _ in self.record.raisings()), default=math.inf)

    def _in_loops(self, proposal: Proposal) -> list[Entry]:
        in_loops = {entry.key for loop in self._memory.loops() for entry in loop.entries}
        return [entry for entry in self.sources(proposal) if entry.key in in_loops]

    def _change(self, number: int, **fields: Any) -> Proposal:
        with self.record.writing():
            self.record.change(self.record.proposal(number), **fields)
        return self._current(number)

    def _current(self, number: int) -> Proposal:
        follow(self._memory, self.record, [self.record.proposal(number)])
        return self.record.proposal(number)


def hours_of(length: str) -> float:
    if not (
        found := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?(m|min|minute|h|hour|d|day|w|week)s?", length.strip().lower())
    ):
        raise InputError(f"{length[:40]!r} is not a length of time. Write it as 30m, 3h, 2d or 1w.")
    return float(found[1]) * _HOURS[found[2][0]]

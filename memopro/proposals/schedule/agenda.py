"""A day's agenda: appointments, what is due and overdue, and then errands by place. It runs no model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any

from memopro.errors import InputError
from memopro.memory.ledger.current_state import is_done, turns_of
from memopro.memory.ledger.loops import Loop
from memopro.memory.ledger.places import preposition
from memopro.memory.memory import Memory
from memopro.proposals.checks.writer import Writer
from memopro.proposals.proposal import Proposal, local
from memopro.proposals.record import Record
from memopro.proposals.schedule.due import has_a_later_time, turn_in_words
from memopro.times.display import day_in_words
from memopro.times.turns import Turn, turns_near

_READ_OUT = 5  # of each list


@dataclass(frozen=True)
class Item:
    loop: Loop
    text: str
    when: str = ""
    time: datetime | None = None
    done: bool = False

    def to_json(self) -> dict[str, Any]:
        said = {"loop": self.loop.id, "text": self.text, "when": self.when, "time": self.time and self.time.isoformat()}
        sources = [entry.id for entry in self.loop.entries]
        return said | {"routine": self.loop.is_routine, "done": self.done, "sources": sources}


@dataclass
class Agenda:
    day: date
    today: date
    appointments: list[Item] = field(default_factory=list)
    due: list[Item] = field(default_factory=list)
    overdue: list[Item] = field(default_factory=list)
    """The latest first."""
    errands: dict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))
    others: int = 0
    """Open matters with no time and no place, which only the sight of their thing raises."""

    @property
    def items(self) -> list[Item]:
        return [item for _, items in self._lists() for item in items]

    def to_json(self) -> dict[str, Any]:
        timed = {name: list(map(Item.to_json, getattr(self, name))) for name in ("appointments", "due", "overdue")}
        errands = [{"place": at, "items": list(map(Item.to_json, items))} for at, items in self.errands.items()]
        return {"day": str(self.day), **timed, "errands": errands, "others": self.others}

    def lines(self) -> list[str]:
        lines = [f"{self.day:%A} {self.day.day} {self.day:%B}"]
        for name, items in self._lists():
            width = max(len(item.when) for item in items)
            lines += ["", name]
            for item in items:
                said = [item.when.ljust(width), item.text + " (done)" * item.done, f"[{item.loop.id}]"]
                lines.append("  " + "  ".join(filter(None, said)))
        return [*lines, *(["", closing] if (closing := self._closing(len(lines) > 1)) else [])]

    def spoken(self) -> str:
        """What is done already is left out."""
        sentences = []
        for name, items in self._lists():
            said = [_aloud(item) for item in items if not item.done]
            more = [f"and {len(said) - _READ_OUT} more"] * (len(said) > _READ_OUT)
            sentences += [f"{name}: {'; '.join(said[:_READ_OUT] + more)}."] * bool(said)
        return "\n".join(filter(None, [*sentences, self._closing(bool(sentences))]))

    def _lists(self) -> Iterator[tuple[str, list[Item]]]:
        timed = {"Appointments": self.appointments, "Due": self.due, "Overdue": self.overdue}
        yield from ((name, items) for name, items in timed.items() if items)
        yield from ((f"{preposition(place).title()} the {place}", items) for place, items in self.errands.items())

    def _closing(self, has_items: bool) -> str:
        others = "One other matter is open." if self.others == 1 else f"{self.others} other matters are open."
        nothing = f"Nothing is due {day_in_words(self.day, self.today)}."
        return " ".join([nothing] * (not has_items) + [others] * bool(self.others))


def agenda(memory: Memory, record: Record | None = None, day: date | None = None) -> Agenda:
    """With a `record`, what was rejected is left out, and what is snoozed past the day. Only today has errands."""
    now = memory.clock()
    made, known = Agenda(day or local(now).date(), local(now).date()), record.cited() if record else None
    writer = Writer(memory, lambda: made.today)
    for loop in memory.loops():
        proposal = known.of(loop.entries) if known else None
        if (loop.is_open or loop.lapsed) and not (proposal and _is_put_away(loop, proposal, made.day)):
            _add(made, loop, writer, now, proposal)
    for items in (made.appointments, made.due):
        items.sort(key=lambda item: (not item.when, item.time))
    made.overdue.sort(key=lambda item: item.time or datetime.min, reverse=True)
    made.errands = dict(sorted(made.errands.items(), key=lambda one: -len(one[1])))
    return made


def day_named(words: str) -> date:
    from memopro.times.parser import read_phrase

    if not (when := read_phrase(words, datetime.combine(date.today(), time()))):
        raise InputError(f"{words[:40]!r} is no day that is still to come. Write it as tomorrow, Friday or 2027-06-03.")
    return when.day


def _is_put_away(loop: Loop, proposal: Proposal, day: date) -> bool:
    is_resting = proposal.state == "snoozed" and local(proposal.until or 0).date() > day
    return (is_resting or proposal.state == "rejected") and not has_a_later_time(loop, proposal)


def _add(made: Agenda, loop: Loop, writer: Writer, now: float, proposal: Proposal | None) -> None:
    is_today, is_event = made.day == made.today, bool(loop.when and loop.when.sense == "event")
    near = turns_near(loop.when, loop.timed_at, made.day) if loop.when else []
    own = [
        turn for turn in near if turn.local.date() == made.day and not (loop.is_routine and turn.ends < loop.timed_at)
    ]
    current = turns_of(loop, now)[0]
    wakes = local(proposal.until) if proposal and proposal.state == "snoozed" and proposal.until else None
    if wakes and wakes.date() == made.day and not (loop.is_routine or is_event):
        made.due.append(Item(loop, writer.matter(loop), f"{wakes:%H:%M}", wakes))
    elif own:
        # A routine's last doing settles the turn that it fell in. Of those before, nothing is known.
        done = max((turn.key for turn in near if is_done(loop, turn)), default="")
        shown = [turn for turn in own if turn.key >= done]
        items = [Item(loop, writer.matter(loop), _hour(loop, turn), turn.local, turn.key == done) for turn in shown]
        (made.appointments if is_event else made.due).extend(items)
    elif not (is_today and loop.is_open) or loop.kind == "appointment":
        return
    elif current and current.ends <= now and not (is_event or is_done(loop, current) or current.ends < _since(loop)):
        since = f"since {turn_in_words(current, made.today, '')}"
        made.overdue.append(Item(loop, writer.matter(loop), since, current.local))
    elif loop.places and not loop.waits:
        due = f"by {turn_in_words(current, made.today, '')}" if current and not is_event else ""
        made.errands[loop.places[0]].append(Item(loop, writer.matter(loop), due, current.local if current else None))
    else:
        made.others += not loop.when and loop.kind not in ("rule", "lesson")


def _since(loop: Loop) -> float:
    """A routine's turns from before it was noted were never owed."""
    return loop.timed_at if loop.is_routine else 0


def _hour(loop: Loop, turn: Turn) -> str:
    return f"{'by ' * bool(loop.when and loop.when.sense == 'by')}{turn.local:%H:%M}" if turn.has_clock else ""


def _aloud(item: Item) -> str:
    when = f"at {item.when}" if item.when[:1].isdigit() else item.when
    return ", ".join(filter(None, [item.text.rstrip(".!"), when]))

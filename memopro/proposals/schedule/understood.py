"""What was made of a note, in a sentence: what will raise it, or plainly that nothing will."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memopro.memory.entry import Entry, Source
from memopro.memory.ledger.current_state import is_done, turns_of
from memopro.memory.ledger.loops import Loop
from memopro.memory.ledger.places import preposition
from memopro.memory.memory import Memory
from memopro.proposals.proposal import local
from memopro.proposals.schedule.due import turn_in_words
from memopro.times.display import listed, moment_in_words, rule_in_words
from memopro.times.turns import Turn

_MOST_NOTES = 50  # of a pasted list


@dataclass(frozen=True)
class Understood:
    entry: Entry
    loop: Loop | None
    text: str
    next: datetime | None = None
    """When the clock will raise it."""

    @property
    def matter(self) -> str:
        return self.loop.words or self.loop.text if self.loop else self.entry.text

    def to_json(self) -> dict[str, Any]:
        said = {"entry": self.entry.id, "loop": self.loop and self.loop.id, "matter": self.matter, "text": self.text}
        raised_by = {name: list(getattr(self.loop, name, ())) for name in ("cues", "places")}
        return said | {"next": self.next and self.next.isoformat()} | raised_by


def understood(memory: Memory, entries: Sequence[Entry]) -> list[Understood]:
    """One for each matter that an entry holds or settles, or one for an entry that has none."""
    moment, found = memory.clock(), []
    for entry in entries:
        loops = [loop for loop in memory.loops() if loop.holds(entry) or loop.closed_by == entry or _does(entry, loop)]
        found += [Understood(entry, loop, *in_words(loop, moment, _does(entry, loop))) for loop in loops]
        found += [Understood(entry, None, "It is kept, to be searched. Nothing will raise it.")] * (not loops)
    return found


def understood_in(memory: Memory, typed: Sequence[Source]) -> list[Understood]:
    """For notes that have just been remembered."""
    notes = [note for source in typed for note in source.notes][:_MOST_NOTES]
    twins = (memory.find(memory.ids_with(note.text)) for note in notes)
    return understood(memory, [max(found, key=lambda entry: entry.key) for found in twins if found])


def in_words(loop: Loop, now: float, is_just_done: bool = False) -> tuple[str, datetime | None]:
    """What will raise a loop, and when the clock will."""
    if not loop.is_open:
        return "Its time has passed, so nothing will raise it." if loop.lapsed else "That is closed.", None
    turn, coming = turns_of(loop, now)
    if loop.is_routine and not (turn and turn.alarm > now and not is_done(loop, turn)):
        turn = coming
    if is_just_done:
        return f"Done for now.{f' The next is {turn_in_words(turn, local(now).date())}.' if turn else ''}", _alarm(turn)
    if turn and turn.alarm > now:
        return _by_the_clock(loop, turn, now), _alarm(turn)
    sight = _by_sight(loop)
    if turn and loop.when:
        state = "is for" if loop.when.sense == "event" else "has been due since" if now > turn.ends else "is due"
        said = f"It {state} {turn_in_words(turn, local(now).date(), 'on ' * (state == 'is due'))}."
        return said + f" I'll tell you {sight}." * bool(sight), None
    return (
        f"I'll tell you {sight}." if sight else "It is on your list, but no time, thing or place will raise it.",
        None,
    )


def _does(entry: Entry, loop: Loop) -> bool:
    return loop.done_by is not None and loop.done_by.key == entry.key


def _alarm(turn: Turn | None) -> datetime | None:
    return local(turn.alarm) if turn else None


def _by_the_clock(loop: Loop, turn: Turn, now: float) -> str:
    assert loop.when
    today, sight = local(now).date(), _by_sight(loop)
    alarm = moment_in_words(local(turn.alarm), today)
    said = f"I'll tell you {rule_in_words(loop.when)}, next {alarm}" if loop.is_routine else f"I'll tell you {alarm}"
    is_held = loop.when.sense == "at" and turn.has_clock and not loop.when.is_rough
    if sight and (loop.is_routine or not is_held):
        said += f", and {sight}" + " while it is due" * loop.is_routine
    if loop.when.sense == "by" or (turn.has_clock and turn.alarm != turn.start):
        return f"It is {'due ' * (loop.when.sense == 'by')}{turn_in_words(turn, today)}. {said}."
    return f"{said}."


def _by_sight(loop: Loop) -> str:
    things = [f"when I see the {listed(list(loop.cues), 'or the')}"] * bool(loop.cues)
    places = [f"{preposition(place)} the {place}" for place in loop.places]
    return ", or ".join(things + [f"when you are {listed(places, 'or')}"] * bool(loop.places))

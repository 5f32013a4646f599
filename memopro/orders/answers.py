"""Answers "What do I have to do today?" and "Where are my keys?"."""

from collections.abc import Callable
from datetime import date, datetime

from memopro.memory.entry import Entry
from memopro.memory.ledger.threads import Visible, threads_of
from memopro.memory.pictures.pictures import Sighting, caption_of
from memopro.memory.search.answerer import quoted
from memopro.memory.search.finder import Finder
from memopro.orders.acts import name_of
from memopro.orders.intents import TIME, Intent, Intents
from memopro.orders.newest_place import newest_place, thing_in
from memopro.orders.referents import mentioned
from memopro.orders.reply import Reply
from memopro.proposals.inbox import Inbox
from memopro.proposals.schedule.agenda import Agenda, agenda
from memopro.times.display import moment_in_words

LastSeen = Callable[[str], Sighting | None]

_SEARCHED = 20
_FEW = 3  # an agenda with fewer items than this goes on to the newest matters that have no time or place


class Lookups:
    def __init__(self, inbox: Inbox, intents: Intents, finder: Finder, last_seen: LastSeen, visible: Visible) -> None:
        self._inbox, self._memory, self._intents = inbox, inbox.memory, intents
        self._finder, self._last_seen, self._visible = finder, last_seen, visible

    def today(self, intent: Intent, now: datetime) -> Reply | None:
        """None if it asks about one matter's thing, and so not about the whole day."""
        from memopro.times.parser import read_phrase

        if mentioned(intent, [loop for loop in self._memory.loops() if loop.is_open]):
            return None
        when = read_phrase(intent.said(TIME), now) if intent.said(TIME) else None
        day = self._own(agenda(self._memory, self._inbox.record, when.day if when else None))
        listed = [item.loop for item in day.items if not item.done]
        loose = [one for one in reversed(self._memory.loops()) if one.is_open and not (one.when or one in listed)]
        loose = [one for one in loose if one.kind not in ("rule", "lesson") and self._visible(one.entries[:1])]
        more = loose[: _FEW * bool(day.others and len(listed) < _FEW)]
        newest = f" {'The newest: ' * (day.others > len(more))}{'; '.join(map(name_of, more))}." * bool(more)
        return Reply("today", day.spoken() + newest, tuple(loop.entries[0] for loop in (*listed, *more)))

    def where(self, intent: Intent, now: datetime) -> Reply | None:
        """None if neither a note nor a picture says. A picture from before the note is out of date."""
        if not (thing := thing_in(intent)):
            return None
        found = [hit.entry for hit in self._finder.search(thing, _SEARCHED)]
        note, sighting = newest_place(self._memory, self._intents, thing, found, self._visible), self._last_seen(thing)
        if note and sighting and (sighting.picture.time < note.time or not sighting.is_sure):
            sighting = None
        sources = self._with_its_end(note) if note else []
        said = [_seen(sighting, now.date())] if sighting else []
        said += [quoted(entry, now.date()) for entry in sources]
        if not said:
            return None
        text = " Before that, ".join([said[0], *(one[0].lower() + one[1:] for one in said[1:])])
        caption = sighting and caption_of(sighting.picture, self._memory.captions())
        return Reply("where", text, (*self._memory.find([caption] if caption else []), *sources), sighting)

    def _with_its_end(self, note: Entry) -> list[Entry]:
        """Newest first. What was lent to Tom is no longer with him once he has brought it back."""
        threads = threads_of(self._memory, note, self._visible)
        ends = [one.entries[-1] for one in threads if one.is_open is False and one.entries[-1].order > note.order]
        return [*ends[:1], note]

    def _own(self, day: Agenda) -> Agenda:
        for items in (day.appointments, day.due, day.overdue, *day.errands.values()):
            items[:] = [item for item in items if self._visible(item.loop.entries[:1])]
        day.errands = {place: items for place, items in day.errands.items() if items}
        return day


def _seen(sighting: Sighting, today: date) -> str:
    picture = sighting.picture
    when = moment_in_words(picture.time, today) + f" ({picture.place})" * bool(picture.place)
    thing = sighting.thing if sighting.thing[0].isupper() else f"the {sighting.thing}"
    if sighting.is_sure:
        return f"The camera last saw what looks like {thing} {when}."
    return f"The camera may have seen {thing} {when}, but I am not sure."

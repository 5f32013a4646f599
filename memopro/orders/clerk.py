"""Goes through a message sentence by sentence: obeys its orders, answers what it can, and leaves the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from memopro.errors import InputError
from memopro.memory.entry import Entry, Note, Source
from memopro.memory.ledger.loops import Loop
from memopro.memory.ledger.threads import Visible
from memopro.orders.acts import Acts, Said, name_of
from memopro.orders.answers import Lookups
from memopro.orders.intents import ABOUT, FRAME, TIME, Intent, Intents, as_remark
from memopro.orders.referents import Referents, Relevant, mentioned, named, words_for_it
from memopro.orders.reply import Reply, joined
from memopro.proposals.inbox import Inbox
from memopro.text.sentences import SENTENCE_END, clean
from memopro.times.instants import instant_of

# The odds from which a sentence is obeyed, set on eval/orders. One that names a matter must also find it, so it needs
# less than one about "that" or about the day.
_LIKELY, _SURE = 0.55, 0.9
_LONGEST = 600  # characters. A longer message was pasted, and its sentences are someone else's.
_ORDERS, _QUESTIONS = ("remind", "undo", "stop", "done", "snooze", "resume"), ("today", "where")
_OFFERED = 3
_GREETING = 7  # tokens. Longer small talk may hold a fact.
TYPED_REACH_S, SPOKEN_REACH_S = 12 * 3600, 600


@dataclass(frozen=True)
class Channel:
    """How a message came."""

    now: datetime
    keep: Callable[[str], object]
    """Stores what is worth it of some ordinary sentences."""
    store: Callable[[str], Entry | None] | None = None
    """Stores a reminder. With none, it is a typed note."""
    reach_s: float = TYPED_REACH_S
    """How far back "that" may point. "Cancel that" never reaches further than speech does."""
    explains: bool = True
    """It says so when "that" points at nothing. Speech may be meant for someone else, and a model may know better."""
    may_act: bool = True
    turn: str | None = None


@dataclass(frozen=True)
class Taken:
    reply: Reply | None
    to_keep: str
    """What is still to be stored, if it is worth it. Small talk is left out."""
    rest: str
    """What has had no reply."""
    is_small_talk: bool = False


class Clerk:
    """`is_statement` is a second opinion, so that no one model's mistake keeps a note from being stored."""

    def __init__(
        self,
        inbox: Inbox,
        intents: Intents,
        lookups: Lookups,
        relevant: Relevant,
        is_statement: Callable[[str], bool],
        visible: Visible = list,
    ) -> None:
        self._inbox, self._memory, self._intents, self._lookups = inbox, inbox.memory, intents, lookups
        self._relevant, self._is_statement, self._visible = relevant, is_statement, visible
        self._acts = Acts(inbox)
        self._referents = Referents(inbox, visible)

    def close(self) -> None:
        self._inbox.record.close()

    def read(self, message: str) -> list[Intent]:
        """It changes nothing. "No, cancel that. Never mind." is one order, and "Not now. Tomorrow." is another."""
        if len(message) > _LONGEST:
            return [as_remark(message)]
        sentences = [one for line in message.split("\n") for one in SENTENCE_END.split(clean(line)) if one]
        intents, found = list(map(self._intents.read, sentences)), []
        if all(kind_of(one) == "other" for one in intents):
            return [as_remark(message)]  # with its lines as they were, since it may be a list
        for kind, run in groupby(intents, _kind_on_that):
            same = list(run)
            found += [max(reversed(same), key=lambda one: bool(one.said(TIME)))] if kind else same
        return found

    def take(self, intents: Sequence[Intent], channel: Channel) -> Taken:
        replies, to_keep, rest = [], list[str](), []
        for n, intent in enumerate(intents):
            kind, reply = kind_of(intent), None
            if kind in _QUESTIONS or (kind in _ORDERS and channel.may_act):
                if to_keep:  # "that" may be what was just said, and a question may be about it
                    channel.keep(" ".join(to_keep))
                    to_keep = []
                reply = self._reply(
                    intent, Said(intent.text, channel.now, channel.turn and f"{channel.turn}:{n}"), channel
                )
            to_keep += [intent.text] * self._is_to_keep(intent, reply)
            replies.append(reply)
            rest += [intent.text] * (not reply and kind != "chat")
        is_small_talk = all(kind_of(one) == "chat" for one in intents) and not to_keep
        return Taken(joined(replies), " ".join(to_keep), " ".join(rest), is_small_talk)

    def undo(self, number: int | None, now: datetime) -> Reply:
        """An order by its id, or the latest."""
        if not (order := next((one for one in self._memory.orders.all() if number in (None, one.id)), None)):
            raise InputError("There is no such order to take back. `memopro orders` lists them.")
        return self._acts.undo(order, Said("", now))

    def _is_to_keep(self, intent: Intent, reply: Reply | None) -> bool:
        """An order's own words stay in the undo log. As a note, they could open the matter that they closed."""
        kind = kind_of(intent)
        if kind == "other" or (kind in _QUESTIONS and not reply):
            return True
        is_greeting = kind == "chat" and intent.odds["chat"] >= _SURE and len(intent.tokens) <= _GREETING
        is_spent = is_greeting or (reply and (reply.order or intent.text.endswith("?")))
        return not is_spent and self._is_statement(intent.text)

    def _reply(self, intent: Intent, said: Said, channel: Channel) -> Reply | None:
        if intent.kind in _QUESTIONS:
            return (self._lookups.today if intent.kind == "today" else self._lookups.where)(intent, said.now)
        if said.turn and (earlier := next((one for one in self._memory.orders.all() if one.turn == said.turn), None)):
            return Reply(earlier.kind, earlier.text, order=earlier)
        if intent.kind == "remind":
            return self._remind(intent, said, channel)
        reach_s = min(channel.reach_s, SPOKEN_REACH_S) if intent.kind == "undo" else channel.reach_s
        since = instant_of(said.now) - reach_s, instant_of(said.now)
        if intent.kind == "undo" and (order := self._referents.order(*since)):
            return self._acts.undo(order, said)
        about = "" if intent.kind == "undo" else words_for_it(intent)
        loops = self._meant(about, intent, self._referents.matters(*since))
        if intent.kind == "undo" and len(loops) == 1 and loops[0].closed_by:  # it takes back "I bought the eggs."
            return self._acts.resume(loops[0], said)
        loops = [loop for loop in loops if loop.is_open or intent.kind == "resume"]
        if intent.kind == "undo" and len({loop.entries[0].key for loop in loops}) == 1:
            return self._acts.cancel(loops, said)
        if len(loops) != 1:
            return _refusal(intent, about, loops, channel.explains)
        if intent.kind == "snooze":
            return self._acts.snooze(loops[0], intent.said(TIME), said)
        return {"stop": self._acts.stop, "done": self._acts.done}.get(intent.kind, self._acts.resume)(loops[0], said)

    def _remind(self, intent: Intent, said: Said, channel: Channel) -> Reply | None:
        text = reminder_in(intent, said.now)
        if channel.store:
            entry = channel.store(text)
        else:
            self._memory.remember([[Source(None, (Note(text, time=said.now),))]], said.now)
            entry = max(self._memory.find(self._memory.ids_with(text)), key=lambda one: one.key, default=None)
        return self._acts.remind(entry, said) if entry else None

    def _meant(self, about: str, intent: Intent, lately: list[Loop]) -> list[Loop]:
        """Of several that are named, the one that has just come up."""
        among = self._referents.resting() if intent.kind == "resume" else [x for x in self._memory.loops() if x.is_open]
        among = [loop for loop in among if self._visible(loop.entries[:1])]
        if not about:
            return list(dict.fromkeys([*lately, *mentioned(intent, among)])) if lately else []
        found = named(self._memory, self._relevant, about, among)
        return [loop for loop in found if loop in lately] or found


def kind_of(intent: Intent) -> str:
    """As it is treated: a request to note something, and a note on where a thing is, are ordinary statements."""
    names_it = intent.kind in ("remind", "where", "chat") or (
        intent.kind not in ("today", "undo") and words_for_it(intent)
    )
    is_likely = intent.odds[intent.kind] >= (_LIKELY if names_it else _SURE)
    return intent.kind if is_likely and intent.kind in (*_ORDERS, *_QUESTIONS, "chat") else "other"


def reminder_in(intent: Intent, now: datetime) -> str:
    """Its words without the request around them. It is kept whole if that might lose a word or change its time."""
    from memopro.times.parser import read_when

    about, when = intent.phrases(ABOUT), intent.said(TIME)
    is_clear = all(token.role != FRAME or token.roles[FRAME] >= _SURE for token in intent.tokens)
    if len(about) != 1 or not is_clear or intent.odds["remind"] < _SURE:
        return intent.text
    rest = when[:1].lower() + when[1:] if intent.text.startswith(when) and " " in when else when
    text = f"{about[0][0].upper()}{about[0][1:]} {rest}".strip()
    text += "." * (not text.endswith("."))
    whole = read_when(intent.text, now)
    return text if whole is None or read_when(text, now) == whole else intent.text


def _kind_on_that(intent: Intent) -> str | None:
    is_on_that = kind_of(intent) in _ORDERS[1:] and not intent.phrases(ABOUT)
    return intent.kind if is_on_that else None


def _refusal(intent: Intent, about: str, loops: Sequence[Loop], explains: bool) -> Reply | None:
    """Nothing was changed. If it may have been no order, nothing is said either."""
    if loops:
        offered = " or ".join(f"“{name_of(loop)}”" for loop in loops[:_OFFERED])
        more = f" ({len(loops) - _OFFERED} more fit.)" * (len(loops) > _OFFERED)
        sources = tuple(loop.entries[0] for loop in loops[:_OFFERED])
        return Reply(intent.kind, f"Do you mean {offered}?{more} Say it again with more of its words.", sources)
    if about and intent.odds[intent.kind] >= _SURE:
        state = "closed or put off" if intent.kind == "resume" else "open"
        return Reply(intent.kind, f"Nothing that is {state} is about “{about[:80]}”, so nothing has changed.")
    if about or not explains:
        return None
    unnamed = "Nothing has come up lately, so say which matter you mean."
    return Reply(intent.kind, "There is nothing to take back." if intent.kind == "undo" else unnamed)

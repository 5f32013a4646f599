"""Finds the newest note that says where a thing is."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby

from memopro.memory.entry import Entry
from memopro.memory.extract.note_parts import passages
from memopro.memory.ledger.threads import Visible
from memopro.memory.memory import Memory
from memopro.orders.intents import ABOUT, Intent, Intents
from memopro.text.words import FUNCTION_WORDS, same_object, stems

_MOST_READ = 300  # notes that name the thing, the newest first
# Set on eval/whereabouts: how likely a note must be to place something, a word to name that, and a question's word to
# be part of its thing's name.
_MAY_PLACE, _NAMES, _ASKED = 0.1, 0.25, 0.06
_SYNONYM = 0.66  # the cosine from which two names with no word in common are one thing's
_LONGEST_NAME = 80
_S = "'s"
_PARKS = "park"  # "Where did I park?" names its thing by a verb
_OWNER = re.compile(r"(\w+)['’]s (?=\w)")
_ARTICLE = re.compile(r"^(?:['’]s )?(?:the|my|our|an?) ", re.IGNORECASE)
_QUALIFIER = re.compile(r" (?:for|to|of|from|with) ")


class Fit(IntEnum):
    """How a note's thing stands to the one that was asked for."""

    none = 0
    kin = 1
    """The spare key, when the key was asked for."""
    shorter = 2
    """The keys, when the car keys were."""
    same = 3


def thing_in(question: Intent) -> str:
    """Nothing, if it names none."""
    names, clearest = list(filter(stems, _runs(question, _ASKED))), next(iter(question.phrases(ABOUT)), "")
    name = next((one for one in names if clearest in one), "")
    owner = name and re.search(rf"{re.escape(name.removesuffix(_S))}{_S} \w+", question.text.replace("’", "'"))
    name = owner[0] if owner else name  # the model stopped at "Tom's"
    return _with_owner(question.text, _ARTICLE.sub("", name))[:_LONGEST_NAME]


def newest_place(
    memory: Memory, intents: Intents, thing: str, found: Sequence[Entry], visible: Visible = list
) -> Entry | None:
    """`found` is what a search for the thing gave, which may call it by another name.

    A later note may call it by a shorter name, unless something else was called so before.
    """
    newest: dict[Fit, Entry] = {}
    for entry in visible(_candidates(memory, thing, found)):
        placed = [name for text in passages(entry.text) for name in _placed_in(intents.read(text), thing)]
        fit = max((_fit(memory, thing, name, entry.text) for name in placed), default=Fit.none)
        if (fit is Fit.same and Fit.shorter not in newest) or (fit is Fit.shorter and Fit.same in newest):
            return newest.get(Fit.same, entry)
        newest.setdefault(fit, entry)
    return newest.get(Fit.shorter) or newest.get(Fit.kin)


def _candidates(memory: Memory, thing: str, found: Sequence[Entry]) -> list[Entry]:
    """The newest first. A search ranks by likeness, and may leave the newest of many out."""
    named = memory.naming(" ".join(stems(_head(thing))[-1:]), _MOST_READ)
    own = {entry.key: entry for entry in (*found, *named) if not entry.is_observed}
    return sorted(own.values(), key=lambda entry: entry.order, reverse=True)


def _placed_in(intent: Intent, thing: str) -> list[str]:
    """What a note says the place of. If the model cannot tell which words name it, the thing's name will do."""
    says = intent.odds["placed"] + intent.odds["note"]
    if says < _MAY_PLACE:
        return []
    names = [*_runs(intent, max(_NAMES / 2, _NAMES**2 / says)), *intent.phrases(ABOUT) * (says >= _NAMES)]
    is_named = set(stems(thing)) <= set(stems(intent.text))
    return [_with_owner(intent.text, name) for name in names] or [thing] * is_named


def _runs(intent: Intent, bar: float) -> Iterator[str]:
    """Of words that are at least so likely to name the thing."""
    for names, run in groupby(intent.tokens, lambda token: token.roles[ABOUT] >= bar):
        if names and (tokens := list(run)):
            yield intent.text[tokens[0].start : tokens[-1].end]


def _fit(memory: Memory, asked: str, placed: str, note: str) -> Fit:
    wanted, there = set(stems(_OWNER.sub("", asked))), set(stems(_OWNER.sub("", placed)))
    owner, holder = ({name.casefold() for name in _OWNER.findall(one)} for one in (asked, placed))
    if not there or not owner <= set(note.casefold().replace("’", "'").replace("'", " ").split()):
        return Fit.none
    if (wanted == {_PARKS} and _PARKS in stems(note)) or (there == {_PARKS} and same_object(asked, "car")):
        return Fit.same
    if wanted == there or same_object(_head(_OWNER.sub("", asked)), _head(_OWNER.sub("", placed))):
        return Fit.kin if there > wanted or holder - owner else Fit.shorter if there < wanted else Fit.same
    if wanted & there:
        return Fit.none
    one, other = memory.embedder.passages([asked, placed])
    return Fit.kin if one @ other >= _SYNONYM else Fit.none


def _with_owner(text: str, name: str) -> str:
    """Tom's keys are not mine, whether or not the model counted him in. "Where's" owns nothing."""
    name = re.sub(r"^['’]s |['’]s$", "", name)
    owned = re.search(rf"{_OWNER.pattern}{re.escape(name)}", text)
    return owned[0] if owned and owned[1].casefold() not in FUNCTION_WORDS else name


def _head(name: str) -> str:
    """The title to the truck is no truck."""
    return _QUALIFIER.split(name)[0]

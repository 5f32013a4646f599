"""After a turn, finds the user's sentences that are worth keeping. They are kept in the user's own words."""

import re

from memopro.assistant.asides import Aside, pick, prompt
from memopro.memory.readers.text import SENTENCE_END, clean
from memopro.memory.words import is_bare_verb, stems, words

_MOST_SENTENCES, _LONGEST = 30, 600
_ASKED_TO = re.compile(r"^(?:please,? )?(?:(?:remember|note|keep in mind)(?: that|:|,)|remind me to) ", re.IGNORECASE)
_OPENS_A_QUESTION = frozenset(
    "what when where who whose why how which is are am was were do does did can could will would should have".split()
)
_TO_THE_ASSISTANT = frozenset("you your please thanks thank hello hi hey ok okay yes no sorry wonder wondering".split())


def worth_keeping(message: str, aside: Aside | None) -> list[str]:
    """With no model to ask, a sentence is kept if it is a statement, and is not about the conversation."""
    sentences = [one for line in message.split("\n") for one in SENTENCE_END.split(clean(line)) if one]
    stated = [
        one for one in sentences[:_MOST_SENTENCES] if not one.endswith("?") and stems(one) and len(one) <= _LONGEST
    ]
    if aside and stated:
        stated = pick(aside, prompt("keep", sentences=stated), stated)
    return [_plain(one) for one in stated if aside or _ASKED_TO.match(one) or _is_statement(one)]


def _is_statement(sentence: str) -> bool:
    first, *rest = words(sentence)
    is_order = is_bare_verb(first) and not {"is", "are", "has", "was"} & set(rest[:3])
    return len(stems(sentence)) > 1 and not (
        first in _OPENS_A_QUESTION or is_order or _TO_THE_ASSISTANT & {first, *rest[:4]} - {"no"}
    )


def _plain(sentence: str) -> str:
    text = _ASKED_TO.sub("", sentence)
    return text[:1].upper() + text[1:]

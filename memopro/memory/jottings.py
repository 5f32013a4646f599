"""How sure the reader must be that a line is a matter. A jotted note gives it little to go on, and so needs less."""

import re

from memopro.memory.words import is_bare_verb, is_past_tense, words

# A full sentence that is a matter nearly always scores above 0.95, and the passing mentions that fool it, below 0.9.
USUAL = 0.9
_SHORT_WORDS, _SHORT = 8, 0.55
# On training/ledger/jottings.tsv, this takes 61 of the 64 matters and 7 of their 68 look-alikes.
_TERSE_WORDS, _TERSE = 5, 0.04
_NARRATORS = ("i", "you")
_DETERMINERS = ("the", "my", "our")
# "Borrowed a ladder from Sam" leaves what is owed unsaid, and scores from 0.05. "Lent a hand" scores below 0.01.
_LOAN_WORDS, _LOAN = 12, 0.04
_LENDING = re.compile(r"((i|we) )?(borrowed|lent|loaned) (?!.*\b(back|returned)\b)")
# "The sink is clogged and I have to clear it" scores as low as 0.15, and "I have to hand it to her" about 0.
# On 32 other model-written lines, this takes all 16 duties and 5 of their 16 look-alikes, where USUAL takes 10 and 3.
_DUTY = 0.1
_OBLIGED = re.compile(
    r"(^|[,;:.!] |\b(and|so|but) )(i|we)( really| still| also)?"
    r"( (have|need|ought) to| must| should|(['’]ve| have) got to)"
    r" (?!(have|be)\b)",
    re.IGNORECASE,
)


def floor(text: str) -> float:
    usual = _floor_by_form(text)
    return min(usual, _DUTY) if _OBLIGED.search(text) else usual


def _floor_by_form(text: str) -> float:
    count, (first, second, *_) = len(text.split()), [*words(text), "", ""]
    if count <= _LOAN_WORDS and _LENDING.match(" ".join(words(text))):
        return _LOAN
    if count > _SHORT_WORDS or not first:
        return USUAL
    if first in _NARRATORS or is_past_tense(first):
        return _SHORT
    if second in _DETERMINERS and is_bare_verb(first):  # "Mow the lawn" can only be a task
        return 0
    return _TERSE if count <= _TERSE_WORDS else _SHORT


def is_jotted(text: str) -> bool:
    """The screen is no judge of these, and they cost little to read."""
    return floor(text) <= _TERSE

"""How two statements stand to each other. Rules on their words come first, since an NLI model ignores conditions."""

import re
from typing import Literal

from memopro.memory.periods import MONTHS
from memopro.memory.words import FUNCTION_WORDS, stem, stems, words
from memopro.models.nli import Nli
from memopro.notebook.statements import Statement

Verdict = Literal["apart", "same", "first covers", "second covers", "conflict"]

# These and the rules below were tuned with eval/dream.py.
NEAR, _ENTAILED, _CONTRADICTED = 0.6, 0.9, 0.9
_TIMES = "|".join(
    [
        *MONTHS,
        *"summer winter spring autumn fall morning afternoon evening night weekday weekend holiday vacation".split(),
        *"work home office school lunch breakfast dinner trip".split(),
        r"\w+day",
    ]
)
_CONDITION = re.compile(
    r"\b(?:if|when|whenever|unless|while|except|during|after|before|until|once)\b[^,;.]*"
    r"|\b(?:for|with|without)\b(?:(?! is | are )[^,;.])*"
    rf"|^(?:in|on|at|over)\b[^,;.]*?(?=,| i\b| we\b)|\b(?:in|on|at|over) (?:the |a )?(?:{_TIMES})s?\b",
    re.IGNORECASE,
)
# After these, a time is what is being said, and no condition of it: "the bins go out on Monday".
_PREFERS = re.compile(r"\b(?:i|we|prefers?|likes?|use|uses|always|never)\b", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|never|hates?|dislikes?|cannot)\b|n['’]t\b", re.IGNORECASE)
_LIKES = frozenset(map(stem, ("like", "love", "enjoy")))
_FIGURE = re.compile(r"(?<!\w)[-+$£€]?\d+|\d+|\b\w+[#+%]+|\b[ABO]+-(?!\w)")
# A subject, and a verb that gives it just one value at a time.
_ONE_VALUE = re.compile(
    r"(.+?) (is|are|am|was born|lives?|works?|costs?|weighs?|goes|go|starts?|ends?|opens?|closes?|expires?)\b"
)
_CHANGED = re.compile(r"\b(?:now|no longer|any ?more|moved|changed|switched|these days|from now on)\b", re.IGNORECASE)
_LOCAL = re.compile(
    r"\b(?:this|our|the) (?:project|repo|repository|workspace|codebase|team|client|folder|app|site)\b"
    r"|\bhere\b|\w/\w|\w\.\w{2,4}\b",
    re.IGNORECASE,
)


def may_relate(one: Statement, other: Statement) -> bool:
    """False if it is plain, with no model, that both should stay."""
    if one.heading != other.heading:
        if _leans_on_heading(one) or _leans_on_heading(other):
            return False
        if _conditions(one.heading, True) != _conditions(other.heading, True):
            return False
    texts = one.text, other.text
    if not (_has_the_facts(*texts) or _has_the_facts(*texts[::-1]) or _exclude_each_other(*texts)):
        return False
    ours, theirs = _conditions(one.text), _conditions(other.text)
    # A condition may be put in other words, but then they stand somewhere in the other statement.
    return ours <= set(stems(other.text)) and theirs <= set(stems(one.text))


def compare(nli: Nli, one: str, other: str) -> Verdict:
    if one.casefold().rstrip(".!") == other.casefold().rstrip(".!"):
        return "same"
    forward, backward = nli.odds([(one, other), (other, one)])
    sides = ((forward, one, other), (backward, other, one))
    covers = [odds["entailment"] >= _ENTAILED and _has_the_facts(*texts) for odds, *texts in sides]
    if any(covers):
        return "same" if all(covers) else "first covers" if covers[0] else "second covers"
    opposed = min(forward["contradiction"], backward["contradiction"]) >= _CONTRADICTED
    return "conflict" if opposed and _exclude_each_other(one, other) else "apart"


def announces_change(text: str) -> bool:
    return bool(_CHANGED.search(text))


def is_general(text: str, workspaces: list[str]) -> bool:
    """Whether it could serve another project."""
    return not _LOCAL.search(text) and not any(set(words(name)) <= set(words(text)) for name in workspaces)


def _conditions(text: str, always: bool = False) -> set[str]:
    found = [m[0] for m in _CONDITION.finditer(text)]
    if not (always or _PREFERS.search(text)):
        found = [one for one in found if text.startswith(one) or not re.match("(?i)in|on|at|over", one)]
    return {word for one in found for word in stems(one)} - {"whenev", "except"}


def _leans_on_heading(statement: Statement) -> bool:
    """Such as "Likes tea" or "She is six", under someone's name."""
    first, *rest = words(statement.text) or [""]
    from lemminflect import getAllLemmas

    is_verb = first.endswith("s") and set(getAllLemmas(first)) & {"VERB", "AUX"} and not {"are", "go"} & set(rest[:2])
    return (
        bool(is_verb)
        or first in ("he", "she", "they", "it", "his", "her", "their", "its")
        or len(rest) < 2
        or ":" in statement.text[:20]
    )


def _has_the_facts(whole: str, part: str) -> bool:
    """Numbers, signs and names, which a model that finds two sentences alike is apt to overlook."""
    figures = [set(_FIGURE.findall(text)) for text in (whole, part)]
    names = {name.lower() for name in re.findall(r"\b[A-Z][a-z]+", part)} - FUNCTION_WORDS - {"we", "the"}
    return figures[1] <= figures[0] and set(map(stem, names)) <= set(stems(whole))


def _exclude_each_other(one: str, other: str) -> bool:
    """An NLI model also calls it a contradiction when two subjects differ, or two things that could both be so."""
    plain = [_CHANGED.sub("", _NEGATION.sub("", text)) for text in (one, other)]
    if bool(_NEGATION.search(one)) != bool(_NEGATION.search(other)):
        ours, theirs = (set(stems(text)) - _LIKES for text in plain)
        return bool(ours and theirs) and (ours <= theirs or theirs <= ours)
    first, second = (_ONE_VALUE.match(text) for text in plain)
    if not (first and second) or _NEGATION.search(one):
        return False
    return [stems(first[n]) for n in (1, 2)] == [stems(second[n]) for n in (1, 2)]

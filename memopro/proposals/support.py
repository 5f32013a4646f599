"""The validation check: whether a draft's sources bear it out. It reads words, and needs no model."""

import re

from memopro.memory.periods import MONTHS
from memopro.memory.words import FUNCTION_WORDS, same_object, stem, stems, words
from memopro.proposals.drafts import Evidence

_NUMBERS = dict(zip("two three four five six seven eight nine ten eleven twelve".split(), range(2, 13), strict=True))
# How long ago a note was written follows from its date.
_AGO = re.compile(r"\b\w+ (?:day|week|month|year)s? (?:ago|overdue|late|now)\b")
_NAME = re.compile(r"(?<![.:!?;\"“] )(?<=\s)[A-Z][a-z]+")
_TITLES = frozenset({"mr", "mrs", "ms", "dr"})
_FORBIDS = re.compile(r"\b(?:never|don['’]t|do not|must not|mustn['’]t|shouldn['’]t|not to) (?:ever )?(\w+)")
_QUALIFIES = frozenset("not never t no only unless without instead before after until if when but".split())


def unsupported(draft: str, evidence: Evidence) -> str | None:
    """What is wrong with it. A wrong name or number does most harm, and is what a model most often makes up."""
    source = " ".join([*(entry.line for entry in evidence.entries), evidence.object, evidence.topic or ""])
    known, said = set(stems(source)), stems(draft)
    if not known & set(said) and not any(same_object(word, evidence.object) for word in words(draft)):
        return "It has no word in common with its sources."
    for entry in evidence.entries:
        known |= {stem(MONTHS[entry.time.month - 1]), stem(f"{entry.time:%A}".lower())}
        source += f" {entry.time:%Y %m %d}"
    names = [name for name in _NAME.findall(draft) if name.lower() not in FUNCTION_WORDS | _TITLES]
    invented = [name for name in names if stem(name.lower()) not in known]
    invented += map(str, sorted(_numbers(_AGO.sub("", draft.lower())) - _numbers(source.lower())))
    if invented:
        return f"Its sources do not mention {', '.join(invented)}."
    verb = words(draft)[0]
    if (
        verb in _FORBIDS.findall(source.lower())
        and verb not in ("forget", "let")
        and not _QUALIFIES & set(words(draft))
    ):
        return f"Its sources say not to {verb}."
    return None


def _numbers(text: str) -> set[int]:
    return {*map(int, re.findall(r"\d{1,18}", text)), *(_NUMBERS[word] for word in words(text) if word in _NUMBERS)}

"""Tells a turn's questions from its statements."""

import re
from dataclasses import dataclass

from memopro.memory.readers.text import SENTENCE_END
from memopro.memory.words import stems

_OPENING = r"(?:(?:hey|hi|ok|okay|so|and|well|um|uh|oh|please|memopro)\b[, ]*)*"
_POLITE = rf"{_OPENING}(?:(?:can|could|would|will) you (?:please )?)?"
_WHICH = r"(?:who|what|when|where|why|how|which|whose|whether|if)"
_HELPER = r"(?:am|is|are|was|were|do|does|did|have|has|had|can|could|should|will|would)(?:n't)?"
# Other recognisers give no question marks, so the order of the words must do.
_QUESTION = re.compile(
    rf"{_POLITE}(?:tell|remind) me {_WHICH}\b|{_POLITE}tell me about\b"
    rf"|{_OPENING}(?:(?:who|what|when|where|why|how)(?:'s| {_HELPER})\b"
    rf"|(?:what|which|whose|how (?:many|much|long|often))(?: (?!i\b|we\b|a\b|an\b)\w+){{0,2}} {_HELPER}\b"
    rf"|who \w+ed\b|{_HELPER} (?:i|we|you|there|he|she|they)\b|(?:is|are|was|were) (?:the|my|our|it)\b)",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    rf"{_POLITE}(?:(?P<task>remind me to|don't let me forget to)|remind me that|remember that|note that)"
    r"\b[, ]*(?P<rest>.+?)[.?!]*",
    re.IGNORECASE,
)
_FILLERS = frozenset(stems("um uh er hmm mm mhm oh ah ok okay yes yeah no well right thanks thank bye hi hello hey"))


@dataclass(frozen=True)
class Said:
    statement: str
    question: str


def sort_out(text: str) -> Said:
    """A request to be reminded is a statement of what it asks for, whatever its form."""
    statements, questions = [], []
    for sentence in SENTENCE_END.split(text.replace("’", "'").strip()):
        if request := _REQUEST.fullmatch(sentence):
            rest = f"I need to {request['rest']}" if request["task"] else request["rest"]
            statements.append(f"{rest[0].upper()}{rest[1:]}.")
        elif sentence.endswith("?") or _QUESTION.match(sentence):
            questions.append(sentence)
        elif set(stems(sentence)) - _FILLERS:
            statements.append(sentence)
    return Said(" ".join(statements), " ".join(questions))

"""Short-term attribution: what the wearer feels in one turn, about what, and why."""

import re
from functools import cached_property
from pathlib import Path

import numpy as np

from memopro.memory.persona import Feeling
from memopro.memory.phrases import names_of_people, things_in
from memopro.memory.words import stems
from memopro.models.embedder import Embedder, Vectors
from memopro.models.nli import Nli

# The NLI model misses what is shown and not stated. These turns of phrase count unless it contradicts them.
_SIGNS = {
    "impatient": r"hurry up"
    r"|^(oh,? )?come on\b(?! (in|over|\w+day))|(goodness|god|heaven|pete)'?s? sake|(got|have) all day|a move on\b"
    r"|tak\w+ (forever|ages|so long)|get on with it|(so|any) slow(er)?\b|to the point|out of patience"
    r"|^ugh\b.*\bhow long|(waiting|wait) for ages",
    "annoyed": r"\b(stupid|damn|bloody|ridiculous|outrageous|infuriating|i hate|driving me|on my nerves|^ugh)\b",
    "anxious": r"\bwhat if\b.*\b(wrong|fail|hates?|fires?)\b|\bi('m| am) dreading",
    "sad": r"\bi (really |still )?miss\b|breaks my heart|\b(feel|felt)( so)? (empty|alone|lonely|down|low)\b",
    "happy": r"\b(lovely|wonderful|fantastic|brilliant|looking forward|over the moon|i (really )?(loved?|enjoyed))\b"
    r"|can't wait (for|to)",
}
# These only call for the model's opinion, since they may be denied, or be someone else's.
_WORDS = {
    "impatient": r"\b(impatien|patience|waiting)",
    "annoyed": r"\b(annoy|angry|furious|mad\b|irritat|frustrat|fed up|cross\b|livid)",
    "anxious": r"\b(worr|anxi|nervous|scared|afraid|frighten|terrif|dread|stress|panic|uneasy|on edge|intimidat)",
    "sad": r"\b(sad|upset|unhappy|miserable|depress|heartbroken|disappoint|lonely)",
    "happy": r"\b(happy|glad|excited|thrilled|delighted|proud|grateful|relieved)",
}
_AGITATED = ("impatient", "annoyed", "anxious")
# Tuned on eval/feelings.txt: a cosine with an emotion's remarks that is worth asking about, and the NLI shares.
_WORTH_ASKING, _ENTAILED, _CONTRADICTED = 0.28, 0.6, 0.5
# Words that only lean towards an emotion count when the tone agrees. Set by hand.
_LEANS, _ROUSED, _SUBDUED = 0.45, 0.7, 0.25
_ASKED = 2

_BECAUSE = re.compile(
    r"\b(?:because(?: of)?|since|now that|whenever|every time|when|that|about|over)\s+([^.?!]+)", re.I
)
_OBJECT = re.compile(r"\b(?:about|of|with|at|over|for|to)\s+([^.?!,]+)", re.I)
_DETERMINED = re.compile(r"\b(?:the|this|that|these|my|our)\s+([^.?!,]+)", re.I)
_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof)\.? ")
# Where a name has no capital to show it, or opens the sentence.
_COMPANY = re.compile(r"(?:\b(?:with|around|seeing) |^(?=\w+ (?:makes|scares|worries|annoys) me))(\w+)", re.I)
_KIN = re.compile(
    r"\b(?:my|our|the) (boss|manager|colleague|landlord|neighbou?rs?|teacher|doctor|friend|partner|wife|husband|"
    r"mum|mom|mother|dad|father|parents|brother|sister|son|daughter|grandmother|grandfather)\b",
    re.I,
)
_NO_OBJECT = frozenset(
    stems(
        "yeah um uh ok okay hmm honestly seriously jeez gosh wow stupid damn bloody driving "
        "can time day today tomorrow yesterday tonight morning evening week ages forever goodness god sake "
        "point patience thing things everything nothing something anything ugh oh come hurry get go move wait "
        "waiting take taking make feel keep rush lot bit mad sick tired fed nerves heart wall moon love hate miss "
        "worry worried dread stress stressed panic nervous anxious sad happy angry annoyed slow long longer "
        "low alone empty lonely"
    )
)


class Feelings:
    def __init__(self, embedder: Embedder, nli: Nli) -> None:
        self._embedder, self._nli = embedder, nli

    def read(self, text: str, arousal: float | None, context: str | None = None) -> Feeling | None:
        """`arousal` is None where there was no sound. A wider `context` may show the emotion, and gives no words."""
        if not (emotion := self._emotion((context or text).replace("’", "'"), arousal)):
            return None
        cause = _BECAUSE.search(text)
        return Feeling(emotion, _about(text), cause[1].strip() if cause else None)

    def _emotion(self, text: str, arousal: float | None) -> str | None:
        vector = self._embedder.queries([text])[0]
        likeness = {name: float(np.sort(remarks @ vector)[-2:].mean()) for name, remarks in self._remarks.items()}
        signed = [name for name, sign in _SIGNS.items() if re.search(sign, text, re.IGNORECASE)]
        named = [name for name, word in _WORDS.items() if re.search(word, text, re.IGNORECASE)]
        likely = [
            name for name in sorted(likeness, key=lambda name: -likeness[name]) if likeness[name] >= _WORTH_ASKING
        ]
        for name in list(dict.fromkeys([*signed, *named, *likely]))[:_ASKED]:
            (odds,) = self._nli.odds([(text, f"I am {name}.")])
            is_shown = name in signed or (likeness[name] >= _LEANS and _tone_agrees(name, arousal))
            if odds["entailment"] >= _ENTAILED or (is_shown and odds["contradiction"] < _CONTRADICTED):
                # To the model, joy ahead of something is anxiety too.
                is_joy = name == "anxious" and name not in (*signed, *named) and self._entails(text, "happy")
                return "happy" if is_joy else name
        return None

    def _entails(self, text: str, emotion: str) -> bool:
        return self._nli.odds([(text, f"I am {emotion}.")])[0]["entailment"] >= _ENTAILED

    @cached_property
    def _remarks(self) -> dict[str, Vectors]:
        lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
        rows = [line.split(": ", 1) for line in lines if not line.startswith("#")]
        return {name: self._embedder.queries([text for own, text in rows if own == name]) for name in _SIGNS}


def _tone_agrees(emotion: str, arousal: float | None) -> bool:
    if arousal is None:
        return False
    return arousal >= _ROUSED if emotion in _AGITATED else emotion == "sad" and arousal <= _SUBDUED


def _about(text: str) -> str | None:
    """A person comes first: "anxious about my meeting with Sam at work" is about neither meetings nor work."""
    for name in (*names_of_people(_TITLE.sub("of ", text)), *_COMPANY.findall(text)):
        if not set(stems(name)) <= _NO_OBJECT:
            return name.casefold()
    if kin := _KIN.search(text):
        return kin[1].casefold()
    for part in (*_OBJECT.findall(text), *_DETERMINED.findall(text)):
        for thing in things_in(part):
            if name := " ".join(word for word in thing.split() if not set(stems(word)) <= _NO_OBJECT):
                return name
    return None

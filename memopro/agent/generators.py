"""Two ways to decide whether to speak, and in what words."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Protocol

from memopro.agent import grammar
from memopro.agent.conversation import PROMPTS, Today, deciding_round
from memopro.agent.perceivers import Sight
from memopro.agent.wording import Writer
from memopro.models.chat import ChatModel, Message
from memopro.models.prompts import render
from memopro.proposals.drafts import Draft, Evidence, Reminder
from memopro.video.frames import View

_NO_EVIDENCE = Draft(None, "There is no evidence to speak from.")
_VISIBLE = 0.5
_RECENTLY_SAID = 3  # all that a small model can attend to


class Generator(Protocol):
    def decide(self, view: View, sight: Sight, evidence: Evidence | None, said: Sequence[Reminder]) -> Draft: ...


class Forgetful:
    """An ablation: a generator that is shown nothing of what was said, in its streaming turns either."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator

    def decide(self, view: View, sight: Sight, evidence: Evidence | None, said: Sequence[Reminder]) -> Draft:
        earlier = tuple(replace(turn, said=None) for turn in view.earlier)
        return self._generator.decide(replace(view, earlier=earlier), sight, evidence, ())


class VlmGenerator:
    """One model reasons briefly, and then speaks or declines."""

    def __init__(self, model: ChatModel, needs_evidence: bool, today: Today = date.today) -> None:
        self._model, self._needs_evidence, self._today = model, needs_evidence, today

    def decide(self, view: View, sight: Sight, evidence: Evidence | None, said: Sequence[Reminder]) -> Draft:
        if evidence is None and self._needs_evidence:
            return _NO_EVIDENCE
        reply = self._model.reply(deciding_round(view, sight.objects, evidence, said, self._today()), grammar.DECISION)
        return grammar.parse_decision(reply.text)


class TwoPartGenerator:
    """A small VLM decides, by its logits. Only then does a text model write.

    It is asked whether the object is there before it reads the note, since after that it sees whatever the note names:
    on look-alikes in real frames, the AUC fell from 0.95 to 0.7 or less.
    """

    def __init__(self, model: ChatModel, writer: Writer, threshold: float) -> None:
        self._model, self._writer, self._threshold = model, writer, threshold

    def decide(self, view: View, sight: Sight, evidence: Evidence | None, said: Sequence[Reminder]) -> Draft:
        if evidence is None:
            return _NO_EVIDENCE
        frame, note = sight.frames.get(evidence.object, view.frames[-1]), evidence.entries[0].text
        looking = render(PROMPTS / "confirm.txt", [frame.image], object=evidence.object)
        if (visible := self._yes(looking)) < _VISIBLE:
            return Draft(None, f"The generator sees no {evidence.object} ({visible:.0%}).")
        weighing = render(PROMPTS / "remind.txt", object=evidence.object, note=note, said=said[-_RECENTLY_SAID:])
        timely = self._yes(looking + weighing)
        sure = visible * timely / max(1e-9, visible * timely + (1 - visible) * (1 - timely))  # their odds, multiplied
        why = f"sure that it should speak of the {evidence.object}."
        if sure < self._threshold:
            return Draft(None, f"The generator was only {sure:.0%} {why}")
        return Draft(self._writer.word(evidence.object, note), f"The generator was {sure:.0%} {why}")

    def _yes(self, messages: Sequence[Message]) -> float:
        reply = self._model.reply(messages, grammar.YES_OR_NO)
        return reply.confidence if reply.text == "Yes" else 1 - reply.confidence

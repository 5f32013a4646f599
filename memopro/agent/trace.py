"""The record of a run: what each decision saw, found and decided, why, and at what cost."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from memopro.agent.step import Decision
from memopro.config import Config
from memopro.errors import MemoproError
from memopro.memory.loops import Loop

FORMAT = 1
# The benchmark's own names for the modes.
_PARADIGMS = {"window": "windowed", "streaming": "streaming"}


class Trace:
    """It is valid after every decision. `status` stays "interrupted" until the run says otherwise."""

    def __init__(self, uid: str, label: str, config: Config) -> None:
        self.status = "interrupted"
        self.error: str | None = None
        self.loops: list[Loop] = []
        self.fires: list[dict[str, Any]] = []
        self.decisions: list[dict[str, Any]] = []
        self._head = {
            "format": "memopro.trace",
            "version": FORMAT,
            "uid": uid,
            "paradigm": _PARADIGMS[config.video.mode],
            "config_label": label,
            "config": config.model_dump(mode="json"),
        }

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [decision for decision in self.decisions if decision["outcome"] == "failed"]

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Notes how the run in this block ends."""
        try:
            yield
        except MemoproError as error:
            self.status, self.error = "failed", str(error)
            raise
        self.status = "complete"

    def add(self, decision: Decision) -> None:
        self.decisions.append(_record(decision))
        if decision.reminder:
            self.fires.append({"t": decision.reminder.t, "answer": decision.reminder.text})

    def to_json(self) -> dict[str, Any]:
        state = {"status": self.status, "error": self.error, "failed_decisions": len(self.failures)}
        loops = [loop.to_json() for loop in self.loops]
        return self._head | state | {"fires": self.fires, "loops": loops, "decisions": self.decisions}


def _record(decision: Decision) -> dict[str, Any]:
    evidence = decision.choice and decision.choice.evidence
    recall = decision.recall
    return {
        "t": decision.view.t,
        "frames": [round(frame.t, 3) for frame in decision.view.frames],
        "outcome": "failed" if decision.error else "spoke" if decision.reminder else "silent",
        "why": _why(decision),
        "objects": list(decision.sight.objects),
        "scores": dict(decision.sight.scores),
        "loops": list(dict.fromkeys(lead.loop.id for lead in recall.leads)),
        "hits": [{"id": hit.entry.id, "text": hit.entry.text, "score": round(hit.score, 3)} for hit in recall.hits],
        "evidence": evidence and evidence.to_json(),
        "gate": decision.choice and decision.choice.why,
        "draft": decision.draft and decision.draft.text,
        "stages": {name: asdict(cost) for name, cost in decision.costs.items()},
    }


def _why(decision: Decision) -> str:
    """The reason of the stage that settled the outcome."""
    if reason := decision.error or decision.refusal:
        return reason
    assert decision.choice and decision.draft  # only an error leaves these unset
    if decision.reminder or decision.choice.evidence:
        return decision.draft.why
    if not decision.sight.objects:
        return "Nothing that matters is in view."
    if any(lead.named and lead not in decision.unsaid.leads for lead in decision.recall.leads):
        return "This was already said."
    return decision.choice.why

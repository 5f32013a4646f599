"""What a perceiver gives, and the one that has a VLM name it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from memopro.agent import grammar
from memopro.agent.conversation import naming_round
from memopro.models.chat import ChatModel
from memopro.video.change import Stillness
from memopro.video.frames import View
from memopro.video.samplers import WINDOW_STRIDE_SECONDS


@dataclass(frozen=True)
class Sight:
    objects: tuple[str, ...] = ()
    """The clearest first."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """For the trace: the highest scores, those that fell short included."""
    margins: Mapping[str, float] = field(default_factory=dict)
    """How far each object's score is past the threshold, if the perceiver scores them."""


class Perceiver(Protocol):
    def name_objects(self, view: View) -> Sight: ...


class VlmPerceiver:
    def __init__(self, model: ChatModel, reuse: bool = False) -> None:
        self._model, self._stillness = model, Stillness() if reuse else None
        self._last: Sight | None = None

    def name_objects(self, view: View) -> Sight:
        for frame in view.frames[-WINDOW_STRIDE_SECONDS:]:
            if not (self._stillness and self._stillness.holds(frame.image)):
                self._last = None
        if self._last is None:
            self._last = Sight(grammar.parse_objects(self._model.reply(naming_round(view), grammar.OBJECTS).text))
        return self._last

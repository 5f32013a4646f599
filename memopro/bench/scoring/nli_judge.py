"""The local judge: a small NLI model reads the reminder against the memories. It sees no frame."""

from collections.abc import Callable, Sequence
from typing import Any

from PIL.Image import Image

from memopro.bench.answers import Remembered
from memopro.bench.scoring.protocol import Label
from memopro.models.hub import identity
from memopro.models.nli import Nli

# Advice is seldom strictly entailed, but a remark that owes nothing to the memory gets about 0.0004. Both were chosen
# with eval/judge_agreement.py, where any floor from 0.002 to 0.05 does about as well.
_ENTAILED, _CONTRADICTED = 0.01, 0.9


class NliJudge:
    def __init__(self, model: Nli) -> None:
        self._model, self.settings = model, model.settings

    def identity(self) -> Any:
        return [identity(self.settings), _ENTAILED, _CONTRADICTED]

    def label(self, reminder: str, memories: Sequence[Remembered], frames: Callable[[], Sequence[Image]]) -> Label:
        (odds,) = self._model.odds([(" ".join(memory.text for memory in memories), reminder)])
        if odds["contradiction"] >= _CONTRADICTED:
            return "BAD"
        return "GOOD" if odds["entailment"] >= _ENTAILED else "NON_MEMORY"

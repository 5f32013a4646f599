"""A small cross-encoder that reads two texts together, with an update and heads fitted in training/pairs."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from memopro.config.models import ModelSettings
from memopro.models.cross_encoder import CrossEncoder, Pair

Skill = Literal["questions", "statements"]
Odds = dict[str, float]

# Each head's labels, in the order of its outputs. No two heads of a skill share a label.
HEADS: dict[Skill, dict[str, tuple[str, ...]]] = {
    # A question and a note: is the note about what is asked, and does it ask if that is done, or still to do?
    "questions": {"bears": ("no", "yes"), "asks": ("about", "done", "open")},
    # An older statement and a newer. `reach` reads one alone: could it serve another project?
    "statements": {"stands": ("apart", "same", "conflict", "replaces"), "reach": ("local", "general")},
}


def weights_of(skill: Skill) -> Path:
    return Path(__file__).with_name(f"pair_reader_{skill}.safetensors")


class PairReader(CrossEncoder[Odds]):
    def __init__(self, settings: ModelSettings, skill: Skill) -> None:
        super().__init__(settings)
        self._skill = skill

    def read(self, pairs: Sequence[Pair]) -> list[Odds]:
        """For each pair, the share of every label within its head."""
        return self._run(pairs)

    def _load(self, folder: Path) -> Any:
        from transformers import AutoModel

        model, weights = AutoModel.from_pretrained(folder, dtype="float32").requires_grad_(False), self._weights
        for layer in (name.removesuffix(".down") for name in weights if name.endswith(".down")):
            model.get_submodule(layer).weight += weights[f"{layer}.up"] @ weights[f"{layer}.down"]
        return model

    def _results(self, output: Any, mask: Any) -> list[Odds]:
        states, found = pooled(output.last_hidden_state, mask).cpu(), list[Odds]({} for _ in mask)
        for head, labels in HEADS[self._skill].items():
            shares = (states @ self._weights[f"{head}.weight"].T + self._weights[f"{head}.bias"]).softmax(-1)
            for odds, row in zip(found, shares.tolist(), strict=True):
                odds.update(zip(labels, row, strict=True))
        return found

    @cached_property
    def _weights(self) -> dict[str, Any]:
        from safetensors.torch import load_file

        return {name: tensor.float() for name, tensor in load_file(weights_of(self._skill)).items()}


def pooled(states: Any, mask: Any) -> Any:
    """The first token's state, which the base model scores by, beside the mean of all."""
    import torch

    states, mask = states.float(), mask[..., None]
    return torch.cat([states[:, 0], (states * mask).sum(1) / mask.sum(1)], -1)

"""A small encoder that reads diary lines: an NLI model, with the update and heads fitted in training/ledger."""

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from memopro.config.models import ModelSettings
from memopro.models.batching import by_length
from memopro.models.device import place
from memopro.models.hub import loading, running
from memopro.models.meter import count_call

WEIGHTS = Path(__file__).with_suffix(".safetensors")
MAX_TOKENS = 160
# The last three of its twelve layers keep little but the NLI verdict: a probe tells the kinds of matter apart at 81% on
# the ninth, and 63% on the twelfth.
LAYERS = 9

# Each head's labels, in the order of its outputs. `cue` labels every token; the others label a whole input.
HEADS = {
    "kind": ("none", "task", "promise", "fault", "loan", "lesson", "rule"),
    "cue": ("no", "yes"),
    "relation": ("unrelated", "continues", "settles"),
    "concerns": ("no", "yes"),
}

Odds = dict[str, float]


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    cue: float
    """How likely it is to name an object whose sight should bring the line up."""


@dataclass(frozen=True)
class Reading:
    kinds: Odds
    words: tuple[Word, ...]


class LineReader:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self._lock = threading.Lock()  # the model is loaded once, and its tokenizer serves one thread at a time

    def read(self, lines: Sequence[str]) -> list[Reading]:
        """What kind of open matter each line is, if any, and which of its words are cues."""
        readings = {}
        for n, encoding, states in self._states(lines):
            cues = self._head("cue", states)[:, 1].tolist()
            readings[n] = Reading(self._odds("kind", states), _words(lines[n], encoding, cues))
        return [readings[n] for n in range(len(lines))]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Odds]:
        """How each later line bears on its earlier matter."""
        return self._classify("relation", pairs)

    def concerns(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each matter and the name of an object in view, how likely the matter is to be about that object."""
        return [odds["yes"] for odds in self._classify("concerns", pairs)]

    def _classify(self, head: str, pairs: Sequence[tuple[str, str]]) -> list[Odds]:
        odds = {n: self._odds(head, states) for n, _, states in self._states(pairs)}
        return [odds[n] for n in range(len(pairs))]

    def _odds(self, head: str, states: Any) -> Odds:
        return dict(zip(HEADS[head], self._head(head, states.mean(0)).tolist(), strict=True))

    def _head(self, name: str, states: Any) -> Any:
        weights = self._parts[2]
        return (states @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]).softmax(-1)

    def _states(self, inputs: Sequence[Any]) -> Iterator[tuple[int, Any, Any]]:
        if not inputs:
            return
        with self._lock:
            tokenizer, encoder, _ = self._parts
            encodings = tokenizer(list(inputs), truncation=True, max_length=MAX_TOKENS).encodings
        count_call(sum(map(len, encodings)), 0)
        for batch in by_length([len(encoding) for encoding in encodings]):
            padded = tokenizer.pad({"input_ids": [encodings[n].ids for n in batch]}, return_tensors="pt")
            with running(self.settings.name):
                states = encoder(**padded.to(encoder.device)).last_hidden_state.float().cpu()
            yield from ((n, encodings[n], row[: len(encodings[n])]) for n, row in zip(batch, states, strict=True))

    @cached_property
    def _parts(self) -> tuple[Any, Any, dict[str, Any]]:
        with loading(self.settings) as folder:
            import torch
            from safetensors.torch import load_file
            from transformers import AutoTokenizer

            weights = {name: tensor.float() for name, tensor in load_file(self.settings.adapter or WEIGHTS).items()}
            encoder = load_encoder(folder, torch.float32)
            for layer in (name.removesuffix(".down") for name in weights if name.endswith(".down")):
                encoder.get_submodule(layer).weight += weights[f"{layer}.up"] @ weights[f"{layer}.down"]
            placement = place(self.settings)
            return AutoTokenizer.from_pretrained(folder), encoder.to(placement.device, placement.dtype), weights


def load_encoder(folder: Path, dtype: Any) -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained(folder, dtype=dtype, num_hidden_layers=LAYERS).requires_grad_(False).eval()


def _words(line: str, encoding: Any, cues: list[float]) -> tuple[Word, ...]:
    """Each word of the line that was read, with the mean score of its tokens."""
    scores = {at: cue for (start, end), cue in zip(encoding.offsets, cues, strict=True) for at in range(start, end)}
    spans = [found.span() for found in re.finditer(r"\w+(?:-\w+)*", line) if found.end() - 1 in scores]
    return tuple(Word(a, b, sum(scores.get(at, 0.0) for at in range(a, b)) / (b - a)) for a, b in spans)

"""Natural language inference: does one text follow from another, or contradict it?"""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from memopro.config.models import ModelSettings
from memopro.errors import InputError
from memopro.models.device import place
from memopro.models.hub import loading, running
from memopro.models.meter import count_call

_MAX_TOKENS = 384
_LABELS = {"entailment", "contradiction", "neutral"}


class Nli:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings, self._lock = settings, threading.Lock()  # its tokenizer serves one thread at a time

    def odds(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
        """For each premise and hypothesis, the shares of entailment, contradiction and neutral."""
        with self._lock:
            tokenizer, model, labels = self._parts
            inputs = tokenizer(list(pairs), padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
        count_call(int(inputs["attention_mask"].sum()), 0)
        with running(self.settings.name):
            shares = model(**inputs.to(model.device)).logits.float().softmax(-1).tolist()
        return [dict(zip(labels, row, strict=True)) for row in shares]

    @cached_property
    def _parts(self) -> tuple[Any, Any, list[str]]:
        with loading(self.settings) as folder:
            from transformers import AutoModelForSequenceClassification, AutoTokenizer

            placement = place(self.settings)
            model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=placement.dtype)
            labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
            if set(labels) != _LABELS:
                raise InputError(f"{self.settings.name} is not a three-way NLI model. Change nli.name.")
            return AutoTokenizer.from_pretrained(folder), model.to(placement.device), labels

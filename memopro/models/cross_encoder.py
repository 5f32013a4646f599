"""Runs a small encoder over pairs of texts."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from memopro.config.models import ModelSettings
from memopro.models.batching import by_length
from memopro.models.device import place, prepack
from memopro.models.hub import loading, running

T = TypeVar("T")
Pair = tuple[str, str]

_MAX_TOKENS, _BATCH_TOKENS = 256, 512


class CrossEncoder(ABC, Generic[T]):
    def __init__(self, settings: ModelSettings) -> None:
        self.settings, self._lock = settings, threading.Lock()  # its tokenizer serves one thread at a time

    @abstractmethod
    def _load(self, folder: Path) -> Any: ...

    @abstractmethod
    def _results(self, output: Any, mask: Any) -> list[T]: ...

    def _run(self, pairs: Sequence[Pair]) -> list[T]:
        if not pairs:
            return []
        with self._lock:
            tokenizer, model = self._parts
            tokens = tokenizer(list(pairs), truncation=True, max_length=_MAX_TOKENS)
        found: dict[int, T] = {}
        for batch in by_length([len(row) for row in tokens["input_ids"]], _BATCH_TOKENS):
            padded = tokenizer.pad({key: [rows[n] for n in batch] for key, rows in tokens.items()}, return_tensors="pt")
            with running(self.settings.name):
                output = model(**padded.to(model.device))
                found.update(zip(batch, self._results(output, padded["attention_mask"]), strict=True))
        return [found[n] for n in range(len(pairs))]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        with loading(self.settings) as folder:
            from transformers import AutoTokenizer

            placement = place(self.settings)
            prepack(model := self._load(folder).to(placement.device, placement.dtype))
            return AutoTokenizer.from_pretrained(folder), model

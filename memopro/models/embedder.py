"""Text to unit vectors."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memopro.config.models import EmbedderSettings
from memopro.models.batching import by_length
from memopro.models.device import place, prepack
from memopro.models.hub import loading, running

Vectors = NDArray[np.float32]

_MAX_TOKENS = 256


class Embedder:
    def __init__(self, settings: EmbedderSettings) -> None:
        self.settings = settings
        self._lock = threading.Lock()  # the model is loaded once, and its tokenizer serves one thread at a time
        # All that changes a stored vector.
        parts = [settings.name, settings.revision, settings.pooling, settings.query_prefix, settings.passage_prefix]
        self.signature = " ".join(part.strip() for part in parts if part)

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self.settings.passage_prefix + text for text in texts])

    def queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self.settings.query_prefix + text for text in texts])

    def _embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.empty((0, 0), np.float32)
        with self._lock:
            return unit(self._backend.embed(texts))

    @cached_property
    def _backend(self) -> Any:
        if self.settings.url:
            from memopro.models.server import ServerEmbeddings

            return ServerEmbeddings(self.settings)
        return _LocalEmbeddings(self.settings)


def unit(vectors: NDArray[Any]) -> Vectors:
    return (vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)).astype(np.float32)


class _LocalEmbeddings:
    def __init__(self, settings: EmbedderSettings) -> None:
        with loading(settings) as folder:
            from transformers import AutoModel, AutoTokenizer

            placement = place(settings)
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            self._model = AutoModel.from_pretrained(folder, dtype=placement.dtype).to(placement.device)
            prepack(self._model)
        self._name, self._pooling = settings.name, settings.pooling

    def embed(self, texts: Sequence[str]) -> Vectors:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        tokens = self._tokenizer(list(texts), truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        vectors = np.empty((len(texts), self._model.config.hidden_size), np.float32)
        for batch in by_length([len(row) for row in tokens]):
            ids = pad_sequence([torch.tensor(tokens[n]) for n in batch], True, -1).to(self._model.device)
            mask = ids >= 0
            with running(self._name):
                states = self._model(input_ids=ids.clamp(min=0), attention_mask=mask.long()).last_hidden_state.float()
            pooled = states[:, 0] if self._pooling == "first" else (states * mask[..., None]).sum(1)
            vectors[batch] = pooled.cpu().numpy()
        return vectors

"""Pictures and object names in one vector space, by a SigLIP model."""

import base64
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from PIL.Image import Image
from platformdirs import user_cache_path

from memopro.config.models import ModelSettings
from memopro.errors import InputError
from memopro.models.device import place
from memopro.models.embedder import Vectors, unit
from memopro.models.hub import identity, loading, running
from memopro.models.journal import digest, kept
from memopro.models.meter import count_call
from memopro.models.regions import Box, pooled

LOGIT_SCALE = 112.0
"""SigLIP turns a cosine into a logit by a learnt factor, which is near this for each of its base models."""


class ImageText:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._texts: dict[str, Vectors] = {}

    def texts(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in dict.fromkeys(texts) if text not in self._texts]:
            self._texts.update(zip(new, self._read(new), strict=True))
        return np.stack([self._texts[text] for text in texts])

    def fixed_texts(self, texts: Sequence[str]) -> Vectors:
        """For a long list that is the same at every run, and holds nothing private: its vectors are kept on disk."""
        if any(text not in self._texts for text in texts):
            path = user_cache_path("memopro") / f"texts-v1-{digest([self._identity, texts])}.npy"
            try:
                self._texts.update(zip(texts, np.load(path), strict=True))
            except (OSError, ValueError, EOFError):  # not there yet, or cut short
                with suppress(OSError):  # without the cache it is only slower
                    path.parent.mkdir(parents=True, exist_ok=True)
                    np.save(path, self.texts(texts))
        return self.texts(texts)

    def regions(self, image: Image, boxes: tuple[Box, ...], scale: float = 1.0) -> Vectors:
        """A vector for each box, from one pass over the picture at `scale` times the model's own size."""
        packed = kept(
            lambda: [self._identity, image, boxes, scale],
            lambda: base64.b64encode(self._look(image, boxes, scale).astype("<f2").tobytes()).decode(),
        )
        return np.frombuffer(base64.b64decode(packed), "<f2").reshape(len(boxes), -1).astype(np.float32)

    def _look(self, image: Image, boxes: tuple[Box, ...], scale: float) -> Vectors:
        with self._lock:
            processor, model = self._parts
            count_call(0, 0)
            tower, config = model.vision_model, model.config.vision_config
            side = round(scale * config.image_size / config.patch_size) * config.patch_size
            pixels = processor.image_processor([image], size={"height": side, "width": side}, return_tensors="pt")
            with running(self._settings.name):
                pixels = pixels.pixel_values.to(model.device, tower.head.probe.dtype)
                patches = tower(pixel_values=pixels, interpolate_pos_encoding=True).last_hidden_state
                return unit(pooled(tower.head, patches, boxes).float().cpu().numpy())

    def _read(self, texts: list[str]) -> Vectors:
        with self._lock:
            processor, model = self._parts
            # SigLIP reads its last position, so every text must be padded to the length that it was trained on.
            length = model.config.text_config.max_position_embeddings
            padded = {"padding": "max_length", "max_length": length, "truncation": True, "return_tensors": "pt"}
            batches = (processor(text=texts[start : start + 24], **padded) for start in range(0, len(texts), 24))
            return np.concatenate([self._run(model, batch) for batch in batches])

    def _run(self, model: Any, inputs: Any) -> Vectors:
        with running(self._settings.name):
            return unit(model.get_text_features(**inputs.to(model.device)).pooler_output.float().cpu().numpy())

    @cached_property
    def _identity(self) -> object:
        return identity(self._settings)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        with loading(self._settings) as folder:
            from transformers import AutoConfig, AutoModel, AutoProcessor

            placement = place(self._settings)
            if AutoConfig.from_pretrained(folder).model_type != "siglip":
                raise InputError(f"{self._settings.name} cannot be the spotter. Name a SigLIP model of fixed size.")
            model = AutoModel.from_pretrained(folder, dtype=placement.loading_dtype).to(placement.device)
            placement.finish(model, self._settings)
            return AutoProcessor.from_pretrained(folder), model

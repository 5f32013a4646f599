"""Pictures and object names in one vector space, by a SigLIP or CLIP model."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from PIL.Image import Image
from platformdirs import user_cache_path

from memopro.config.models import ModelSettings
from memopro.models.device import place
from memopro.models.embedder import Vectors, unit
from memopro.models.hub import loading, running
from memopro.models.meter import count_call

# Windows overlap, and a benchmark plays one video under many histories. This many vectors take about 12 MB.
_KEPT_PICTURES = 4096


class ImageText:
    def __init__(self, settings: ModelSettings) -> None:
        with loading(settings) as folder:
            from transformers import AutoModel, AutoProcessor

            placement = place(settings)
            self._processor = AutoProcessor.from_pretrained(folder)
            self._model = AutoModel.from_pretrained(folder, dtype=placement.dtype).to(placement.device)
        self._name = settings.name
        self._identity = f"{folder.resolve()} {placement.dtype}"
        self._texts: dict[str, Vectors] = {}
        self._pictures: OrderedDict[bytes, Vectors] = OrderedDict()

    def texts(self, texts: Sequence[str]) -> Vectors:
        new = [text for text in dict.fromkeys(texts) if text not in self._texts]
        # SigLIP reads its last position, so every text must be padded to the length that it was trained on.
        length = self._model.config.text_config.max_position_embeddings
        for start in range(0, len(new), 24):
            batch = new[start : start + 24]
            inputs = self._processor(
                text=batch, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
            )
            self._texts.update(zip(batch, self._run(self._model.get_text_features, inputs), strict=True))
        return np.stack([self._texts[text] for text in texts])

    def fixed_texts(self, texts: Sequence[str]) -> Vectors:
        """For a long list that is the same at every run, and holds nothing private: its vectors are kept on disk."""
        if any(text not in self._texts for text in texts):
            key = hashlib.blake2b("\n".join([self._identity, *texts]).encode(), digest_size=16).hexdigest()
            path = user_cache_path("memopro") / f"texts-v1-{key}.npy"
            try:
                self._texts.update(zip(texts, np.load(path), strict=True))
            except (OSError, ValueError, EOFError):  # not there yet, or cut short
                with suppress(OSError):  # without the cache it is only slower
                    path.parent.mkdir(parents=True, exist_ok=True)
                    np.save(path, self.texts(texts))
        return self.texts(texts)

    def pictures(self, images: Sequence[Image]) -> Vectors:
        keys = [hashlib.blake2b(image.tobytes(), digest_size=16).digest() for image in images]
        if new := {key: image for key, image in zip(keys, images, strict=True) if key not in self._pictures}:
            inputs = self._processor(images=list(new.values()), return_tensors="pt").to(self._model.dtype)
            self._pictures.update(zip(new, self._run(self._model.get_image_features, inputs), strict=True))
            count_call(0, 0)
        for key in keys:
            self._pictures.move_to_end(key)
        while len(self._pictures) > _KEPT_PICTURES:
            self._pictures.popitem(last=False)
        return np.stack([self._pictures[key] for key in keys])

    def _run(self, tower: Any, inputs: Any) -> Vectors:
        with running(self._name):
            return unit(tower(**inputs.to(self._model.device)).pooler_output.float().cpu().numpy())

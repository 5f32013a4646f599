"""Says how well a text answers a query, from reading the two together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memopro.errors import InputError
from memopro.models.cross_encoder import CrossEncoder


class Reranker(CrossEncoder[float]):
    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """Logits: about -11 for a text that has nothing to do with the query, and over 0 for an answer."""
        return self._run([(query, text) for text in texts])

    def _load(self, folder: Path) -> Any:
        from transformers import AutoModelForSequenceClassification

        model = AutoModelForSequenceClassification.from_pretrained(folder)
        if model.config.num_labels != 1:
            raise InputError(f"{self.settings.name} does not give a pair one score. Change search.reranker.name.")
        return model

    def _results(self, output: Any, mask: Any) -> list[float]:
        return output.logits[:, 0].float().tolist()

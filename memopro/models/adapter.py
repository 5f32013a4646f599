"""Loads a LoRA adapter into a model."""

import warnings
from typing import Any

from memopro.errors import InputError
from memopro.models.hub import fetch


def with_adapter(model: Any, adapter: str, base: str) -> Any:
    """The model with the adapter merged in, which costs nothing at inference."""
    from peft import PeftModel

    with warnings.catch_warnings():
        # An adapter whose weights match no module would load, and silently behave as the base model.
        warnings.filterwarnings("error", message=".*missing adapter keys.*")
        try:
            return PeftModel.from_pretrained(model, fetch(adapter)).merge_and_unload()
        except (UserWarning, ValueError, RuntimeError) as error:
            raise InputError(f"The adapter {adapter} does not fit {base}. Name the model it was trained on.") from error

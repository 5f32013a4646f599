import pytest
from tiny_training import write_model, write_recipe, write_states


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def recipe(tmp_path, tiny):
    return write_recipe(tmp_path / "recipe.yaml", tiny)


@pytest.fixture
def states(tmp_path):
    return write_states(tmp_path / "states")


@pytest.fixture
def outlines(monkeypatch):
    """Stand-ins of about the size of the recipes' models, which are then not looked up on the hub."""
    from transformers import AutoConfig

    from memopro.rl.launch import model_fit
    from memopro.rl.launch.model_outline import Outline, outline_of

    known = {
        "Qwen/Qwen3.8-27B": (27, "qwen3_5", {"text_config": {"num_hidden_layers": 64, "num_attention_heads": 24}}),
        "Qwen/Qwen3-VL-4B-Instruct": (4.4, "qwen3_vl", {"text_config": {"num_key_value_heads": 8}}),
        "google/gemma-4-31B-it": (31, "gemma4", {}),
        "cross-encoder/nli-deberta-v3-base": (0.2, "deberta-v2", {}),
        "HuggingFaceTB/SmolVLM2-256M-Video-Instruct": (0.26, "smolvlm", {"text_config": {"num_key_value_heads": 1}}),
        "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": (0.5, "smolvlm", {"text_config": {"num_key_value_heads": 1}}),
    }

    def look_up(settings):
        if settings.name not in known:
            return outline_of(settings)
        billions, kind, sizes = known[settings.name]
        return Outline(settings.name, AutoConfig.for_model(kind, **sizes), {"BF16": int(billions * 1e9)})

    monkeypatch.setattr(model_fit, "outline_of", look_up)

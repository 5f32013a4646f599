"""`train check` passes only models that exist and fit."""

import json

import pytest
import transformers

from memopro.config.models import ModelSettings
from memopro.doctor.gpu.tiny_models import write_qwen
from memopro.errors import InputError
from memopro.rl.launch import model_fit
from memopro.rl.launch.model_outline import Outline, outline_of
from memopro.rl.training import Training


def check(name, recipe, *settings, profile=None):
    return Training(recipe, profile, settings).checks(None)[name]()


@pytest.mark.parametrize(
    ("recipe", "settings", "name", "says"),
    [
        ("eight-gpus", ["recipe.launch.gpu_memory_gb=40", "recipe.launch.judge_gpus=1"], "memory", "judge_gpus"),
        ("eight-gpus", ["recipe.launch.server_memory=0.4"], "memory", "vLLM has 32 GB. Raise launch.rollout_gpus"),
        ("eight-gpus", ["recipe.launch.gpu_memory_gb=16"], "memory", "of 16"),
        ("one-gpu", ["models.j.name=google/gemma-4-31B-it", "judge.model=j"], "memory", "62 GB of that is the judge"),
        ("one-gpu", ["recipe.model.name=Qwen/Qwen3.8-27B"], "memory", "of 48"),
        ("one-gpu", ["recipe.grpo.trainer.gradient_accumulation_steps=16"], "memory", "of 48"),
        ("one-gpu-clips", ["recipe.grpo.clips=16"], "memory", "of 48"),
        ("one-gpu", ["recipe.sft.trainer.per_device_train_batch_size=8"], "memory", "of 48"),
        ("one-gpu", ["recipe.model.name=cross-encoder/nli-deberta-v3-base"], "models", "cannot see images"),
        ("eight-gpus", ["recipe.max_prompt_tokens=40000"], "models", "reads 32,768 tokens"),
        ("cluster", ["recipe.launch.rollout_gpus=16"], "models", "24 attention heads"),
    ],
)
def test_check_refuses(outlines, recipe, settings, name, says):
    with pytest.raises(InputError, match=says):
        check(name, recipe, *settings)


@pytest.mark.parametrize("setting", ["recipe.model.name", "models.judge.name"])
def test_check_refuses_a_model_that_is_not_there(outlines, setting, tmp_path):
    with pytest.raises(InputError, match="absent cannot be read"):
        check("models", "eight-gpus", f"{setting}={tmp_path / 'absent'}")


def test_a_judge_on_a_server_or_the_cpu_takes_nothing_from_the_gpu(outlines):
    judge = ["models.j.name=google/gemma-4-31B-it", "judge.model=j"]
    for where in ("models.j.device=cpu", "models.j.url=http://127.0.0.1:1/v1"):
        assert "of 48" in check("memory", "one-gpu", *judge, where)


def test_check_tells_of_slow_kernels_for_a_hybrid_alone(outlines, monkeypatch):
    monkeypatch.setattr(model_fit.libraries, "installed", lambda name: None if name.startswith("flash") else "1")
    assert check("models", "eight-gpus").endswith("pip install flash-linear-attention")
    assert "pip" not in check("models", "one-gpu")


def test_an_outline_counts_a_folders_weights_and_refuses_an_unknown_architecture(tmp_path):
    folder = write_qwen(tmp_path / "model", "qwen3_5")
    found = outline_of(ModelSettings(name=str(folder)))
    weights = transformers.AutoModelForImageTextToText.from_pretrained(folder).num_parameters()
    assert (found.billions, found.served_gb) == pytest.approx((weights / 1e9, 2 * weights / 1e9))
    assert found.cache_gb(1000) == pytest.approx(1000 * 256 * 4 / 1e9)  # one layer of three has keys, with one head
    assert Outline("small", None, {"F8_E4M3": 10**9, "BF16": 10**9}).served_gb == 3
    (folder / "config.json").write_text(json.dumps({"model_type": "unheard_of"}))
    with pytest.raises(InputError, match="unheard_of"):
        outline_of(ModelSettings(name=str(folder.rename(tmp_path / "other"))))

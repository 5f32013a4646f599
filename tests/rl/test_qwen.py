"""Tiny random models of the Qwen-VL architectures, with Qwen's own chat templates, on every path in one process."""

import json
import logging
import os
from importlib.resources import files

import pytest
import torch
import transformers
from commands import in_process
from footage import write_clip
from safetensors.torch import load_file

from memopro.config.models import ModelSettings
from memopro.doctor.gpu import inference_probes, training_probes
from memopro.doctor.gpu.fixtures import Stage, conversation, distance
from memopro.errors import MemoproError
from memopro.models.local import qwen_vl
from memopro.models.local.chat_input import Encoder
from memopro.models.local.local_chat import LocalChat
from memopro.rl.recipe import load_recipe
from memopro.rl.states import state_files
from memopro.rl.train.arguments import trainer_arguments
from memopro.rl.train.job import Job
from memopro.rl.train.policy import load_base
from memopro.rl.train.sft import reply_tokens
from memopro.rl.train.shared_prefix import forward
from memopro.rl.training import Training

TEMPLATES = {"qwen3_vl": "qwen3_vl.jinja", "qwen3_5": "qwen3_8.jinja"}


@pytest.fixture(scope="module", params=TEMPLATES)
def stage(request, tmp_path_factory):
    template = files("trl").joinpath("chat_templates", TEMPLATES[request.param]).read_text()
    return Stage(tmp_path_factory.mktemp(request.param), request.param, "float32", 0, template)


@pytest.fixture(scope="module")
def encoder(stage):
    return Encoder(stage.model, ModelSettings(name=str(stage.model)))


def load(stage, shared=False):
    model = transformers.AutoModelForImageTextToText.from_pretrained(stage.model)
    for name, weights in model.named_parameters():
        if name.endswith("A_log"):  # as first drawn, a recurrence forgets within a token, and would hide a lost state
            weights.data.fill_(-6)
    if shared:
        forward.share(model, [model.generation_config.eos_token_id], is_sharded=shared == "sharded")
    return model


def patches_of(model):
    seen = []
    model.model.visual.patch_embed.register_forward_hook(lambda *hook: seen.append(len(hook[2])))
    return seen


def test_both_modes_decide_as_the_plain_model_does(stage):
    assert "are 0.00% from float32" in inference_probes.check_decisions(stage)


def test_a_frame_is_encoded_once_for_both_modes(stage):
    chat = LocalChat(ModelSettings(name=str(stage.model)))
    seen = patches_of(chat._model)
    for mode in ("window", "streaming"):
        chat.next_logits(conversation(mode))
    assert len(seen) == 4


def test_the_doctor_notices_images_that_are_encoded_wrongly(stage, monkeypatch):
    monkeypatch.setattr(qwen_vl, "digest", lambda _: "all alike")
    with pytest.raises(MemoproError, match="from float32 on the CPU"):
        inference_probes.check_decisions(stage)


def test_a_taught_reply_follows_the_prompt_and_ends_its_turn(stage, encoder):
    tokens = reply_tokens(encoder, conversation("streaming"), "Due | Feed it.", [encoder.tokenizer.eos_token_id])
    assert encoder.tokenizer.decode(tokens) == "Due | Feed it.<|im_end|>"


@pytest.mark.parametrize("shared", [True, "sharded"])
def test_a_tree_gives_the_logits_and_gradients_of_its_rows(stage, encoder, shared):
    """The replies are alike, part at once, part after one token, or end within another."""
    replies = torch.tensor([[7, 8, 9], [7, 8, 9], [9, 9, 9], [7, 7, 0], [7, 8, 0], [7, 0, 0]])
    prompts = [*[conversation("window")] * 4, conversation("streaming", 128), conversation("window", turn=9)]
    inputs = dict(encoder.encode(*prompts))
    for name, more in {
        "input_ids": replies,
        "attention_mask": replies.sign(),
        "mm_token_type_ids": 0 * replies,
    }.items():
        inputs[name] = torch.cat([inputs[name], more], 1)
    found = []
    for model in (load(stage, shared), load(stage)):
        model.model.visual.requires_grad_(False)
        logits = model(**inputs, use_cache=False, logits_to_keep=3).logits[replies > 0]
        logits.logsumexp(-1).add(logits[:, 5]).sum().backward()
        found.append((logits, [weights.grad for weights in model.get_decoder().layers.parameters()]))
    assert distance(found[0][0], found[1][0]) < 1e-5
    assert max(map(distance, found[0][1], found[1][1])) < 1e-3


@pytest.mark.parametrize("modes", [["window"] * 4, ["window", "window", "streaming"]], ids=["unpadded", "padded"])
def test_generation_reads_a_repeated_prompt_once_and_draws_the_same_replies(stage, encoder, modes):
    inputs, replies, rows = encoder.encode(*map(conversation, modes)), [], []
    for model in (load(stage, shared=True), load(stage)):
        model.get_decoder().norm.register_forward_hook(lambda *hook: rows.append(len(hook[2])))
        torch.manual_seed(0)
        replies.append(model.generate(**inputs, do_sample=True, top_k=2, max_new_tokens=6))
    assert torch.equal(*replies) and rows[0] == len(set(modes)) < rows[5]


def test_grpo_with_sharing_has_trls_losses_and_gradients_and_keeps_groups_whole(stage, tmp_path):
    start, logs, patches, batches = training_probes.trained(stage, "sft"), [], [], []
    for share in (True, False):
        own = [f"share={share}", "grpo.trainer.optim=sgd", "grpo.trainer.learning_rate=1", "trainer.report_to=[]"]
        setup = Training(str(stage.recipe), None, [stage.judge_setting, *(f"recipe.{one}" for one in own)])
        job = Job("grpo", setup.recipe, state_files.load(stage.states), tmp_path / str(share), start, setup.judging)
        base = load_base(job.recipe, job.encoder)
        patches.append(patches_of(base.model))
        if share:
            base.model.model.register_forward_pre_hook(lambda *hook: batches.append(hook[2]), with_kwargs=True)
        logs.append(job.run(base).state.log_history[:2])
    for ours, theirs in zip(*logs, strict=True):
        assert theirs["grad_norm"] > 0.01
        for key in ("loss", "grad_norm"):
            assert ours[key] == pytest.approx(theirs[key], rel=1e-3, abs=1e-6)
    assert logs[0][1]["kl"] > 0
    ours, theirs = (load_file(tmp_path / str(share) / "adapter_model.safetensors") for share in (True, False))
    assert all(torch.allclose(ours[name], theirs[name], atol=1e-5) and ".language_model." in name for name in theirs)
    assert sum(patches[1]) == 12 * sum(patches[0])
    shown = [batch["pixel_values"].chunk(4) for batch in batches if batch.get("use_cache") is False]
    assert len(shown) == 8 and all(torch.equal(rows[0], row) for rows in shown for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", [training_probes.check_sft, training_probes.check_grpo, inference_probes.check_adapter]
)
def test_training_resumes_and_its_adapter_loads_and_merges(stage, check):
    assert " 0.00% from" in check(stage)


@pytest.mark.slow
def test_a_group_that_is_skipped_takes_its_images_with_it(stage):
    whole = ["grpo.trainer.beta=0", "grpo.trainer.per_device_train_batch_size=8", "grpo.trainer.optim=sgd"]
    runs = [
        training_probes.trained(stage, "grpo", skip, [*whole, f"grpo.skip_idle={skip}"]) for skip in ("true", "false")
    ]
    logs = [json.loads((run / "trainer_state.json").read_text())["log_history"][0] for run in runs]
    assert 0 < logs[0]["frac_reward_zero_std"] < 1
    assert logs[0]["grad_norm"] == pytest.approx(logs[1]["grad_norm"], rel=1e-4)


@pytest.mark.slow
@pytest.mark.models
@pytest.mark.parametrize("mode", ["window", "streaming"])
def test_the_gpu_profile_watches_a_video(stage, mode, tmp_path):
    """A random model would never end its reason, so this one leans towards the bar, the N of silence and the end."""
    model, processor = load(stage), transformers.AutoProcessor.from_pretrained(stage.model)
    leanings = [(["<|im_end|>"], 30.0), ("|", 20.0), (" ", 8.0), ("N", 4.0), ("NO", 20.0), ("O_", 20.0)]
    model.generation_config.sequence_bias = [
        [[processor.tokenizer.encode(mark)[0] for mark in marks], bias] for marks, bias in leanings
    ]
    for part in (model, processor):
        part.save_pretrained(tmp_path / "leaning")
    write_clip(tmp_path / "walk.mp4", 6)
    (tmp_path / "notes.txt").write_text("The tap drips\n")
    assert in_process("remember", tmp_path / "notes.txt").returncode == 0
    settings = [
        f"models.main.name={tmp_path / 'leaning'}",
        "generator.needs_evidence=false",
        "models.main.image_side=96",
    ]
    options = [word for setting in settings for word in ("--set", setting)]
    words = ["watch", tmp_path / "walk.mp4", "--config", "gpu", "--mode", mode, "--trace", tmp_path / "trace", *options]
    done = in_process(*words)
    assert done.returncode == 0, done.stderr
    decisions = json.loads((tmp_path / "trace").read_text())["decisions"]
    assert len(decisions) > 1
    assert {(one["outcome"], one["stages"]["generator"]["calls"]) for one in decisions} == {("silent", 1)}


def test_a_slow_kernel_is_warned_of_and_none_is_fetched(stage, caplog, monkeypatch):
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    logging.Logger.warning_once.cache_clear()
    chat = LocalChat(ModelSettings(name=str(stage.model)))
    chat.next_logits(conversation("window"))
    assert ("flash-linear-attention" in caplog.text) == (stage.family == "qwen3_5")
    assert not chat._model.use_kernels and os.environ["USE_HUB_KERNELS"] == "NO"


def test_one_process_keeps_to_one_of_the_gpus_that_it_sees(monkeypatch, tmp_path):
    monkeypatch.delenv("ACCELERATE_USE_CPU", raising=False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 8)
    arguments = trainer_arguments(load_recipe("one-gpu", {"trainer.bf16": False}), "grpo", tmp_path)
    assert (arguments.n_gpu, arguments.train_batch_size) == (1, 4)

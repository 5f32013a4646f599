"""Real TRL and PEFT on a tiny VLM, in this process."""

import json
import logging
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from commands import in_process
from fakes import NOW, ScriptedChat
from PIL import Image
from safetensors.torch import load_file, save_file
from tiny_training import state, write_model

from memopro import Config
from memopro.agent.generators import VlmGenerator
from memopro.agent.grammar import YES_OR_NO
from memopro.agent.messages import ROUNDS
from memopro.agent.perception.sight import Sight
from memopro.agent.step import Decision
from memopro.assembly import Assembly
from memopro.bench.cache import NOW as BENCH_NOW
from memopro.config.models import ModelSettings
from memopro.errors import InputError
from memopro.memory.entry import Entry
from memopro.models.chat import Message
from memopro.models.deferred_chat import DeferredChat
from memopro.proposals.drafts import Evidence, Reminder
from memopro.rl.evaluate.exam import _replies
from memopro.rl.rewards.reward import Rollout, Scored
from memopro.rl.states import state_files
from memopro.rl.states.clips import Clip, Spoken
from memopro.rl.states.collector import Collector, _found
from memopro.rl.states.footage import Label
from memopro.rl.states.targets import SILENCE
from memopro.rl.train.compute import passes_of
from memopro.rl.train.job import Job
from memopro.rl.train.likely_replies import _follow, openings
from memopro.rl.train.logs import Replies
from memopro.rl.train.merge import merge
from memopro.rl.train.policy import Policy, encoder_of, load_base
from memopro.rl.training import Training
from memopro.video.frames import EarlierDecision, Frame, View

pytestmark = pytest.mark.models
WEIGHTS = "adapter_model.safetensors"


@pytest.fixture
def job(recipe, profile, states, tmp_path):
    def make(stage, out, *settings, start=None, on=states):
        setup = Training(str(recipe), str(profile), [f"recipe.{setting}" for setting in settings])
        return Job(stage, setup.recipe, state_files.load(on), tmp_path / out, start and tmp_path / start, setup.judging)

    return make


def same_weights(one, other, **tolerance):
    ours, theirs = load_file(one / WEIGHTS), load_file(other / WEIGHTS)
    return all(torch.allclose(ours[name], theirs[name], **tolerance) for name in ours)


def confidence(model, **settings):
    question = [Message("user", "Is it red?", (Image.new("RGB", (48, 36), "red"),))]
    # Left to itself, a newer CPU picks bfloat16, in which a merged adapter rounds differently.
    exact = ModelSettings(name=str(model), image_side=64, dtype="float32", **settings)
    return DeferredChat(exact).reply(question, YES_OR_NO).confidence


@pytest.mark.parametrize("kind", ["two-part", "vlm"])
def test_training_and_inference_read_the_same_tokens(job, tmp_path, kind):
    from trl.data_utils import prepare_multimodal_messages

    config, frame = Config.load("cpu", {"generator.kind": kind}), Frame(3, Image.new("RGB", (90, 60), "red"))
    view, sight = (
        View(3, (frame, frame), (EarlierDecision(replace(frame, t=1), "Mend it."),)),
        Sight(("tap",), {"tap": 4.2}),
    )
    evidence = Evidence("[2026-06-30] The <image> tap drips", (Entry(1, "a", "The <image> tap drips", NOW),), "tap")
    said, chat = (Reminder(1, "Mend it.", (), evidence),), ScriptedChat("no | NO_REMINDER")
    VlmGenerator(chat, True, BENCH_NOW.date, ROUNDS[config.generator.prompt]).decide(view, sight, evidence, said)

    collector = Collector(Assembly(config), None, state_files.Pictures(tmp_path / "own"), 0.5, 20)
    found = _found(evidence, Label("tap"), SimpleNamespace(word=str))
    turn = collector._turn(SimpleNamespace(now=BENCH_NOW), Decision(view, sight), found, Label("tap"), ())
    clip = Clip("a", "v", "h", "window", config.generator.prompt, str(BENCH_NOW.date()), 4, {}, {}, (turn,))
    made = clip.state(turn, [Spoken(replace(turn, t=1), "Mend it.")])
    state_files.save(tmp_path / "own", {"train": [made, replace(made, kind="due")]}, config.generator.prompt)
    trained = {}
    for stage in ("sft", "grpo"):
        one = job(stage, stage, f"{stage}.trainer.max_steps=1", on=tmp_path / "own")
        trained[stage] = one.run()
    wanted = one.encoder.encode(chat.asked[0][0])["input_ids"][0].tolist()
    row = trained["grpo"].train_dataset[0]
    assert trained["grpo"]._tokenize_prompts([prepare_multimodal_messages(row["prompt"], row["images"])])[0] == [wanted]
    batch = trained["sft"].collate([(made, "Due | Mend it.")])
    assert batch["input_ids"][0].tolist() == wanted + batch["reply"][0].tolist()
    assert one.encoder.tokenizer.decode(batch["reply"][0]) == " Due | Mend it.<end_of_utterance>"


def test_an_adapter_of_format_1_is_still_asked_as_it_was_trained(job, tiny, tmp_path):
    job("sft", "old").run()
    record = json.loads((path := tmp_path / "old/training.json").read_text())
    config = Config.load("cpu", {"models.main.name": str(tiny), "generator.adapter": str(tmp_path / "old")})
    tap, bin_ = (Evidence(text, (Entry(n, text, text, NOW),), text) for n, text in enumerate(["tap", "bin"]))
    view, said = View(0, (Frame(0, Image.new("RGB", (8, 8))),)), [Reminder(0, "Mend it.", (), tap)]
    shown = []
    for version in (1, 2):
        path.write_text(json.dumps(record | {"version": version}))
        asking = Assembly(config)._generator(None, date.today, None)._asking
        shown += [asking(view, Sight(), one, said, date.min)[0].text.splitlines()[-1] for one in (tap, bin_)]
    assert shown == ["I have said this already.", "This is unsaid.", "Said: Mend it.", "Said: Mend it."]


def test_sharing_changes_no_weight_and_encodes_each_image_once(job, tmp_path):
    job("sft", "warm").run()
    encoded = {}
    for share in (True, False):
        batch = ["grpo.skip_idle=false", "grpo.trainer.per_device_train_batch_size=8", "trainer.optim=sgd"]
        one = job("grpo", str(share), f"share={share}", *batch, "grpo.trainer.learning_rate=1", start="warm")
        base, seen = load_base(one.recipe, one.encoder), encoded.setdefault(share, [])
        base.model.model.vision_model.embeddings.register_forward_hook(lambda *h, seen=seen: seen.append(len(h[2])))
        one.run(base)
    assert sum(encoded[True]) == 4 and sum(encoded[False]) >= 32
    assert same_weights(tmp_path / "True", tmp_path / "False", atol=1e-5)
    assert not same_weights(tmp_path / "True", tmp_path / "warm", atol=1e-4)


def test_a_run_leaves_a_language_adapter_that_loads_merges_and_is_refused_elsewhere(job, tiny, tmp_path):
    job("sft", "warm", "sft.trainer.learning_rate=0.1").run()
    job("grpo", "run", start="warm").run()
    run = tmp_path / "run"
    assert all(".text_model." in name for name in load_file(run / WEIGHTS))
    assert "GRPO" in (run / "README.md").read_text() and list(run.glob("runs/*/events*"))
    logged = json.loads((run / "trainer_state.json").read_text())["log_history"][0]
    assert {"reward/due", "speak_rate", "frac_reward_zero_std", "kl", "judge_failed"} <= set(logged)

    merge(run, tmp_path / "whole", "float32")
    assert confidence(tiny) != confidence(tiny, adapter=str(run)) == pytest.approx(confidence(tmp_path / "whole"))
    with pytest.raises(InputError, match="was trained on"):
        confidence(write_model(tmp_path / "other", seed=1), adapter=str(run))
    wrong_prompt = {"models.main.name": str(tiny), "generator.adapter": str(run), "generator.kind": "vlm"}
    with pytest.raises(InputError, match=r"generator\.kind=two-part"):
        Assembly(Config.load("cpu", wrong_prompt)).download()
    save_file({name: tensor * 0 for name, tensor in load_file(run / WEIGHTS).items()}, run / WEIGHTS)
    with pytest.raises(InputError, match="changes nothing"):
        confidence(tiny, adapter=str(run))


def test_a_stopped_run_resumes_from_its_last_whole_checkpoint_to_the_same_weights(job, tmp_path):
    job("sft", "warm").run()
    job("grpo", "straight", "grpo.trainer.max_steps=3", start="warm").run()
    job("grpo", "stopped", start="warm").run()
    (tmp_path / "stopped/checkpoint-2/trainer_state.json").write_text('{"glo')
    job("grpo", "stopped", "grpo.trainer.max_steps=3", start="warm").run()
    steps = [json.loads(line)["step"] for line in (tmp_path / "stopped/replies-0.jsonl").read_text().splitlines()]
    assert steps[::4] == [1, 2, 2, 3]
    assert same_weights(tmp_path / "straight", tmp_path / "stopped", atol=1e-6)


def test_whole_clips_train_on_what_is_drawn_and_resume_to_the_same_weights(job, tmp_path, monkeypatch):
    """The tiny model's words are noise, so their first token stands for its choice."""
    monkeypatch.setattr("memopro.rl.train.grpo.Grpo._text", lambda _, tokens: ["a | Mend it.", SILENCE][tokens[0] % 2])
    monkeypatch.setattr(
        "memopro.rl.train.grpo.Rollout", lambda state, text, _, *rest: Rollout(state, text, True, *rest)
    )
    settings = ["grpo.clips=1", "grpo.resample=9", "grpo.balance=true", "grpo.trainer.per_device_train_batch_size=8"]
    log = job("grpo", "straight", *settings).run().state.log_history
    assert all(step["frac_reward_zero_std"] == 0 and step["grad_norm"] > 0 for step in log[:2])
    assert "said" in {json.loads(line)["kind"] for line in (tmp_path / "straight/replies-0.jsonl").open()}
    job("grpo", "stopped", *settings, "grpo.trainer.max_steps=1").run()
    job("grpo", "stopped", *settings).run()
    assert same_weights(tmp_path / "straight", tmp_path / "stopped", atol=1e-6)
    assert passes_of(tmp_path / "straight") == passes_of(tmp_path / "stopped") > log[0]["passes"]


def test_replies_drawn_against_drafts_are_those_of_plain_decoding(job, tmp_path):
    one = job("sft", "warm", "sft.trainer.learning_rate=0.03", "sft.trainer.max_steps=12", "lora.rank=8")
    policy = Policy(one.run().model.eval(), one.encoder, True)
    plain = [_replies(policy, one.states, [state], 16)[0].text for state in one.states.train[:4]]
    opened = one.encoder.tokenizer.batch_decode(openings(policy, one.states, one.states.train[:4], 0), True)
    assert all(start and whole.startswith(start) for start, whole in zip(opened, plain, strict=True))


def test_a_draft_is_followed_by_the_policys_own_odds():
    torch.manual_seed(0)
    odds = {(): [0.7, 0.3, 0], (0,): [0, 0.5, 0.5], (0, 1): [1.0, 0, 0]}
    logits = {start: torch.tensor(shares).log() for start, shares in odds.items()}
    drawn = Counter(tuple(_follow(logits, 1.0)) for _ in range(2000))
    assert drawn == pytest.approx({(1,): 600, (0, 2): 700, (0, 1, 0): 700}, abs=70)


def test_train_all_ends_with_a_table_in_which_sft_has_had_grpos_compute(recipe, profile, states, tmp_path, monkeypatch):
    (out := tmp_path / "all").mkdir()
    states.rename(out / "states")
    monkeypatch.setattr("memopro.rl.states.builder.uids_of", lambda _: "")
    monkeypatch.setattr("memopro.rl.launch.preflight.check_judge", str)  # the mock passes everything
    words = ["train", "all", tmp_path, "--out", out, "--recipe", recipe, "--config", profile]
    done = in_process(*words)
    rows = {row["name"]: row for row in json.loads((out / "table.json").read_text())["rows"]}
    assert (
        rows["GRPO"]["passes"]
        <= 1.1 * rows["SFT"]["passes"]
        <= 1.1 * (rows["GRPO"]["passes"] + rows["Warm start"]["passes"])
    )
    assert "GRPO is in part WORSE than No adapter" in done.stdout and "watch without one" in done.stderr
    assert (out / "table.png").exists() and list(rows)[:3] == ["Any unsaid evidence", "No adapter", "Base model"]


def test_no_layer_of_the_vision_tower_is_trained_behind_kept_images(job, tmp_path):
    from peft import LoraConfig, get_peft_model

    with pytest.raises(InputError, match="language model has no fc1"):
        (one := job("sft", "new", "lora.targets=fc1")).run()
    seeing = get_peft_model(load_base(one.recipe, one.encoder).model, LoraConfig(target_modules=["q_proj"]))
    seeing.save_pretrained(tmp_path / "seeing")
    with pytest.raises(InputError, match="share=false"):
        job("sft", "more", "share=true", start="seeing").run()


def test_a_finished_stage_is_not_trained_further(recipe, profile, states, tmp_path):
    setup, weights = Training(str(recipe), str(profile), []), tmp_path / "run" / WEIGHTS
    assert setup.train("sft", states, tmp_path / "run", None, 1) == 1
    before = weights.read_bytes()
    assert (setup.train("sft", states, tmp_path / "run", None, 1), weights.read_bytes()) == (1, before)


def test_another_runs_folder_and_a_long_prompt_are_refused_before_the_model_loads(job, tmp_path, monkeypatch):
    job("sft", "run").folder.claim()
    monkeypatch.setattr("memopro.rl.train.policy.load_base", None)
    with pytest.raises(InputError, match="another run, with other learning_rate"):
        job("sft", "run", "sft.trainer.learning_rate=0.5")
    with pytest.raises(InputError, match="other files"):
        job("sft", "states")
    with pytest.raises(InputError, match=r"a at \d s .* allows 20"):
        job("sft", "new", "max_prompt_tokens=20").run()
    assert not (tmp_path / "new").exists()


def test_the_length_that_is_checked_is_the_true_one(states, tiny):
    from memopro.rl.launch.preflight import check_lengths

    loaded, encoder = state_files.load(states), encoder_of(ModelSettings(name=str(tiny), image_side=128))
    longest = encoder.encode(*map(loaded.messages, loaded.train))["input_ids"].shape[1]
    assert f"has {longest} tokens" in check_lengths(loaded, encoder, longest)


@pytest.mark.parametrize(
    ("all_wrong", "rewards", "learns"), [("hint", [-1, -1, -1, 1], True), ("ignore", [-1] * 4, False)]
)
def test_a_hint_gives_a_group_that_is_all_wrong_something_to_learn_from(job, tmp_path, all_wrong, rewards, learns):
    logged = job("grpo", "run", f"grpo.all_wrong={all_wrong}").run().state.log_history[0]
    replies = [json.loads(line) for line in (tmp_path / "run/replies-0.jsonl").read_text().splitlines()]
    assert [reply["reward"] for reply in replies] == rewards * 2
    assert (logged["grad_norm"] > 0, logged["reward/all"], logged["speak_rate"]) == (learns, -1, 0)


@pytest.mark.parametrize(("action", "warned"), [("silent", True), ("spoke", False)])
def test_a_collapse_to_silence_is_warned_of(tmp_path, caplog, action, warned):
    replies = Replies(SimpleNamespace(output_dir=Path(tmp_path), process_index=0, report_to=[]))
    with caplog.at_level(logging.WARNING):
        replies.add([Scored(Rollout(state(), "x"), action, -1.0)] * 48, 1, lambda *_: None)
    assert ("collapsed to silence" in caplog.text) == warned

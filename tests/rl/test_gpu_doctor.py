"""`doctor --gpu`: its report, and the probes that start other processes."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from commands import in_process

from memopro.doctor.gpu import report, training_probes, vllm_probe
from memopro.doctor.gpu.fixtures import SkippedError, Stage
from memopro.errors import MemoproError
from memopro.rl.launch import launcher, libraries, preflight
from memopro.rl.training import Training

# It answers with the key alone, and in the form that it is asked for.
STAND_IN = """
import json, sys, uvicorn
from fastapi import FastAPI
from memopro.rl.launch.vllm_auth import RequireKey
app = FastAPI()
app.add_middleware(RequireKey)
app.add_api_route("/health", lambda: {})
@app.post("/v1/chat/completions")
def complete(body: dict):
    held = body.get("structured_outputs", {})
    text = "Yes" if "choice" in held else "a | NO_REMINDER" if held else json.dumps({"open": True})
    return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[sys.argv.index("--port") + 1]), log_level="error")
"""


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"), "qwen3_5", "float32", 0)


def test_a_failure_is_reported_with_its_frames_and_the_rest_still_run(monkeypatch):
    def absent(_):
        raise SkippedError("It needs more.")

    monkeypatch.setattr(report, "_FOR_EACH", {"broken": lambda _: torch.nn.Linear(2, 2)(torch.ones(3))})
    monkeypatch.setattr(report, "_FOR_THE_HYBRID", {"absent": absent, "sound": lambda _: "Fine."})
    done = in_process("doctor", "--gpu", "--json")
    rows = {row["check"]: row for row in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 1 and f"torch {libraries.installed('torch')}" in rows["versions"]["detail"]
    assert [rows[f"qwen3_5 {name}"]["status"] for name in ("broken", "absent", "sound")] == ["failed", "skipped", "ok"]
    broken = rows["qwen3_vl broken"]["detail"]
    assert 'File "torch/nn/modules/linear.py"' in broken and "RuntimeError" in broken and sys.prefix not in broken
    assert (rows["device"]["status"] == "ok") == (torch.cuda.is_available() or torch.backends.mps.is_available())


def test_a_result_that_is_not_a_number_fails(stage):
    with pytest.raises(MemoproError, match="nan"):
        stage.compare(torch.tensor([torch.nan]), torch.ones(1), "another")


def test_the_server_probe_starts_its_server_on_the_first_gpu_and_brings_the_key(stage, monkeypatch):
    started = []

    def standing_in(command):
        started.append(command)
        return launcher.serving(replace(command, argv=[sys.executable, "-c", STAND_IN, *command.argv[3:]]))

    monkeypatch.setattr(vllm_probe, "serving", standing_in)
    monkeypatch.setattr(libraries, "installed", lambda _: "1")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "keep to a choice" in vllm_probe.check_server(replace(stage, gpus=1))
    assert started[0].variables["CUDA_VISIBLE_DEVICES"] == "0"


@pytest.mark.parametrize(("gpus", "shares"), [(2, ["1", "0"]), (8, ["2", "0,1"])])
def test_the_rollout_probe_gives_the_server_a_gpu_of_its_own(stage, gpus, shares, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    changes = [f"recipe.{change}" for change in training_probes.rollout_changes(gpus)]
    setup = Training(str(replace(stage, gpus=gpus).recipe), None, changes)
    preflight.check_split(setup.recipe)
    commands = setup.plan("grpo", Path(), Path(), None, None).commands()
    assert [command.variables["CUDA_VISIBLE_DEVICES"] for command in commands] == shares


@pytest.mark.slow
def test_fsdp_on_two_processes_learns_what_one_does_and_resumes(tmp_path):
    stage = Stage(tmp_path, "qwen3_5", "float32", 0)
    assert " 0.00% from that on one" in training_probes.check_fsdp_sft(stage)
    assert "from that of an unbroken run" in training_probes.check_fsdp_grpo(stage)
    assert (tmp_path / "grpofsdp/checkpoint-1/pytorch_model_fsdp.bin").exists()

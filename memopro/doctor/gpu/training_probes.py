"""Probes of training: in this process, and through `memopro train` where a recipe starts others."""

import json
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors.torch import load_file

from memopro.doctor.gpu.fixtures import SkippedError, Stage, distance
from memopro.errors import MemoproError
from memopro.models.local.adapter import RECORD, WEIGHTS, record_of
from memopro.rl.launch import libraries
from memopro.rl.launch.plan import LOOPBACK
from memopro.rl.training import Training

Step = Literal["sft", "grpo"]

_LONGEST_S, _SHOWN_LINES = 900, 30
_FAULT = re.compile(r"^memopro: |\wError: |what\(\): ")
FSDP = ("launch.launcher=accelerate", "launch.processes=2", "sft.trainer.per_device_train_batch_size=2")


def check_sft(stage: Stage) -> str:
    ours, plain = trained(stage, "sft"), trained(stage, "sft", "plain", ["share=false"])
    return f"With sharing, the update is {stage.compare(_update(ours), _update(plain), 'that without')}."


def check_grpo(stage: Stage, name: str = "", changes: Sequence[str] = ()) -> str:
    run = trained(stage, "grpo", name, changes)
    _check_moved(stage, run)
    stopped = Path(shutil.copytree(run, run.with_name(f"{run.name}resumed")))
    shutil.rmtree(stopped / "checkpoint-2")
    (stopped / WEIGHTS).unlink()
    (stopped / RECORD).write_text(json.dumps(record_of(stopped) | {"steps": None}), "utf-8")
    resumed, start = trained(stage, "grpo", f"{name}resumed", changes), _update(trained(stage, "sft"))
    found = stage.compare(_update(resumed) - start, _update(run) - start, "that of an unbroken run")
    return f"Two steps ran. Resumed after one, the update is {found}."


def check_fsdp_sft(stage: Stage) -> str:
    _need_two(stage)
    sharded, alone = trained(stage, "sft", "fsdp", FSDP), trained(stage, "sft")
    return f"On two processes, the update is {stage.compare(_update(sharded), _update(alone), 'that on one')}."


def check_fsdp_grpo(stage: Stage) -> str:
    _need_two(stage)
    return check_grpo(stage, "fsdp", FSDP)


def check_rollouts(stage: Stage) -> str:
    if stage.gpus < 2 or not libraries.installed("vllm"):
        raise SkippedError('It needs two CUDA GPUs and the "vllm" extra.')
    _check_moved(stage, trained(stage, "grpo", "vllm", rollout_changes(stage.gpus)))
    return f"Two steps ran, with weights sent to vLLM from {'two processes' if stage.gpus > 2 else 'one process'}."


def rollout_changes(gpus: int) -> list[str]:
    served = ["grpo.trainer.use_vllm=true", "launch.rollout_gpus=1", "launch.server_memory=0.5"]
    return [*served, *(FSDP if gpus > 2 else ["launch.launcher=torchrun"])]


def trained(stage: Stage, step: Step, name: str = "", changes: Sequence[str] = ()) -> Path:
    """The folder of a finished run. GRPO goes on from the warm start."""
    if libraries.missing():
        raise SkippedError('It needs the "train" extra.')
    out, start = stage.folder / f"{step}{name}", trained(stage, "sft") if step == "grpo" else None
    settings = [stage.judge_setting, *(f"recipe.{change}" for change in changes)]
    training = Training(str(stage.recipe), None, settings)
    if training.recipe.launch.launcher == "none":
        training.train(step, stage.states, out, start, 2)
    else:
        options = [word for one in (*settings, f"recipe.launch.port={free_port()}") for word in ("--set", one)]
        _run(
            step, stage.states, "--recipe", stage.recipe, "--out", out, *(["--from", start] if start else []), *options
        )
    return out


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return min(listener.getsockname()[1], 65532)


def _run(*words: object) -> None:
    command = [sys.executable, "-m", "memopro", "train", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as process:
        try:
            log, fault = process.communicate(timeout=_LONGEST_S)[0], "failed"
        except subprocess.TimeoutExpired:
            process.terminate()
            log, fault = process.communicate()[0], f"hung for {_LONGEST_S // 60} minutes"
        finally:
            process.terminate()  # not a kill, so that it ends its own processes
    if process.returncode:
        # A launcher's own traceback follows that of the process which failed.
        lines = log.splitlines()
        end = next((n + 1 for n, line in enumerate(lines) if _FAULT.search(line)), len(lines))
        raise MemoproError("\n".join([f"`memopro train {words[0]}` {fault}:", *lines[:end][-_SHOWN_LINES:]]))


def _need_two(stage: Stage) -> None:
    if stage.gpus == 1:
        raise SkippedError("It needs two GPUs.")


def _check_moved(stage: Stage, run: Path) -> None:
    if not distance(_update(run), _update(trained(stage, "sft"))) > 0:
        raise MemoproError("GRPO left the adapter unchanged, or made it not a number.")


def _update(run: Path) -> Any:
    """LoRA's second matrices, which start at zero."""
    return torch.cat([value.flatten() for name, value in sorted(load_file(run / WEIGHTS).items()) if "lora_B" in name])

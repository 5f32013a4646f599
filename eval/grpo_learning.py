"""Does GRPO learn when to speak? It and SFT go on from one warm start that ignores the state, with equal compute.

python -m eval.grpo_learning STATES --out DIR [--seeds 0 1 2] [--set recipe.KEY=VALUE]...

Compute is counted in passes of one token through the language model, a backward pass being one more. Run it again to
resume, or to draw the table and the curve from seeds that ran side by side.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import TrainerCallback

from memopro.cli.output import show_log
from memopro.files import write_whole
from memopro.rl import state_files
from memopro.rl.evaluation import evaluate, figures
from memopro.rl.job import Job, Stage
from memopro.rl.logs import as_json
from memopro.rl.policy import encoder_of, load_base
from memopro.rl.setup import Setup
from memopro.rl.states import even

# SFT stops when it has had GRPO's compute, so it has no end to decay towards. Its rate is GRPO's.
_RIGHT = ["actions=right", "trainer.max_steps=100000", "trainer.lr_scheduler_type=constant"]


class Meter(TrainerCallback):  # type: ignore[misc]
    def __init__(self, decoder: Any) -> None:
        self.passes, self.most = 0, float("inf")
        decoder.norm.register_forward_hook(self._count)

    def _count(self, _layer: Any, _inputs: Any, states: Any) -> None:
        self.passes += states.shape[0] * states.shape[1] * (1 + torch.is_grad_enabled())

    def on_step_end(self, _args: Any, _state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop |= self.passes >= self.most


class Experiment:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._states = args, state_files.load(args.states)
        self._setup = Setup(args.recipe, None, args.set)
        self._base = load_base(self._setup.recipe, encoder_of(self._setup.recipe.model))
        self._meter = Meter(self._base.model.get_decoder())

    def result(self, name: str, stage: Stage, settings: list[str], most: float = float("inf")) -> dict[str, Any]:
        if not (path := self._args.out / f"{name}.json").exists():
            write_whole(path, json.dumps(self._run(name, stage, settings, most)))
        return json.loads(path.read_text())

    def _run(self, name: str, stage: Stage, settings: list[str], most: float) -> dict[str, Any]:
        recipe, out = Setup(self._args.recipe, None, [*self._args.set, *settings]).recipe, self._args.out
        job = Job(
            stage, recipe, self._states, out / name, None if name == "warm" else out / "warm", self._setup.judging
        )
        if job.folder.last_checkpoint():
            raise SystemExit(f"{out / name} was stopped halfway, so its compute is unknown. Delete it.")
        self._meter.passes, self._meter.most = 0, most
        trainer = job.run(self._base, [self._meter])
        run = {"passes": self._meter.passes, "steps": trainer.state.global_step, "log": trainer.state.log_history}
        chosen, cap = even(self._states.test, 0, self._args.limit), recipe.grpo.trainer["max_completion_length"]
        scored = evaluate(replace(self._base, model=trainer.model), self._states, chosen, job.reward(), cap)
        trainer.model.unload()
        return run | {"figures": figures(scored), "replies": list(map(as_json, scored))}


def table(columns: dict[str, list[dict[str, Any]]]) -> str:
    def cell(runs: list[dict[str, Any]], value: Callable[[dict[str, Any]], float], form: str) -> str:
        values = list(map(value, runs))
        return f"{fmean(values):{form}}" + f" ({min(values):{form}} to {max(values):{form}})" * (len(set(values)) > 1)

    lines = [["Kind", "n", *columns], ["---"] * (2 + len(columns))]
    for n, row in enumerate(next(iter(columns.values()))[0]["figures"]):
        rewards = (cell(runs, lambda run, n=n: run["figures"][n]["reward"], "+.2f") for runs in columns.values())  # type: ignore[misc]
        lines.append([row["kind"], str(row["n"]), *rewards])
    for key in ("steps", "passes"):
        lines.append([key, "", *(cell(runs, lambda run, key=key: run[key], ",.0f") for runs in columns.values())])  # type: ignore[misc]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def draw(runs: list[dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3), layout="constrained")
    panels = {"reward/all": "Reward of the sampled replies", "speak_rate/due": "Share that spoke when due"}
    for axes, (key, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        curves = [[row[key] for row in run["log"] if key in row] for run in runs]
        for curve in curves:
            axes.plot(range(1, len(curve) + 1), curve, color="tab:blue", alpha=0.25, linewidth=1)
        mean = list(map(fmean, zip(*curves, strict=True)))
        axes.plot(range(1, len(mean) + 1), mean, color="tab:blue", label=f"mean of {len(runs)} seeds")
        axes.set(title=title, xlabel="GRPO step", ylim=(-1.05 if key == "reward/all" else -0.05, 1.05))
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("states", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--recipe", default="laptop")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--limit", type=int, default=100, help="held-out states")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    show_log()
    experiment, rate = Experiment(args), Setup(args.recipe, None, args.set).recipe.grpo.trainer["learning_rate"]
    columns = {"Warm start": [experiment.result("warm", "sft", ["recipe.sft.actions=random"])], "GRPO": [], "SFT": []}
    for seed in args.seeds:
        seeded = f"recipe.trainer.seed={seed}"
        columns["GRPO"].append(grpo := experiment.result(f"grpo-{seed}", "grpo", [seeded]))
        right = [f"recipe.sft.{setting}" for setting in (*_RIGHT, f"trainer.learning_rate={rate}")]
        columns["SFT"].append(experiment.result(f"sft-{seed}", "sft", [seeded, *right], grpo["passes"]))
        print(table(columns), flush=True)
    draw(columns["GRPO"], args.out / "curve.png")


if __name__ == "__main__":
    main()

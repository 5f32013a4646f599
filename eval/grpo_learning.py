"""Does GRPO teach what supervised training does not? Both go on from one warm start, with equal compute.

python -m eval.grpo_learning STATES --out DIR [--seeds 0 1 2] [--alone] [--set recipe.KEY=VALUE]...

With --alone, the first seed also runs GRPO with none of its three additions, and with each alone, for as many passes.
Run it again to resume.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from transformers import TrainerCallback

from memopro.bench.scoring.judges import judge_of
from memopro.cli.output import show_log
from memopro.io.files import write_whole
from memopro.models.journal import Journal
from memopro.rl.evaluate import comparison
from memopro.rl.evaluate.exam import Exam
from memopro.rl.evaluate.plot import plot
from memopro.rl.states import state_files
from memopro.rl.states.state import CASES
from memopro.rl.train.compute import equal_steps
from memopro.rl.train.job import Job, Stage, reward_of
from memopro.rl.train.policy import encoder_of, load_base
from memopro.rl.training import Training

Run = dict[str, Any]
_ADDITIONS = {"clips": 0, "resample": 0, "balance": False}  # with the values that turn them off


class Budget(TrainerCallback):  # type: ignore[misc]
    """Ends a run at so many passes, and lowers its rate towards that end as the recipe's steps would."""

    def __init__(self, passes: int) -> None:
        self._passes, self._spent = passes, 0.0

    def on_pre_optimizer_step(self, args: Any, _state: Any, _control: Any, optimizer: Any, **_: Any) -> None:
        for group in optimizer.param_groups:
            group["lr"] = args.learning_rate * (1 - self._spent)

    def on_log(self, _args: Any, state: Any, control: Any, **_: Any) -> None:
        self._spent = state.log_history[-1]["passes"] / self._passes
        control.should_training_stop |= self._spent >= 1


class Experiment:
    """The model and the judge are loaded once, and the images' encodings kept from run to run."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._states = args, state_files.load(args.states)
        self._setup = Training(args.recipe, None, args.set)
        self.recipe = recipe = self._setup.recipe
        self._base = load_base(recipe, encoder_of(recipe.model))
        judge, verdicts = judge_of(self._setup.judging, [recipe.model.name]), Journal(args.out / "verdicts.jsonl")
        reward = reward_of(recipe, judge, self._states, verdicts)
        self.exam = Exam(self._states, reward, recipe, args.limit)

    def result(self, name: str, stage: Stage, settings: Sequence[str] = (), passes: int | None = None) -> Run:
        if not (path := self._args.out / f"{name}.json").exists():
            write_whole(path, json.dumps(self._run(name, stage, settings, passes)))
        return dict(json.loads(path.read_text()))

    def _run(self, name: str, stage: Stage, settings: Sequence[str], passes: int | None) -> Run:
        own, out, start = [f"recipe.{one}" for one in settings], self._args.out, time.process_time()
        recipe, warm = Training(self._args.recipe, None, [*self._args.set, *own]).recipe, out / "warm"
        job = Job(stage, recipe, self._states, out / name, None if name == "warm" else warm, self._setup.judging)
        trainer = job.run(self._base, [Budget(passes)] if passes else [])
        flat = [row["frac_reward_zero_std"] for row in trainer.state.log_history if "frac_reward_zero_std" in row]
        drawn = [row["flat_when_drawn"] for row in trainer.state.log_history if "flat_when_drawn" in row]
        spent = {"steps": trainer.state.global_step, "cpu_s": time.process_time() - start}
        spent |= {"flat": fmean(flat), "drawn": fmean(drawn or flat)} if flat else {}
        row = self.exam.sit(name, replace(self._base, model=trainer.model), out / name)
        trainer.model.unload()
        return asdict(row) | spent


def table(columns: dict[str, list[Run]]) -> str:
    def kind(name: str) -> Callable[[Run], Any]:
        return lambda run: next((row["reward"] for row in run["kinds"] if row["kind"] == name), None)

    def of_clips(name: str) -> Callable[[Run], Any]:
        return lambda run: run["clips"][name] and run["clips"][name][0]

    def cell(runs: list[Run], value: Callable[[Run], Any], form: str) -> str:
        return ", ".join(f"{found:{form}}" for found in map(value, runs) if found is not None)

    rows = {name: (kind(name), "+.2f") for name in ("all", "due", "said", "untimely", *CASES)}
    rows |= {title: (of_clips(name), ".0f") for name, title in comparison.COLUMNS.items()}
    rows["Clip reward"] = of_clips("reward"), "+.2f"
    for key, form in {"drawn": ".0%", "flat": ".0%", "steps": "d", "passes": ",d", "cpu_s": ".0f"}.items():
        rows[key] = (lambda run, key=key: run.get(key)), form  # type: ignore[misc]
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    lines += [[name, *(cell(runs, *how) for runs in columns.values())] for name, how in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("states", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--recipe", default="laptop")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--limit", type=int, default=150, help="held-out states, and clips")
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    show_log()
    experiment = Experiment(args)
    columns = {row.name: [asdict(row)] for row in experiment.exam.rules()}
    columns |= {"Warm start": [warm := experiment.result("warm", "sft")], "SFT": [], "GRPO": []}
    for seed in args.seeds:
        seeded = f"trainer.seed={seed}"
        columns["GRPO"].append(experiment.result(f"grpo-{seed}", "grpo", [seeded]))
        steps = equal_steps(args.out / f"grpo-{seed}", args.out / "warm", warm["steps"])
        right = [
            "actions=right",
            f"trainer.max_steps={steps}",
            f"trainer.learning_rate={experiment.recipe.sft.later_rate}",
        ]
        columns["SFT"].append(experiment.result(f"sft-{seed}", "sft", [seeded, *(f"sft.{one}" for one in right)]))
        print(table(columns), flush=True)
    numbered = {
        name + f", seed {seed}" * (len(runs) > 1): run["clips"]
        for name, runs in columns.items()
        for seed, run in zip(args.seeds, runs, strict=False)
    }
    write_whole(args.out / "table.png", plot(numbered, comparison.COLUMNS))
    alone = {"all three": columns["GRPO"][:1]}
    for kept in ("none", *_ADDITIONS) if args.alone else ():
        off = [f"grpo.{key}={value}" for key, value in _ADDITIONS.items() if key != kept]
        settings = [f"trainer.seed={args.seeds[0]}", "grpo.trainer.max_steps=100000", *off]
        alone[kept] = [experiment.result(f"alone-{kept}", "grpo", settings, columns["GRPO"][0]["passes"])]
        print(table(alone), flush=True)


if __name__ == "__main__":
    main()

"""A recipe and a profile, as a command line gives them, and what can be done with the two."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from memopro.assembly import Assembly
from memopro.bench.scoring.judges import Judge, judge_of
from memopro.config import Config
from memopro.config.profiles import parse_assignment
from memopro.errors import InputError
from memopro.memory.extract.indexer import Progress
from memopro.models.device import place
from memopro.models.journal import Journal
from memopro.models.local.adapter import check_adapter, record_of
from memopro.rl.launch import libraries, model_fit, preflight
from memopro.rl.launch.launcher import launch
from memopro.rl.launch.plan import Plan
from memopro.rl.recipe import Recipe, load_recipe
from memopro.rl.states import state_files
from memopro.rl.train.arguments import trainer_arguments
from memopro.rl.train.job import Job, Stage, reward_of

if TYPE_CHECKING:
    from memopro.rl.evaluate.comparison import Row

log = logging.getLogger(__name__)

_OWN = "recipe."


class Training:
    """A setting that begins with "recipe." changes the recipe, and any other the profile."""

    def __init__(self, recipe: str, profile: str | None, settings: Sequence[str]) -> None:
        self._name, self._settings, changes = recipe, settings, dict(map(parse_assignment, settings))
        self._changes = {key.removeprefix(_OWN): value for key, value in changes.items() if key.startswith(_OWN)}
        self.recipe = load_recipe(recipe, self._changes)
        self.profile = profile or self.recipe.config
        self.judging = Assembly(Config.load(self.profile, {k: v for k, v in changes.items() if not k.startswith(_OWN)}))

    def train(self, stage: Stage, states: Path, out: Path, start: Path | None, steps: int | None) -> int | None:
        """How many steps the adapter has had, from the one process that should say so."""
        preflight.check_split(self.recipe)
        preflight.check_gpus(self.recipe)
        job = Job(stage, self._with_steps(stage, steps), state_files.load(states), out, start, self.judging)
        # A launcher sets RANK, and runs this same command.
        node = int(os.environ.get("MEMOPRO_NODE", 0))
        if job.folder.has_reached(wanted := job.recipe.arguments(stage).get("max_steps", 0)):
            log.info("%s is finished already.", out)
        elif self.recipe.launch.launcher == "none" or "RANK" in os.environ:
            if stage == "grpo" and job.judge.settings.url:
                preflight.check_judge(job.judge)
            job.run()
        else:
            job.encoder  # noqa: B018 - a prompt that is too long is refused once, and before any server starts
            if node == 0:
                job.folder.claim()
            launch(self.plan(stage, states, out, start, steps), node, partial(job.folder.has_reached, wanted))
        return None if node or "RANK" in os.environ else record_of(out)["steps"]

    def plan(self, stage: Stage, states: Path, out: Path, start: Path | None, steps: int | None) -> Plan:
        options = {
            "--recipe": self._name,
            "--config": self.profile,
            "--out": out,
            "--from": start,
            "--max-steps": steps,
        }
        pairs = [*options.items(), *(("--set", setting) for setting in self._settings)]
        argv = ["train", stage, str(states), *(str(word) for pair in pairs if pair[1] is not None for word in pair)]
        config = self.judging.config
        return Plan(self.recipe, stage, argv, (config.judge.chat, config.models[config.judge.chat].name), os.environ)

    def check_hardware(self) -> None:
        """For a command that runs every stage on this machine."""
        if self.recipe.launch.judge_gpus or self.recipe.launch.nodes > 1:
            raise InputError(f"The recipe {self._name} starts servers or spans nodes. Run its stages one by one.")
        preflight.check_gpus(self.recipe)

    def checks(self, states: Path | None) -> dict[str, Callable[[], str]]:
        """Without the extra, `versions` fails, and the two that need it are left out."""
        recipe, has_extra = self.recipe, not libraries.missing()
        loaded = state_files.load(states) if states and has_extra else None
        judge = judge_of(self.judging, [recipe.model.name])
        found: dict[str, Callable[[], str]] = {
            "versions": lambda: libraries.check_versions(bool(recipe.launch.rollout_gpus or recipe.launch.judge_gpus)),
            "batch": lambda: preflight.check_counts(recipe, "grpo", len(loaded.train) if loaded else None),
            "settings": self._check_arguments,
            "devices": lambda: preflight.check_split(recipe),
            "models": lambda: model_fit.check_models(recipe, judge),
            "memory": lambda: model_fit.check_memory(recipe, judge),
            "ports": lambda: preflight.check_ports(self.plan("grpo", Path(), Path(), None, None), recipe),
            "judge": lambda: self._check_judge(judge),
        }
        if not has_extra:
            log.warning("The trainers' settings and the states can be checked only with the train extra.")
            del found["settings"]
        if loaded:
            from memopro.rl.train.policy import encoder_of

            found["states"] = lambda: preflight.check_lengths(
                loaded, encoder_of(recipe.model), recipe.max_prompt_tokens
            )
        return found

    def train_equally(self, states: Path, out: Path, warm: Path, grpo: Path) -> int | None:
        """Supervised training on the right actions, from GRPO's warm start and with GRPO's compute."""
        from memopro.rl.train.compute import equal_steps

        right = [f"{_OWN}sft.actions=right", f"{_OWN}sft.trainer.learning_rate={self.recipe.sft.later_rate}"]
        steps = equal_steps(grpo, warm, record_of(warm)["steps"])
        return Training(self._name, self.profile, [*self._settings, *right]).train("sft", states, out, warm, steps)

    def evaluate(
        self, folder: Path, adapters: Mapping[str, Path | None], limit: int | None, progress: Progress
    ) -> Iterator["Row"]:
        """The rules come first. None stands for the base model."""
        states, recipe = state_files.load(folder), self.recipe
        if not states.test:
            raise InputError(f"{folder} has no held-out states. Make them from more videos, or raise --held-out.")
        for given in filter(None, adapters.values()):
            check_adapter(str(given.absolute()), recipe.model, states.prompt, exactly=True)
        from memopro.rl.evaluate.exam import Exam
        from memopro.rl.train.policy import encoder_of, load_base, with_lora

        encoder, judge = encoder_of(recipe.model), judge_of(self.judging, [recipe.model.name])
        preflight.check_lengths(states, encoder, recipe.max_prompt_tokens)
        if judge.settings.url:
            preflight.check_judge(judge)
        base = load_base(recipe, encoder)
        base.model.to("cpu" if recipe.on_cpu else place(recipe.model).device)
        with tempfile.TemporaryDirectory() as scratch:
            reward = reward_of(recipe, judge, states, Journal(Path(scratch, "verdicts")))
            exam = Exam(states, reward, recipe, limit, progress)
            yield from exam.rules()
            for name, adapter in adapters.items():
                policy = with_lora(base, recipe, adapter) if adapter else base
                yield exam.sit(name, policy, adapter)
                base = replace(base, model=policy.model.unload()) if adapter else base

    def _with_steps(self, stage: str, steps: int | None) -> Recipe:
        return load_recipe(self._name, self._changes | {f"{stage}.trainer.max_steps": steps}) if steps else self.recipe

    def _check_arguments(self) -> str:
        for stage in ("sft", "grpo"):
            preflight.check_counts(self.recipe, stage)
            trainer_arguments(self.recipe, stage, Path("OUT"), rehearsal=True)
        return "The installed trainers take them all."

    def _check_judge(self, judge: Judge) -> str:
        preflight.check_served_judge(self.recipe, judge)
        if self.recipe.launch.judge_gpus:
            return f"Not asked: the job starts {judge.settings.name}, and asks it before the policy loads."
        return preflight.check_judge(judge)

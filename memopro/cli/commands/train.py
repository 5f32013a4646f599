"""`train`: from a data set to an adapter for the generator."""

import os
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from memopro.cli.commands.bench.run_options import CacheFolder
from memopro.cli.commands.bench.scores import DataSet
from memopro.cli.options import Json, Mode, ModeOption, Profile, Settings, overrides
from memopro.cli.output import progress, remark, result
from memopro.errors import MemoproError
from memopro.io.files import make_folder
from memopro.rl.launch import libraries

if TYPE_CHECKING:
    from memopro.rl.evaluate.comparison import Row
    from memopro.rl.train.job import Stage
    from memopro.rl.training import Training


class Precision(StrEnum):
    float32 = "float32"
    bfloat16 = "bfloat16"


StatesFolder = Annotated[Path, Argument(metavar="STATES", help="What `train states` wrote.")]
RecipeName = Annotated[
    str, Option("--recipe", metavar="NAME|FILE", help="laptop, one-gpu, eight-gpus, cluster, a -cpu twin, or YAML.")
]
Out = Annotated[Path, Option(metavar="DIR", help="For the adapter, its checkpoints and its logs.")]
Start = Annotated[Path | None, Option("--from", metavar="DIR", help="The adapter to go on from.")]
Steps = Annotated[int | None, Option(metavar="N", min=1, help="[default: the recipe's]")]
RecipeProfile = Annotated[
    str | None, Option("--config", metavar="NAME|FILE", help="The profile that has the judge. [default: the recipe's]")
]


def states(
    data: DataSet,
    out: Annotated[Path, Option(metavar="STATES", help="A new folder.")],
    mode: ModeOption = None,
    held_out: Annotated[float, Option(min=0, max=0.9, help="The share of videos kept for `train eval`.")] = 0.25,
    each: Annotated[int, Option(min=1, help="The most states of one kind from one clip, in each mode.")] = 4,
    seed: Annotated[int, Option(help="Another seed draws other states, and holds out other videos.")] = 0,
    sensitivity: Annotated[
        float,
        Option(min=0, max=1, help="The spotter's, while it watches. Higher gives more look-alikes to learn from."),
    ] = 1.0,
    clip_seconds: Annotated[int, Option(min=2, help="A day set's recordings are cut into clips this long.")] = 20,
    cache: CacheFolder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Make training examples by watching a data set or a day set, in both modes unless --mode names one."""
    libraries.require()
    from memopro.bench.cache import Cache
    from memopro.config import Config
    from memopro.rl.states.builder import Drawing, make_states

    configs = [Config.load(config, overrides(settings, one)) for one in ([mode] if mode else Mode)]
    drawing = Drawing(held_out, each, seed, sensitivity, clip_seconds)
    with progress() as advance:
        made = make_states(configs, data, out, Cache(cache or out / "cache"), drawing, advance)
    for row in map(made.balance, made.states):
        kinds, cases = (
            ", ".join(f"{n} {name}" for name, n in row[key].items()) or "none" for key in ("kinds", "cases")
        )
        lines = [f"{row['split']}: {kinds}, from {row['videos']} video(s) in {row['clips']} clip(s)"]
        if row["states"]:
            lines += [f"  hard cases: {cases}", f"  a rule that ignores the picture scores {row['blind_reward']:+.2f}"]
        result(as_json, row, "\n".join(lines))


def sft(
    states: StatesFolder,
    out: Out,
    recipe: RecipeName = "laptop",
    start: Start = None,
    max_steps: Steps = None,
    config: RecipeProfile = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Teach by example, as a warm start. Run it again to resume."""
    _train("sft", _training(recipe, config, settings), states, out, start, max_steps, as_json)


def grpo(
    states: StatesFolder,
    out: Out,
    recipe: RecipeName = "laptop",
    start: Start = None,
    max_steps: Steps = None,
    config: RecipeProfile = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Teach when to speak, by reward. Run it again to resume."""
    training = _training(recipe, config, settings)
    if start is None and "RANK" not in os.environ:
        remark("With no --from, a small model never hits the reply's form, and learns little. `train sft` teaches it.")
    _train("grpo", training, states, out, start, max_steps, as_json)


def evaluate(
    states: StatesFolder,
    adapters: Annotated[list[Path] | None, Argument(metavar="[DIR]...", help="[default: the base model]")] = None,
    recipe: RecipeName = "laptop",
    limit: Annotated[int | None, Option(min=1, help="Use this many states, the kinds in turn, and clips.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="For table.md, table.json and table.png.")] = None,
    config: RecipeProfile = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Score adapters on the held-out videos: by kind of state, and on whole clips."""
    named: dict[str, Path | None] = {str(adapter): adapter for adapter in adapters or []}
    _compare(_training(recipe, config, settings), states, named or {"Base model": None}, limit, out, as_json)


def everything(
    data: DataSet,
    out: Annotated[Path, Option(metavar="DIR", help="For states/, sft/, grpo/, sft-equal/ and the table.")],
    recipe: RecipeName = "laptop",
    max_steps: Steps = None,
    limit: Annotated[int, Option(min=1, help="Evaluate on this many states, and clips.")] = 100,
    cache: CacheFolder = None,
    config: RecipeProfile = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Make states, warm-start, run GRPO and as much supervised training, and compare. Run it again to resume."""
    training = _training(recipe, config, settings)
    from memopro.rl.evaluate.comparison import best
    from memopro.rl.states.builder import uids_of
    from memopro.rl.states.state_files import are_from, load

    training.check_hardware()
    made, warm, tuned, equal = out / "states", out / "sft", out / "grpo", out / "sft-equal"
    profile = training.judging.config
    if not are_from(made, uids_of(data)):  # those of another set are then refused
        own = [setting for setting in settings or [] if not setting.startswith("recipe.")]
        mode = Mode(profile.video.mode) if profile.generator.prompt == "brief" else None  # it is alike in both
        states(data, made, mode, cache=cache, config=training.profile, settings=own, as_json=as_json)
    _train("sft", training, made, warm, None, max_steps, as_json)
    _train("grpo", training, made, tuned, warm, max_steps, as_json)
    if not (loaded := load(made)).test:
        remark("No video was held out, so there is nothing to evaluate on. That takes two with a reminder in them.")
        return
    _trained(equal, training.train_equally(made, equal, warm, tuned), as_json)
    named = {"Base model": None, "Warm start": warm, "SFT": equal, "GRPO": tuned}
    if not (chosen := best(_compare(training, made, named, limit, out, as_json))).adapter:
        remark("No adapter did better than none, so watch without one.")
        return
    keener = f" --set sensitivity={loaded.sensitivity:g}" if loaded.sensitivity is not None else ""
    remark(f"{chosen.name} has the best reward. To watch with it: --set generator.adapter={chosen.adapter}{keener}")


def check(
    states: Annotated[Path | None, Argument(metavar="[STATES]", help="Check these too.")] = None,
    recipe: RecipeName = "laptop",
    config: RecipeProfile = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Find what would stop a job, before it waits in a queue, and print the commands that it would run."""
    from memopro.rl.training import Training

    training, faults = Training(recipe, config, settings or []), []
    for name, probe in training.checks(states).items():
        try:
            ok, detail = True, probe()
        except MemoproError as error:
            ok, detail = False, str(error)
            faults.append(error)
        result(as_json, {"check": name, "ok": ok, "detail": detail}, f"{'ok  ' if ok else 'FAIL'}  {name:<9} {detail}")
    for command in training.plan("grpo", states or Path("STATES"), Path("OUT"), Path("SFT"), None).commands():
        row = {"role": command.role, "node": command.node, "command": str(command)}
        result(as_json, row, f"\n# {command.role}, on node {command.node}\n{command}")
    if faults:
        raise type(faults[0])(f"{len(faults)} check(s) failed. {faults[0]}")


def merge(
    adapter: Annotated[Path, Argument(metavar="DIR", help="A finished run.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the whole model.")],
    dtype: Annotated[
        Precision, Option(help="bfloat16 is half the size, and rounds small updates away.")
    ] = Precision.float32,
    config: Profile = "cpu",
    settings: Settings = None,
) -> None:
    """Merge an adapter into its base model, for a server that takes no adapter."""
    from memopro.rl.train.merge import merge

    merge(adapter, out, dtype.value)
    remark(f"The model is in {out}.")


def _train(
    stage: "Stage", training: "Training", states: Path, out: Path, start: Path | None, steps: int | None, as_json: bool
) -> None:
    _trained(out, training.train(stage, states, out, start, steps), as_json)


def _trained(out: Path, steps: int | None, as_json: bool) -> None:
    if steps:
        result(as_json, {"adapter": str(out), "steps": steps}, f"After {steps} steps: --set generator.adapter={out}")


def _compare(
    training: "Training",
    states: Path,
    adapters: dict[str, Path | None],
    limit: int | None,
    out: Path | None,
    as_json: bool,
) -> list["Row"]:
    from memopro.rl.evaluate import comparison

    if out:
        make_folder(out)
    rows = []
    with progress() as advance:
        for row in training.evaluate(states, adapters, limit, advance):
            rows.append(row)
            for kind in () if row.is_rule else row.kinds:
                result(as_json, {"adapter": row.adapter} | kind, f"{row.adapter or 'base'}  {_kind_line(kind)}")
    # Each line of --json is a kind's. table.json has the rest.
    (remark if as_json else partial(result, False, {}))(
        "\n".join(["", comparison.table(rows), *comparison.verdicts(rows)])
    )
    if out:
        comparison.write(out, rows)
        remark(f"The table and its plot are in {out}.")
    return rows


def _kind_line(row: dict[str, Any]) -> str:
    reward = "none" if row["reward"] is None else f"{row['reward']:+.2f}"
    slips = "".join(f"  {name} {row[name]}" for name in ("malformed", "judge_failed") if row[name])
    return f"{row['kind']:<12} n={row['n']:<4} reward {reward}  spoke {row['spoke']:.0%}{slips}"


def _training(recipe: str, profile: str | None, settings: list[str] | None) -> "Training":
    libraries.require()
    from memopro.rl.training import Training

    return Training(recipe, profile, settings or [])


app = Typer(help="Fine-tune the generator with GRPO.", no_args_is_help=True, rich_markup_mode=None)
for name, command in {
    "all": everything,
    "states": states,
    "sft": sft,
    "grpo": grpo,
    "eval": evaluate,
    "check": check,
    "merge": merge,
}.items():
    app.command(name)(command)  # type: ignore[type-var]

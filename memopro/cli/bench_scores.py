"""`bench score` and `bench compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from memopro.cli.options import Json, Profile, Settings, assemble
from memopro.cli.output import progress, remark, result
from memopro.errors import InputError, ReplyError

if TYPE_CHECKING:
    from memopro.bench.scoring.judges import Judge
    from memopro.bench.scoring.scores import Score

DataSet = Annotated[Path, Argument(metavar="SET", help="A data set in the MemoProBench layout.")]
RunFolder = Annotated[Path, Argument(help="A folder with traces/<uid>.json.")]
TimingOnly = Annotated[bool, Option("--timing-only", help="Take all content as GOOD: an upper bound, with no judge.")]


def score(
    data: DataSet,
    run: RunFolder,
    timing_only: TimingOnly = False,
    second_judge: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Also say how far this config's judge agrees.")
    ] = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Judge a run's reminders with the config's judge, and print its figures."""
    from memopro.bench.scoring.figures import agreement

    if timing_only and second_judge:
        raise InputError("--timing-only uses no judge, so there is none for a second to agree with. Drop one of them.")
    judges = [_judge(config, settings, timing_only, run)]
    judges += [_judge(second_judge, None, False, run)] if second_judge else []
    first, *others = scores = [_scored(data, run, judge) for judge in judges]
    figures = first.to_json()
    for second in others:
        both = [(first.clips[uid].verdicts, second.clips[uid].verdicts) for uid in first.clips.keys() & second.clips]
        pairs = [(one[1], other[1]) for ones, others in both for one, other in zip(ones, others, strict=True)]
        figures["second_judge"] = {"judge": second.judge, "perfect": second.to_json()["perfect"], **agreement(pairs)}
    result(as_json, figures, _report(figures))
    _raise_unjudged(scores)


def compare(
    data: DataSet,
    first: RunFolder,
    second: RunFolder,
    timing_only: TimingOnly = False,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Compare two runs clip by clip, under one judge."""
    from memopro.bench.scoring.figures import paired
    from memopro.bench.tables.definition import HEADINGS

    judge = _judge(config, settings, timing_only, first, second)
    scores = [_scored(data, run, judge) for run in (first, second)]
    if not (shares := paired(scores[0].clips, scores[1].clips)):
        raise InputError(f"{first} and {second} have no finished clip in common. Run both on the same set.")
    judged_by = max((one.judge for one in scores), key=lambda name: len(name or ""))  # it may be either run's own model
    lines = [_method(judged_by), f"First: {first}", f"Second: {second}"]
    lines.append(f"{'':15}{'n':>5}{'first':>7}{'second':>7}  second less first, with its 95% interval")
    lines += [
        f"{HEADINGS[name]:15}{s['n']:5}{s['first']:7}{s['second']:7}  {s['difference']:+} {s['interval']}"
        f", p = {s['p']:g}"
        for name, s in shares.items()
    ]
    result(as_json, {"judge": judged_by, "timing_only": timing_only, **shares}, "\n".join(lines))
    _raise_unjudged(scores)


def _judge(config: str, settings: list[str] | None, timing_only: bool, *runs: Path) -> "Judge | None":
    from memopro.bench.manifest import models_of
    from memopro.bench.scoring.judges import judge_of

    assembly = assemble(config, settings)
    return None if timing_only else judge_of(assembly, [name for run in runs for name in models_of(run)])


def _scored(data: Path, run: Path, judge: "Judge | None") -> "Score":
    from memopro.bench.scoring import scores

    with progress() as advance:
        scored = scores.score(data, run, judge, advance)
    for what, uids in (("failed", scored.traces.failed), ("have no trace", scored.traces.missing)):
        if uids:
            remark(f"{len(uids)} clip(s) {what} in {run}, and are left out of every figure. The first is {uids[0]}.")
    return scored


def _raise_unjudged(scores: list["Score"]) -> None:
    for scored in scores:
        for uid, why in scored.unjudged.items():
            raise ReplyError(
                f"{len(scored.unjudged)} clip(s) could not be judged. {uid}: {why} Run this again to retry."
            )


def _method(judge: str | None) -> str:
    return f"Judged by {judge}." if judge else "Timing only: all content is taken as GOOD, so this is an upper bound."


def _report(figures: dict[str, Any]) -> str:
    from memopro.bench.tables.definition import HEADINGS
    from memopro.bench.tables.lines import shown

    lines = [f"{figures['config_label']}, {figures['paradigm']}. {_method(figures['judge'])}"]
    lines.append(
        "Scored: {n} positives, {negatives} negatives. "
        "Left out: {failed} failed, {missing} missing, {unjudged} unjudged.".format_map(figures)
    )
    if figures["failed_decisions"]:
        lines.append("The failed clips hold {failed_decisions} failed decision(s).".format_map(figures))
    lines += ["", *(f"{name:21}{shown(figures, key)}" for key, name in HEADINGS.items() if figures[key] is not None)]
    lines += ["", "Shares are in percent, with 95% intervals."]
    if (second := figures.get("second_judge")) and second["reminders"]:
        lines.append(
            "{judge} gives Perfect {perfect}, and agrees on GOOD for {agree_on_good}% of {reminders} reminders "
            "(kappa {kappa}).".format_map(second)
        )
    return "\n".join(lines)

"""Turns a whole data set into clips and balanced states, with some videos held out."""

import logging
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memopro.assembly import MEMORY_ROLES, Assembly
from memopro.bench.cache import Cache
from memopro.bench.runner import JOBS_ON_A_SERVER
from memopro.config import Config
from memopro.errors import InputError, ReplyError
from memopro.io.hashes import digest
from memopro.memory.extract.indexer import Progress
from memopro.rl.states import state_files
from memopro.rl.states.clips import Clip
from memopro.rl.states.collector import Collector, Watched
from memopro.rl.states.footage import Footage, footage_of
from memopro.rl.states.miner import mine
from memopro.rl.states.state import CASES, State, balanced, blind_reward, even
from memopro.rl.states.state_files import Pictures

log = logging.getLogger(__name__)

_BLIND_IS_ENOUGH = 0.8  # under a tenth of the states then need the picture
_SHOWN_FAULTS = 5


@dataclass(frozen=True)
class Drawing:
    held_out: float = 0.25
    """The share of videos."""
    each: int = 4
    """States of one kind, from one clip in one mode."""
    seed: int = 0
    sensitivity: float = 1.0
    """The spotter errs seldom at its usual one, and a generator learns to doubt it only from its mistakes."""
    clip_seconds: int = 20
    """For a day set's recordings."""


@dataclass(frozen=True)
class Made:
    states: dict[str, list[State]]
    clips: dict[str, list[Clip]]
    watched: list[Watched]

    def balance(self, split: str) -> dict[str, Any]:
        states, cases = self.states[split], Counter(state.case for state in self.states[split])
        return {
            "split": split,
            "states": len(states),
            "videos": len({state.video for state in states}),
            "clips": len(self.clips[split]),
            "kinds": state_files.counts(states),
            "cases": {case: cases[case] for case in CASES if cases[case]},
            "blind_reward": round(blind_reward(states), 3) if states else None,
            "failed_decisions": sum(one.failed for one in self.watched),
        }


def make_states(
    configs: Sequence[Config], data: Path, out: Path, cache: Cache, drawing: Drawing, progress: Progress
) -> Made:
    """One config for each mode. Stopped, it resumes from the cache."""
    footage, pool, watched = footage_of(data), dict[object, object](), list[Watched]()
    state_files.claim(out)
    for config in configs:
        assembly = Assembly(config.model_copy(update={"sensitivity": drawing.sensitivity}), pool)
        assembly.download((*MEMORY_ROLES, "perceiver", "gate"))
        collector = Collector(assembly, cache, Pictures(out), config.sensitivity, drawing.clip_seconds)
        watched += _collect(collector, footage, progress)
    _report(watched)
    every = [clip for one in watched for clip in one.clips]
    if not any(map(_has_a_chance, every)):
        if failed := next((one for one in watched if one.is_dropped), None):
            raise ReplyError(f"No states could be made. {failed.uid}: {failed.fault} `memopro doctor` checks models.")
        raise InputError(
            f"In {data} the gate never gave the right evidence inside a window, so nothing calls for speech. "
            "`memopro bench run` shows why; a larger --config may do better."
        )
    chosen = {cache.digest(one.path) for one in footage if one.is_held_out}
    held = chosen or _held_out(every, drawing)
    clips = {"train": [c for c in every if c.video not in held], "test": [c for c in every if c.video in held]}
    train, test = (mine(some, drawing.each, drawing.seed) for some in clips.values())
    if not any(state.is_due for state in train):
        raise InputError(
            f'In {data} every reminder that is due is in the split "held-out". Take a recording out of it.'
        )
    states = {"train": balanced(train, drawing.seed), "test": even(test, drawing.seed)}
    spotting = drawing.sensitivity if configs[0].perceiver.kind == "spotter" else None
    state_files.save(out, states, configs[0].generator.prompt, uids_of(data), clips, spotting)
    if (blind := blind_reward(states["train"])) >= _BLIND_IS_ENOUGH:
        log.warning(
            "A rule that ignores the picture scores %+.2f of 1 on the training states, so they will teach little else. "
            "Add videos in which a thing comes and goes, or has look-alikes.",
            blind,
        )
    return Made(states, clips, watched)


def uids_of(data: Path) -> str:
    return digest([one.uid for one in footage_of(data)])


def _collect(collector: Collector, footage: Sequence[Footage], progress: Progress) -> list[Watched]:
    assembly, watched = collector.assembly, list[Watched]()
    # A day's recordings share one memory, which two threads must not build at once.
    at_once = assembly.roles()["perceiver"].url and not footage[0].is_long
    pool, stage = ThreadPoolExecutor(JOBS_ON_A_SERVER), f"Videos watched in {assembly.config.video.mode} mode"
    try:
        progress(stage, 0, len(footage))
        for one in (pool.map if at_once else map)(collector.watch, footage):
            watched.append(one)
            progress(stage, len(watched), len(footage))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return watched


def _report(watched: Sequence[Watched]) -> None:
    if unfair := sum(one.unfair for one in watched):
        log.info("Left out %d decision(s) on a thing that was only glimpsed, or whose matter is settled.", unfair)
    if faulty := [one for one in watched if one.fault]:
        log.warning(
            "%d of %d decisions failed and are left out, as are %d video(s) that could not be watched to the end.",
            sum(one.failed for one in watched),
            sum(one.decisions for one in watched),
            sum(one.is_dropped for one in watched),
        )
    for one in faulty[:_SHOWN_FAULTS]:
        log.warning("  %s: %s", one.uid, one.fault)


def _has_a_chance(clip: Clip) -> bool:
    return any(turn.chance for turn in clip.turns)


def _held_out(clips: Sequence[Clip], drawing: Drawing) -> set[str]:
    """Videos are known by their content. Those with due states are dealt apart, so that each side has some."""
    speaking, held = {clip.video for clip in clips if _has_a_chance(clip)}, set()
    for videos in (speaking, {clip.video for clip in clips} - speaking):
        count = min(round(len(videos) * drawing.held_out + 0.25), len(videos) - 1) if drawing.held_out else 0
        held.update(sorted(videos, key=lambda video: digest([drawing.seed, video]))[: max(count, 0)])
    return held

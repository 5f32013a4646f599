"""Turns a whole data set into balanced states, with some videos held out."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memopro.assembly import MEMORY_ROLES, Assembly
from memopro.bench import dataset
from memopro.bench.answers import load_answers
from memopro.bench.cache import Cache
from memopro.bench.dataset import Sample
from memopro.bench.runner import JOBS_ON_A_SERVER
from memopro.errors import InputError
from memopro.memory.indexer import Progress, unwatched
from memopro.models.journal import digest
from memopro.rl import state_files
from memopro.rl.collecting import Collector
from memopro.rl.state_files import Pictures
from memopro.rl.states import State, balanced, even

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Drawing:
    held_out: float = 0.25
    """The share of videos."""
    each: int = 4
    """States of one kind, from one clip in one mode."""
    seed: int = 0


def make_states(
    assemblies: Sequence[Assembly], data: Path, out: Path, cache: Cache, drawing: Drawing, progress: Progress
) -> dict[str, list[State]]:
    """One assembly for each mode. Stopped, it resumes from the cache."""
    samples = dataset.samples(data)
    answers = load_answers(data, (sample.uid for sample in samples))
    if not any(one.targets for one in answers.values()):
        raise InputError(
            f"{data} has no clip with both a window and a memory. `memopro bench check` says what is missing."
        )
    state_files.claim(out)
    pictures, found, missed = Pictures(out), list[State](), 0
    for assembly in assemblies:
        assembly.download((*MEMORY_ROLES, "perceiver", "gate"))
        collector = Collector(assembly, cache, pictures, drawing.each, drawing.seed)
        found += _collect(assembly, collector, samples, answers, progress)
        missed += len(collector.missed)
    # Samples of one video often see the same and recall nothing.
    found = list({(state.prompt, state.is_due): state for state in found}.values())
    if not any(state.is_due for state in found):
        raise InputError(
            f"In {data} the gate never gave the right evidence inside a window, so nothing calls for speech. "
            "`memopro bench run` shows why; a larger --config may do better."
        )
    log.info("Left out %d decision(s) inside a window for which the gate had no fitting evidence.", missed)
    splits = _split(found, drawing)
    state_files.save(out, splits, assemblies[0].config.generator.prompt, uids_of(data))
    return splits


def uids_of(data: Path) -> str:
    return digest([sample.uid for sample in dataset.samples(data)])


def _collect(
    assembly: Assembly, collector: Collector, samples: Sequence[Sample], answers: dict[str, Any], progress: Progress
) -> list[State]:
    def states(sample: Sample) -> list[State]:
        return collector.states(sample, answers[sample.uid], unwatched)

    found: list[State] = []
    pool = ThreadPoolExecutor(JOBS_ON_A_SERVER)
    try:
        for done, some in enumerate((pool.map if assembly.roles()["perceiver"].url else map)(states, samples), 1):
            progress(f"Clips watched in {assembly.config.video.mode} mode", done, len(samples))
            found += some
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return found


def _split(states: list[State], drawing: Drawing) -> dict[str, list[State]]:
    """Videos are known by their content. Those with due states are dealt apart, so that each side has some."""
    speaking, held = {state.video for state in states if state.is_due}, set()
    for videos in (speaking, {state.video for state in states} - speaking):
        count = min(round(len(videos) * drawing.held_out + 0.25), len(videos) - 1) if drawing.held_out else 0
        held.update(sorted(videos, key=lambda video: digest([drawing.seed, video]))[: max(count, 0)])
    return {
        "train": balanced([state for state in states if state.video not in held], drawing.seed),
        "test": even([state for state in states if state.video in held], drawing.seed),
    }

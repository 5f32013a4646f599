"""Runs the agent on each sample, from an empty memory and with nothing said, and writes its trace."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from memopro.agent.trace import Trace
from memopro.agent.watching import watch
from memopro.assembly import Assembly
from memopro.bench.dataset import Sample
from memopro.errors import InputError, ReplyError
from memopro.files import write_whole
from memopro.memory.readers import read_path
from memopro.video.source import open_video


def run(assembly: Assembly, label: str, samples: Sequence[Sample], out: Path) -> Iterator[tuple[Sample, Trace]]:
    """A sample that does not finish goes to `failed/`, not `traces/`, so that no scorer can take it for silence."""
    _prepare(out)
    assembly.download()
    for sample in samples:
        trace = Trace(sample.uid, label, assembly.config)
        try:
            # These spoil one sample. A model that is out of reach would spoil them all, and stops the run.
            with suppress(InputError, ReplyError), trace.recording():
                _play(assembly, sample, trace)
        finally:
            folder = out / ("traces" if trace.status == "complete" else "failed")
            folder.mkdir(exist_ok=True)
            write_whole(folder / f"{sample.uid}.json", json.dumps(trace.to_json(), indent=1))
        yield sample, trace


def _prepare(out: Path) -> None:
    if any(out.glob("traces/*.json")):
        raise InputError(f"{out} already holds a run. Give --out a new folder.")
    try:
        (out / "traces").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}). Give --out another folder.") from error


def _play(assembly: Assembly, sample: Sample, trace: Trace) -> None:
    video, memory = open_video(sample.clip, assembly.config.video.reader), assembly.memory(None)
    with closing(memory.store):
        memory.remember([read_path(sample.history)], datetime.now())
        trace.loops = memory.loops()
        for _ in watch(assembly.agent(memory), assembly.sampler(), video.each_second(), trace):
            pass

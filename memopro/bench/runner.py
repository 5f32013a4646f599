"""Runs the agent on each sample, with that sample's history and with nothing said, and saves each trace as it ends."""

import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

from memopro.agent.trace import Trace
from memopro.agent.watching import watch
from memopro.assembly import Assembly
from memopro.bench import manifest
from memopro.bench.answers import load_answers
from memopro.bench.cache import NOW, Cache
from memopro.bench.dataset import Sample
from memopro.bench.oracle import told
from memopro.errors import InputError, ReplyError
from memopro.files import make_folder, write_whole
from memopro.memory.indexer import Progress, unwatched
from memopro.models.journal import keeping
from memopro.video.source import open_video

_JOBS_ON_A_SERVER = 16


class _StoppedError(Exception):
    """The run is ending, so this clip is left for the next."""


class Run:
    """Making one checks all that can be checked before a model is asked anything."""

    def __init__(
        self, assembly: Assembly, label: str, data: Path, samples: Sequence[Sample], out: Path, cache: Cache
    ) -> None:
        self._assembly, self._label, self._samples, self._out, self._cache = assembly, label, samples, out, cache
        oracle = assembly.config.oracle
        self._answers = load_answers(data, (s.uid for s in samples)) if oracle.evidence or oracle.window else {}
        self._stopping = threading.Event()
        make_folder(out)
        assembly.download()
        self._manifest = manifest.describe(assembly, label, samples, self._answers, cache)
        manifest.begin(out, self._manifest)

    def unfinished(self, shard: int = 0, shards: int = 1) -> list[Sample]:
        """Samples of one video go to one shard, and in a row, since they share what was seen in it."""
        videos: dict[str, list[Sample]] = {}
        for sample in self._samples:
            videos.setdefault(self._cache.digest(sample.clip), []).append(sample)
        # With fewer videos than shards, that would leave shards idle.
        groups = list(videos.values()) if len(videos) >= shards else [[sample] for sample in self._samples]
        own = [sample for group in groups[shard::shards] for sample in group]
        return [sample for sample in own if not (self._out / "traces" / f"{sample.uid}.json").exists()]

    def play(
        self, samples: Sequence[Sample], jobs: int | None = None, progress: Progress = unwatched
    ) -> Iterator[tuple[Sample, Trace]]:
        """Each as it ends. A model that is out of reach stops them all."""
        jobs = jobs or (_JOBS_ON_A_SERVER if self._assembly.roles()["generator"].url else 1)
        if jobs == 1:  # in this thread, where Ctrl-C stops a slow local model at once
            yield from ((sample, self._play(sample, progress)) for sample in samples)
            return
        pool = ThreadPoolExecutor(jobs)
        try:
            playing = {pool.submit(self._play, sample, self._check_stopping): sample for sample in samples}
            yield from ((playing.pop(future), future.result()) for future in as_completed(playing))
        finally:
            self._stopping.set()
            pool.shutdown(cancel_futures=True)
            self._stopping.clear()

    def _play(self, sample: Sample, progress: Progress) -> Trace:
        """A sample that fails goes to `failed/`, not `traces/`, so that no scorer can take it for silence."""
        trace = Trace(sample.uid, self._label, self._assembly.config)
        # These spoil one sample. A model that is out of reach would spoil them all, and stops the run.
        with suppress(InputError, ReplyError), trace.recording():
            self._watch(sample, trace, progress)
        manifest.check(self._out, self._manifest)  # another shard may have begun with other settings
        finished, failed = (self._out / folder / f"{sample.uid}.json" for folder in ("traces", "failed"))
        path = finished if trace.status == "complete" else failed
        make_folder(path.parent)
        write_whole(path, json.dumps(trace.to_json(), indent=1))
        if path == finished:
            failed.unlink(missing_ok=True)
        return trace

    def _watch(self, sample: Sample, trace: Trace, progress: Progress) -> None:
        assembly = self._assembly
        video = open_video(sample.clip, assembly.config.video.reader)
        with self._cache.memory(assembly, sample.history, progress) as memory:
            trace.loops = memory.loops()
            agent, answers = assembly.agent(memory, with_answers=True), self._answers.get(sample.uid)
            steps = told(agent, answers, assembly.config.oracle, NOW) if answers else agent
            with keeping(self._cache.journal(sample.clip)):
                for decision in watch(steps, assembly.sampler(), video.each_second(), trace):
                    progress(f"Watching {sample.uid}", round(decision.view.t), round(video.duration or 0))

    def _check_stopping(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _StoppedError

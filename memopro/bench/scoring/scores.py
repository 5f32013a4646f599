"""Scores a run against its data set. Verdicts are kept with the run, so that none is paid for twice."""

import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from PIL.Image import Image

from memopro.bench.answers import Answers, Remembered, load_answers
from memopro.bench.dataset import listed_samples, sample_in
from memopro.bench.manifest import models_of
from memopro.bench.scoring.figures import figures
from memopro.bench.scoring.judges import Judge, credit
from memopro.bench.scoring.protocol import GRACE_S, Fire, Label, Outcome, outcome
from memopro.bench.scoring.traces import Traces, read_traces
from memopro.errors import InputError, ReplyError
from memopro.files import make_folder, write_whole
from memopro.memory.indexer import Progress, unwatched
from memopro.models.journal import Journal, digest
from memopro.video.samplers import WINDOW_FRAMES
from memopro.video.source import open_video

_AT_ONCE = 16


@dataclass
class Score:
    judge: str | None
    """None for timing alone, where all content is taken as GOOD."""
    traces: Traces
    clips: dict[str, Outcome] = field(default_factory=dict)
    unjudged: dict[str, str] = field(default_factory=dict)
    """Why, for each clip with a verdict that could not be read. These have no score."""

    def to_json(self) -> dict[str, Any]:
        labels = Counter(label for clip in self.clips.values() for _, label in clip.verdicts)
        method = {"timing_only": self.judge is None, "judge": self.judge, "grace_s": GRACE_S}
        judging = {"unjudged": len(self.unjudged), "labels": dict(labels) if self.judge else None}
        return figures(list(self.clips.values())) | self.traces.to_json() | method | judging


def score(data: Path, run: Path, judge: Judge | None, progress: Progress = unwatched) -> Score:
    traces = read_traces(run, listed_samples(data))
    answers = load_answers(data, traces.fires)
    if judge is None:
        clips = {uid: outcome(fires, answers[uid], lambda *_: "GOOD") for uid, fires in traces.fires.items()}
        return Score(None, traces, clips)
    check_judgeable(data, answers)
    return _Judging(data, run, judge).score(traces, answers, progress)


def check_judgeable(data: Path, answers: dict[str, Answers]) -> None:
    if uid := next((uid for uid, known in answers.items() if known.windows and not known.memories), None):
        raise InputError(f"{data / 'memory' / uid}.json has no memories to judge by. Add them, or pass --timing-only.")


class _Judging:
    """Each judge has its own files, so that the verdicts of two are never mixed."""

    def __init__(self, data: Path, run: Path, judge: Judge) -> None:
        self._data, self._judge, self._credit = data, judge, credit(judge, models_of(run))
        make_folder(run / "judged")
        self._stem = run / "judged" / digest(judge.identity())[:12]
        self._journal = Journal(self._stem.with_suffix(".jsonl"))

    def score(self, traces: Traces, answers: dict[str, Answers], progress: Progress) -> Score:
        result = Score(self._credit, traces)
        pool = ThreadPoolExecutor(_AT_ONCE if self._judge.settings.url else 1)
        try:
            work = {uid: pool.submit(self._clip, uid, fires, answers[uid]) for uid, fires in traces.fires.items()}
            for n, (uid, future) in enumerate(work.items()):
                progress("Judging", n, len(work))
                try:
                    result.clips[uid] = future.result()
                except ReplyError as error:
                    result.unjudged[uid] = str(error)
        finally:
            pool.shutdown(cancel_futures=True)
        self._save(result)
        return result

    def _clip(self, uid: str, fires: Sequence[Fire], answers: Answers) -> Outcome:
        # Decoded at most once, and only if the judge looks.
        seconds = cache(partial(_frames, sample_in(self._data, uid).clip, fires))

        def label(fire: Fire, memories: tuple[Remembered, ...]) -> Label:
            ask = partial(self._judge.label, fire.answer, memories, lambda: [seconds()[s] for s in _seconds(fire)])
            return self._journal.answer(digest([uid, fire, memories]), ask)

        return outcome(fires, answers, label)

    def _save(self, result: Score) -> None:
        clips = {uid: asdict(clip) for uid, clip in result.clips.items()}
        content = {"format": "memopro.score", "version": 1, **result.to_json(), "clips": clips}
        write_whole(self._stem.with_suffix(".json"), json.dumps(content, indent=1))


def _seconds(fire: Fire) -> list[int]:
    return [max(0, int(fire.t) - back) for back in reversed(range(WINDOW_FRAMES))]


def _frames(clip: Path, fires: Sequence[Fire]) -> dict[int, Image]:
    wanted = {second for fire in fires for second in _seconds(fire)}
    frames = islice(open_video(clip).each_second(), max(wanted) + 1)
    found = {second: frame.image for second, frame in enumerate(frames) if second in wanted}
    if len(found) < len(wanted):
        raise InputError(f"{clip} ends before a fire at {max(wanted)} s. Check that the run was made on this data set.")
    return found

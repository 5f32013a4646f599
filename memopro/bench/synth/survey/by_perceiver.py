"""Surveys a clip with the agent's own perceivers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from memopro.agent import grammar
from memopro.agent.messages import PROMPTS
from memopro.agent.perception.perceivers import Perceiver, VlmPerceiver
from memopro.agent.perception.sight import Sight
from memopro.agent.perception.spotter import Spotter, long_list_rise
from memopro.agent.perception.tuning import Tuning
from memopro.assembly import Assembly
from memopro.bench.synth import things
from memopro.bench.synth.survey.clips import Clip
from memopro.bench.synth.survey.in_view import Found, Survey, merged
from memopro.errors import ModelError, ReplyError
from memopro.models.prompts import render
from memopro.text.words import same_object
from memopro.video.frames import Frame, View
from memopro.video.source import open_video

# A window needs sightings in a row and a VLM's word, so each sighting may be less sure than one that is spoken on.
_LENIENCE = 0.5
MOST_CONFIRMED = 5  # for each clip: two targets and two settled matters, and one to spare


@dataclass
class _Track:
    """The sightings of one object, and the clearest of them."""

    score: float
    frame: Frame
    times: list[float] = field(default_factory=list)

    def add(self, t: float, score: float, frame: Frame) -> None:
        self.times.append(t)
        if score > self.score:
            self.score, self.frame = score, frame


class Lookout:
    def __init__(self, assembly: Assembly, objects: Sequence[str], on_look: Callable[[float], None]) -> None:
        self._assembly, self._objects, self._on_look = assembly, objects, on_look
        self._spots = assembly.config.perceiver.kind == "spotter"
        self._vlm = assembly.chats[assembly.config.perceiver.model]
        self._step = look_every(assembly.config.perceiver.kind)
        # Decoys are looked for too, even with --objects, since they must be absent.
        self._vocabulary = list(dict.fromkeys([*(objects or things.everyday()), *things.PORTABLE]))
        self._failures: list[ReplyError] = []

    def survey(self, clip: Clip, file: Path, duration: float) -> Survey:
        """`file` is the clip as it was cut, and `duration` its measured length."""
        self._failures = []
        tracks, glimpsed, blind = self._watch(file)
        if 2 * len(blind) > math.ceil(duration / self._step):
            raise ModelError(
                f"{clip.video.path} from {clip.start:g} s: most looks failed. {self._failures[-1]} "
                "Check the perceiver with `memopro doctor`."
            )
        seen = [self._found(name, track.times, blind, duration) for name, track in tracks.items() if self._wants(name)]
        found = [one for one in seen if one.windows]
        if self._spots:
            found.sort(key=lambda one: -tracks[one.name].score)
            found = [one for one in found[:MOST_CONFIRMED] if self._confirms(one.name, tracks[one.name].frame)]
        return Survey(duration, tuple(found), tuple(sorted(glimpsed)), len(self._failures))

    def _watch(self, file: Path) -> tuple[dict[str, _Track], set[str], list[float]]:
        """The sightings, every name that came up, and the times at which the perceiver failed."""
        tracks: dict[str, _Track] = {}
        glimpsed: set[str] = set()
        blind: list[float] = []
        perceiver = self._perceiver()
        for t, frame in islice(enumerate(open_video(file).each_second()), 0, None, self._step):
            try:
                # One frame to a look, so that a sighting belongs to a known second.
                sight = perceiver.name_objects(View(t, (frame,)))
            except ReplyError as error:
                self._failures.append(error)
                blind.append(float(t))
                sight = Sight()
            glimpsed.update(sight.objects, sight.scores)
            for name in dict.fromkeys(self._known_as(name, tracks) for name in sight.objects):
                score = sight.scores.get(name, -math.inf)
                tracks.setdefault(name, _Track(score, frame)).add(float(t), score, frame)
            self._on_look(t)
        return tracks, glimpsed, blind

    def _perceiver(self) -> Perceiver:
        if not self._spots:
            return VlmPerceiver(self._vlm)
        threshold = self._assembly.config.spotting_threshold - long_list_rise(len(self._vocabulary)) - _LENIENCE
        return Spotter(
            self._assembly.image_text, lambda: self._vocabulary, threshold, reuse=False, tuning=Tuning(memory_s=0)
        )

    def _known_as(self, name: str, tracks: dict[str, _Track]) -> str:
        """A VLM calls one thing "banana" now and "ripe bananas" next."""
        known = () if self._spots else (*self._objects, *tracks)
        return next((other for other in known if same_object(name, other)), name)

    def _wants(self, name: str) -> bool:
        return name in self._objects if self._objects else things.is_name(name) and not things.is_scenery(name)

    def _found(self, name: str, times: list[float], blind: list[float], duration: float) -> Found:
        """One sighting alone is too often a mistake to make a window."""
        runs = merged((t, min(t + self._step / 2, duration)) for t in times)
        windows = [run for run in runs if run[1] - run[0] >= self._step]
        doubts = [run for run in runs if run not in windows] + [(t, t) for t in blind]
        return Found(name, tuple(windows), tuple(sorted(doubts)))

    def _confirms(self, name: str, frame: Frame) -> bool:
        try:
            question = render(PROMPTS / "confirm.txt", [frame.image], object=name)
            return self._vlm.reply(question, grammar.YES_OR_NO).text == "Yes"
        except ReplyError as error:
            self._failures.append(error)
            return False


def look_every(perceiver_kind: str) -> int:
    """Seconds between looks. A VLM's look costs several times a spotter's."""
    return 1 if perceiver_kind == "spotter" else 2

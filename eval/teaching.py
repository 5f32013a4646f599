"""What one example changes, later in its own recording and in the others. SET is a day set, as in docs/day.md.

python -m eval.teaching SET [--only FILE...] [--as-photos]

Each matter is looked for alone, by its right name, once a second, with no close look and no sense of place.
"This is it" is taught at the thing's first second in which its name finds it, and "that's not it" at the first false
sighting. A sighting is one of the set's windows, and false ones are counted once in 10 s.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from memopro.agent.perception import spotter
from memopro.agent.perception.likeness import Likeness
from memopro.agent.perception.tally import Tally
from memopro.agent.perception.taught_cues import Part, Pattern, part_named, part_of_photo, shift_by
from memopro.agent.perception.tuning import SHIPPED
from memopro.assembly import Assembly
from memopro.config import Config
from memopro.models.text.embedder import Vectors
from memopro.models.vision.image_text import ImageText
from memopro.models.vision.regions import WHOLE
from memopro.sessions.teach import crop_of
from memopro.video.source import open_video
from memopro.video.stills import frame_at

GAP_S = 10  # between the lesson's own sighting and what counts as later


def looks(model: ImageText, path: Path) -> Vectors:
    return np.stack([model.regions(frame.image, spotter.REGIONS) for frame in open_video(path).each_second()])


class Recording:
    def __init__(self, path: Path, things: list[Any], model: ImageText, likeness: Likeness, names: list[str]) -> None:
        self.path, self.names, self.regions = path, names, looks(model, path)
        self.windows = defaultdict(list, {thing["name"]: sorted(thing["windows"]) for thing in things})
        match, shape = likeness.match(np.concatenate(self.regions), names), (*self.regions.shape[:2], -1)
        self.scores, self.typical = match.scores.reshape(shape), np.median(match.deviations.reshape(shape), 1)

    def named(self, name: str, bar: float, pattern: Pattern | None = None) -> list[int]:
        """The seconds at which it would be named."""
        n, tally, seconds = self.names.index(name), Tally(), []
        scores = self.scores[..., n]
        if pattern:
            scores = scores + shift_by([pattern], self.regions.reshape(scores.size, -1)).reshape(scores.shape)
        for t, best in enumerate(np.sort(scores, 1)[:, -3:].mean(1)):
            tally.add(best, self.typical[t, n], WHOLE, 0, 1)
            seconds += [t] * bool(tally.latest >= SHIPPED.still_there and tally.glanced >= bar)
        return seconds

    def false(self, name: str, seconds: list[int]) -> list[int]:
        return [t for t in seconds if not any(start - 2 <= t <= end + 4 for start, end in self.windows[name])]

    def count(self, name: str, bar: float, pattern: Pattern | None, after: float) -> Counter[str]:
        seconds = [t for t in self.named(name, bar, pattern) if t >= after]
        later = [(start, end) for start, end in self.windows[name] if start >= after]
        found = sum(any(start <= t <= end + 2 for t in seconds) for start, end in later)
        return Counter(sightings=len(later), found=found, false=len({t // 10 for t in self.false(name, seconds)}))

    def lessons(self, likeness: Likeness, bar: float) -> Iterator[tuple[bool, int, Part, float]]:
        """Each as its kind, its second, its part of the frame, and the time from which it is tested."""
        for name in self.names:
            seen = [(t, end) for start, end in self.windows[name] for t in range(int(start), int(end))]
            wrong = [(t, t) for t in self.false(name, self.named(name, bar))]
            for is_it, moments in ((True, seen), (False, wrong)):
                for t, end in moments:
                    if part := part_named(likeness, self.regions[t], [name]):
                        yield is_it, t, part, end + GAP_S
                        break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--only", nargs="+", help="the recordings to use")
    parser.add_argument("--as-photos", action="store_true", help="teach with a crop, as after a change of spotter")
    args, config = parser.parse_args(), Config.load()
    day, model = json.loads((args.set / "day.json").read_text("utf-8")), Assembly(config).image_text
    likeness, bar = Likeness(model), config.spotting_threshold
    names = [matter["name"] for matter in day["matters"] if matter.get("cue") != "place"]
    clips = [clip for clip in day["clips"] if not args.only or clip["file"] in args.only]
    recordings = [
        Recording(args.set / "video" / clip["file"], clip["things"], model, likeness, names) for clip in clips
    ]
    totals: dict[tuple[bool, bool], dict[str, Counter[str]]]
    totals = defaultdict(lambda: {"before": Counter(), "after": Counter()})
    taught = Counter[bool]()
    for own in recordings:
        for is_it, t, part, after in own.lessons(likeness, bar):
            if args.as_photos:
                part = part_of_photo(model, likeness, crop_of(frame_at(own.path, t), part.box), part.cue)
            pattern = Pattern(part.vectors(is_it), is_it, args.as_photos)
            taught[is_it] += 1
            for other in recordings:
                for stage, used in (("before", None), ("after", pattern)):
                    totals[is_it, other is own][stage].update(other.count(part.cue, bar, used, after * (other is own)))
    for (is_it, is_own), counts in sorted(totals.items(), reverse=True):
        row = {"lesson": "this is it" if is_it else "that's not it", "lessons": taught[is_it]}
        print(json.dumps(row | {"tested": "later, same recording" if is_own else "other recordings"} | counts))


if __name__ == "__main__":
    main()

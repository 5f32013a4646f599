"""Measures a judge against labelled reminders: python -m eval.judge_agreement STORIES [--config NAME|FILE].

Each line of STORIES is JSON with `memories` (each a `kind` and a `text`) and `reminders`, which maps a label in lower
case (good, basic, bad, non_memory) to a reminder that deserves it. The judge gets no frames. It prints one JSON line.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from memopro.assembly import Assembly
from memopro.bench.answers import Remembered
from memopro.bench.scoring.figures import agreement
from memopro.bench.scoring.judges import judge_of
from memopro.config import Config


def measure(stories: Path, config: str) -> dict[str, Any]:
    judge, pairs = judge_of(Assembly(Config.load(config))), []
    for story in map(json.loads, filter(str.strip, stories.read_text("utf-8-sig").splitlines())):
        memories = [Remembered(**memory) for memory in story["memories"]]
        for label, reminder in (story.get("reminders") or {}).items():
            pairs.append((label.upper(), judge.label(reminder, memories, list)))
    return agreement(pairs) | dict(Counter(f"{wanted} judged {given}" for wanted, given in sorted(pairs)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stories", type=Path)
    parser.add_argument("--config", default="cpu")
    print(json.dumps(measure(**vars(parser.parse_args()))))

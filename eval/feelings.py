"""How often the emotion of a model-written remark is named, from its words alone: python -m eval.feelings"""

import json
from pathlib import Path

from memopro.assembly import Assembly
from memopro.config import Config

if __name__ == "__main__":
    feelings = Assembly(Config.load()).feelings()
    assert feelings
    right: dict[str, list[bool]] = {"felt": [], "neutral": []}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        wanted, text = line.split(": ", 1)
        found = feelings.read(text, None)
        right["neutral" if wanted == "none" else "felt"].append((found.emotion if found else "none") == wanted)
        print(f"{wanted:10}{text}  ->  {found}")
    print(json.dumps({kind: f"{sum(marks)} of {len(marks)}" for kind, marks in right.items()}))

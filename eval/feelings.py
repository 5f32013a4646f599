"""How often the emotion of a model-written remark is named, from its words alone: python -m eval.feelings

feelings.txt was tuned on, and feelings_held_out.txt was not.
"""

import json
from pathlib import Path

from memopro.assembly import Assembly
from memopro.config import Config

if __name__ == "__main__":
    feelings = Assembly(Config.load()).feelings()
    assert feelings
    for name in ("feelings", "feelings_held_out"):
        right: dict[str, list[bool]] = {"felt": [], "neutral": []}
        for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
            wanted, text = line.split(": ", 1)
            found = feelings.read(text, None)
            right["neutral" if wanted == "none" else "felt"].append((found.emotion if found else "none") == wanted)
        print(json.dumps({"set": name} | {kind: f"{sum(marks)} of {len(marks)}" for kind, marks in right.items()}))

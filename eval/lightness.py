"""What everyday commands cost, each from a cold process, here and in another checkout that runs in this environment.

python -m eval.lightness CLIP... [--against CHECKOUT] [--only demo quick served many footage]

Every command runs once beforehand, so that no download or first preparation is counted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from PIL import Image

from memopro.memory.extract.cue_words import listed_kinds
from memopro.video.source import open_video

_MANY, _USUAL, _FPS = 600, 70, 15
_FORMS = ["Clean the {}.", "I have to return the {} to Anna.", "The {} is broken and needs mending."]

Figures = dict[str, float]


@dataclass(frozen=True)
class Checkout:
    root: Path
    scratch: Path
    clips: Sequence[Path]

    def cost(self, *args: object, warm: bool = False) -> Figures:
        command = [sys.executable, "-m", "memopro", *map(str, args)]
        if not warm:
            self.cost(*args, warm=True)
        start, variables = time.perf_counter(), os.environ | {"PYTHONPATH": str(self.root)}
        process = subprocess.Popen(command, stdout=sys.stderr, env=variables, cwd=self.scratch)
        _, status, used = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, command)
        return {
            "cpu_s": used.ru_utime + used.ru_stime,
            "wall_s": time.perf_counter() - start,
            "gb": used.ru_maxrss / 1e6,
        }

    def memory(self, matters: int) -> list[object]:
        """Of a matter for each of so many things."""
        kinds, notes = listed_kinds(), self.scratch / f"{matters}.md"
        if not notes.exists():
            things = kinds[:: len(kinds) // matters][:matters]
            notes.write_text("".join(f"- [ ] {form.format(x)}\n" for form, x in zip(cycle(_FORMS), things)), "utf-8")
            self.cost("remember", notes, "--memory", notes.with_suffix(""), warm=True)
        return ["--memory", notes.with_suffix("")]


def demo(checkout: Checkout) -> Iterator[tuple[str, Figures]]:
    yield "demo", checkout.cost("demo")


def quick(checkout: Checkout) -> Iterator[tuple[str, Figures]]:
    memory = checkout.memory(1)
    yield "loops", checkout.cost("loops", *memory)
    yield "search", checkout.cost("search", "What is there to clean?", *memory)
    yield "remember --text", checkout.cost("remember", "--text", "The kettle needs descaling.", *memory, warm=True)


def served(checkout: Checkout) -> Iterator[tuple[str, Figures]]:
    """Beside a running `serve`, whose own work shows only in the clock's time."""
    memory, variables = checkout.memory(1), os.environ | {"PYTHONPATH": str(checkout.root), "MEMOPRO_NOTIFY": "0"}
    command = [sys.executable, "-m", "memopro", "serve", "--port", "0", "--json", *map(str, memory)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables, cwd=checkout.scratch) as server:
        try:
            assert server.stdout and server.stdout.readline()
            checkout.cost("remember", "--text", "The tap drips.", *memory, warm=True)
            yield "search, served", checkout.cost("search", "What is there to clean?", *memory)
            yield "remember --text, served", checkout.cost("remember", "--text", "Oil the gate.", *memory, warm=True)
        finally:
            server.terminate()


def many(checkout: Checkout) -> Iterator[tuple[str, Figures]]:
    watch = ["watch", checkout.clips[0], "--seconds", 4, "--again", *checkout.memory(_MANY)]
    yield f"4 s with {_MANY} matters", checkout.cost(*watch)
    yield "the same, live", checkout.cost(*watch, "--live", warm=True)


def footage(checkout: Checkout) -> Iterator[tuple[str, Figures]]:
    """For each second of video: with start-ups, and less what a watch of one second costs."""
    watch = ["watch", "--again", *checkout.memory(_USUAL)]
    start_up = checkout.cost(*watch, checkout.clips[0], "--seconds", 1)["cpu_s"]
    seconds = sum(open_video(clip).duration or 0 for clip in checkout.clips)
    for name, clips in (("moving", checkout.clips), ("still", [_still(checkout, seconds)])):
        costs = [checkout.cost(*watch, clip, warm=True) for clip in clips]
        spent, gb = sum(cost["cpu_s"] for cost in costs), max(cost["gb"] for cost in costs)
        running = spent - start_up * len(clips)
        cores = spent / sum(cost["wall_s"] for cost in costs)
        yield name, {"cpu_s_per_s": spent / seconds, "running": running / seconds, "gb": gb, "cores": cores}


def _still(checkout: Checkout, seconds: float) -> Path:
    """The first clip's first frame, under a sensor's noise."""
    path, rng = checkout.scratch.parent / "still.mp4", np.random.default_rng(0)
    if not path.exists():
        pixels = np.asarray(next(open_video(checkout.clips[0]).each_second()).image)
        noisy = [np.clip(pixels + rng.normal(0, 3, pixels.shape), 0, 255).astype(np.uint8) for _ in range(7)]
        with av.open(path, "w") as container:
            video = container.add_stream("libx264", rate=_FPS, options={"preset": "ultrafast", "crf": "28"})
            video.height, video.width = pixels.shape[:2]
            for frame in islice(cycle(noisy), round(seconds * _FPS)):
                container.mux(video.encode(av.VideoFrame.from_image(Image.fromarray(frame))))
            container.mux(video.encode(None))
    return path


MEASURES: dict[str, Callable[[Checkout], Iterator[tuple[str, Figures]]]] = {
    measure.__name__: measure for measure in (demo, quick, served, many, footage)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    args = parser.parse_args()
    roots = {"here": Path(__file__).parents[1]} | ({"against": args.against} if args.against else {})
    with tempfile.TemporaryDirectory() as scratch:
        for measure in args.only:
            for name, root in roots.items():
                (folder := Path(scratch, name)).mkdir(exist_ok=True)
                checkout = Checkout(root.resolve(), folder, [clip.resolve() for clip in args.clips])
                for what, figures in MEASURES[measure](checkout):
                    rounded = {key: round(value, 3) for key, value in figures.items()}
                    print(json.dumps({"what": what, "checkout": name, **rounded}), flush=True)


if __name__ == "__main__":
    main()

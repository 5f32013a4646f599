"""Measures the memory of `memopro watch` over a long video, made by playing a data set's clips in turn.

python -m eval.watch_memory SET [--minutes 60] [--hold 0]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import av
import psutil
from PIL.Image import Image

from eval.watch_speed import alternating
from memopro.video.source import open_video

_SIZE = (640, 360)


def pictures(clips: Sequence[Path], hold: float) -> Iterator[Image]:
    """Each round is cropped a little differently, so that no cache has seen it before."""
    films = [[frame.image for frame in open_video(clip).each_second()] for clip in clips]
    for turn, film in enumerate(cycle(films)):
        edge = turn // len(films)
        shown = [image.resize(_SIZE, box=(edge, edge, image.width, image.height)) for image in film]
        yield from shown + shown[-1:] * round(hold * len(shown))


def write_film(path: Path, images: Iterator[Image]) -> None:
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", rate=1, options={"preset": "ultrafast"})
        video.width, video.height = _SIZE
        for image in images:
            container.mux(video.encode(av.VideoFrame.from_image(image)))
        container.mux(video.encode(None))


def resident_gigabytes(command: Sequence[str | Path]) -> list[float]:
    """Five times a second, until the command ends."""
    sizes = []
    with psutil.Popen(command, stdout=sys.stderr) as process:
        while process.poll() is None:
            sizes.append(process.memory_info().rss / 1e9)
            time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path, help="a data set; its first positive's history is used, so every model loads")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--hold", type=float, default=0, help="hold each clip's last frame for this times its length")
    parser.add_argument("--mode", default="window")
    parser.add_argument("--live", action="store_true", help="at the video's true pace")
    args = parser.parse_args()
    samples = alternating(args.set)
    clips = list(dict.fromkeys(sample.clip.resolve() for sample in samples))
    with tempfile.TemporaryDirectory() as scratch:
        write_film(film := Path(scratch) / "long.mp4", islice(pictures(clips, args.hold), 60 * args.minutes))
        options: list[str | Path] = [film, "--history", samples[0].history, "--mode", args.mode]
        options += ["--live"] * args.live
        start = time.monotonic()
        sizes = resident_gigabytes([sys.executable, "-m", "memopro", "watch", *options])
    sixths = [round(max(sizes[n * len(sizes) // 6 : (n + 1) * len(sizes) // 6]), 2) for n in range(6)]
    print(json.dumps({"minutes": args.minutes, "took_s": round(time.monotonic() - start), "peak_gb_by_sixth": sixths}))


if __name__ == "__main__":
    main()

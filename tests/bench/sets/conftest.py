import hashlib
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from commands import in_process
from footage import write_clip

MEMORY = "You promised Priya that you would return her blue casserole dish before the wedding."


def write_lines(path: Path, rows) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


class Release:
    """The inputs of `bench prepare`, in miniature: samples a, b and c, cut from two videos."""

    def __init__(self, root: Path) -> None:
        self.specs, self.videos, self.histories, self.out = (root / n for n in ("specs.jsonl", "ego", "hub", "set"))
        self.videos.mkdir()
        for name in ("one", "two"):
            write_clip(self.videos / f"{name}.mp4", 8)
        self.rows = [self.row("a", "one", 0.5), self.row("b", "one", 4), self.row("c", "two", 3)]
        self.save()
        for uid in "abc":
            texts = [f"I wash cup {uid}.", MEMORY, "I dry the plate."]
            lines = [{"cid": f"c{n}", "day": n, "t": 9.0, "text": text} for n, text in enumerate(texts)]
            write_lines(self.history(uid), lines)
        self.manifest = self.histories / "history_manifest.json"
        self.manifest.write_text(json.dumps({"files": [self.facts(uid) for uid in "abc"]}))

    def history(self, uid: str) -> Path:
        return self.histories / "full_history" / f"{uid}.jsonl"

    def facts(self, uid: str) -> dict:
        data = self.history(uid).read_bytes()
        checksum = hashlib.sha256(data).hexdigest()
        return {"path": f"full_history/{uid}.jsonl", "bytes": len(data), "records": 3, "sha256": checksum}

    def save(self) -> None:
        write_lines(self.specs, self.rows)

    @staticmethod
    def row(uid: str, video: str, start: float) -> dict:
        memories = [{"kind": "episodic", "text": MEMORY, "day_offset": 4}]
        return {
            "sample_id": uid,
            "ego4d_video_uid": video,
            "source_start_s": start,
            "source_end_s": start + 3,
            "duration_s": 3,
            "expected_frames": 30,
            "expected_fps": 10,
            "expected_height": 24,
            "codec": {"c:v": "libx264", "preset": "ultrafast", "crf": 20, "an": True},
            "vf": "scale=-2:24",
            "trigger_window": [[1, 2.5]],
            "annotations": {
                "trigger": {"target": "dish", "closes_when": ""},
                "memory": [{"target": "dish", "open_loop": "Return it.", "memories": memories}],
                "visibility": {"clip_duration": 3, "observations": [{"t": 2, "state": "yes", "confidence": 0.9}]},
            },
        }


@pytest.fixture
def release(tmp_path):
    return Release(tmp_path)


@pytest.fixture
def bench(caplog):
    """Runs one of the three commands in this process, which saves a second or two each time."""

    def run(*args):
        caplog.clear()
        done = in_process("bench", *args)
        return SimpleNamespace(code=done.returncode, out=done.stdout, err=caplog.text + done.stderr)

    return run


@pytest.fixture
def prepare(bench, release):
    def run(*options, hub=False):
        histories = [] if hub else ["--histories", release.histories]
        return bench("prepare", release.specs, "--videos", release.videos, *histories, "--out", release.out, *options)

    return run


@pytest.fixture
def sound_set(prepare, release):
    assert prepare().code == 0
    return release.out

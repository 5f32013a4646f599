import json

import pytest

from memopro import Config

pytestmark = [pytest.mark.models, pytest.mark.slow]


@pytest.mark.parametrize("mode", ["window", "streaming"])
def test_a_small_model_keeps_to_the_grammar_on_a_real_clip(memopro, real_clips, tmp_path, mode):
    cpu = Config.load()
    small = {
        "models.main.url": "null",
        "models.main.name": cpu.models["main"].name,
        "memory.embedder.name": cpu.memory.embedder.name,
        "memory.embedder.pooling": "mean",
    }
    (tmp_path / "notes.txt").write_text(
        "2026-03-01 The blue plate is chipped, so I must replace it.\n2026-03-04 I washed up.\n"
    )
    files = [
        real_clips / "hawor-plate-to-sink.mp4",
        "--history",
        tmp_path / "notes.txt",
        "--trace",
        tmp_path / "trace.json",
    ]
    done = memopro("watch", *files, "--config", "paper", "--mode", mode, *(f"--set={k}={v}" for k, v in small.items()))
    assert done.returncode == 0, done.stderr
    decisions = json.loads((tmp_path / "trace.json").read_text())["decisions"]
    assert len(decisions) == {"window": 3, "streaming": 5}[mode]
    assert all(sum(stage["calls"] for stage in decision["stages"].values()) == 3 for decision in decisions)

"""`transformers serve` as a real OpenAI-compatible server."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from footage import write_video
from PIL import Image
from skimage import data

from memopro import Config
from memopro.models.hub import fetch

pytestmark = pytest.mark.models


def without_image_splitting(model, copy):
    """The server has no switch for it, and with it one image takes half a minute."""
    copy.mkdir()
    for file in model.iterdir():
        if file.name == "preprocessor_config.json":
            (copy / file.name).write_text(json.dumps(json.loads(file.read_text()) | {"do_image_splitting": False}))
        else:
            (copy / file.name).symlink_to(file.resolve())
    return copy


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    model = without_image_splitting(fetch(Config.load().models["main"].name), folder / "model")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"], stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while not listening(port):
                assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.5)
            yield ["--set", f"models.main.url=http://127.0.0.1:{port}/v1", "--set", f"models.main.name={model}"]
        finally:
            server.kill()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_it_answers_doctor(memopro, served):
    done = memopro("doctor", "--json", "--config", "gpu", *served)
    assert done.returncode == 0, done.stdout + done.stderr
    (remote,) = [row for row in map(json.loads, done.stdout.splitlines()) if row["where"].startswith("http")]
    assert remote["roles"] == ["perceiver", "gate", "generator"]


@pytest.mark.slow
def test_it_makes_a_decision(memopro, served, tmp_path):
    clip = write_video(tmp_path / "cup.mp4", [Image.fromarray(data.coffee())])
    (tmp_path / "notes.txt").write_text("I have to give this coffee cup back to Noor.")
    done = memopro("watch", clip, "--history", tmp_path / "notes.txt", "--trace", tmp_path / "trace.json", *served)
    assert done.returncode == 0, done.stderr
    (decision,) = json.loads((tmp_path / "trace.json").read_text())["decisions"]
    assert (decision["outcome"], "Noor" in done.stdout) == ("spoke", True)

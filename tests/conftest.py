import os
import subprocess
import sys
import time
from pathlib import Path

import launcher
import pytest
from commands import sensible, served_profile
from fakes import new_memory
from hypothesis import settings
from mock_server import MockServer

SUPPORT = Path(__file__).with_name("support")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SUPPORT), os.environ.get("PYTHONPATH")]))
os.environ["MEMOPRO_PROGRESS"] = "0"  # what a command prints must not depend on how busy the machine is
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest go first, so that two workers end together."""
    items.sort(key=lambda item: item.get_closest_marker("models") is None)


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    """No test may touch the developer's real memory, or their desktop."""
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data" / name)
    monkeypatch.setenv("MEMOPRO_NOTIFY", "0")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def memopro(request):
    """Runs the command as a user would. Real models get a process that has imported nothing."""

    def run(*args, stdin=""):
        if sys.platform == "linux" and not request.node.get_closest_marker("models"):
            return launcher.run(list(map(str, args)), stdin)
        command = [sys.executable, "-m", "memopro", *map(str, args)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=1500)

    return run


@pytest.fixture
def memory():
    """An empty one over the scripted models, which stores nothing."""
    return new_memory()


@pytest.fixture
def server():
    with MockServer(sensible) as running:
        yield running


@pytest.fixture
def profile(server, tmp_path):
    """A config file that has every model behind `server`."""
    return served_profile(tmp_path, server.url)


@pytest.fixture
def use(profile, tmp_path):
    """A command's options for that profile and a memory of its own."""
    return ["--config", str(profile), "--memory", str(tmp_path / "m")]


@pytest.fixture
def travel():
    """Moves this process to another time zone, until the test ends."""
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), time.tzset())
    time.tzset()


@pytest.fixture
def real_data():
    """Finds a path among the data that cannot be shipped, or skips the test."""

    def find(inner):
        if not (root := os.environ.get("MEMOPRO_TEST_DATA")) or not Path(root, inner).exists():
            pytest.skip(f"{inner} cannot be shipped: set MEMOPRO_TEST_DATA to a folder that holds it")
        return Path(root, inner)

    return find


@pytest.fixture
def real_clips(real_data):
    return real_data("clips/video")

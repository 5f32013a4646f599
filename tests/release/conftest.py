import shutil
from pathlib import Path

import pytest
from commands import sensible, served_profile
from mock_server import MockServer


@pytest.fixture
def stored(request, tmp_path, memopro):
    """What a release stored, unpacked, and a way to run commands on it with mock models."""
    shutil.unpack_archive(
        Path(__file__).with_name(getattr(request, "param", "formats-1.zip")), home := tmp_path / "stored"
    )
    with MockServer(sensible) as server:
        profile = served_profile(tmp_path, server.url)

        def run(*words):
            return memopro(
                *words, "--config", profile, *["--memory", home / "memory"] * (words[0] not in ("bench", "doctor"))
            )

        run.home, run.profile = home, profile
        yield run

"""The benchmark's long jobs on a default install."""

import pytest
from commands import in_process
from data_sets import add_sample


@pytest.mark.parametrize("words", [["table", "cpu", "set", "--plan"], ["synth", "set/clips", "--out", "out"]])
def test_a_job_that_will_need_the_local_extra_says_so_before_it_starts(monkeypatch, tmp_path, words):
    monkeypatch.setattr("memopro.io.extras.has", lambda extra: False)
    monkeypatch.chdir(tmp_path)
    add_sample(tmp_path / "set", "a", [0, 1], lines=["The tap drips."], seconds=6)
    done = in_process("bench", *words)
    assert 'pip install "memopro[local]"' in done.stderr and not (tmp_path / "out").exists()

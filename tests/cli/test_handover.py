"""Quick commands beside a running `serve`. Only the server is given the model's key, so the mock knows who asked."""

import json
import shutil
import signal
from multiprocessing.connection import Listener
from threading import Thread

import pytest
from commands import assert_one_line, rows
from filelock import FileLock
from served import serving

from memopro.io.local_calls import call, offering

_KEY = "the-servers-own"


@pytest.fixture
def served(use):
    with serving(*use, MEMOPRO_API_KEY=_KEY) as client:
        yield client


def askers(server):
    """Whether each request since the last look came from `serve`."""
    found = {_KEY in request.headers.get("authorization", "") for request in server.requests}
    server.requests.clear()
    return found


def test_a_running_server_gives_the_commands_own_answers(memopro, use, server, served, tmp_path):
    commands = [("remember", "--text", "The tap drips."), ("search", "tap drips", "--json"), ("cue", "tap")]
    handed = [memopro(*command, *use) for command in commands]
    assert askers(server) == {True}
    alone = [memopro(*command, *use[:2], "--memory", tmp_path / "other") for command in commands]
    assert askers(server) == {False}
    assert handed[0].stdout.startswith("Remembered.")
    assert (handed[0].stdout, handed[0].stderr) == (alone[0].stdout, alone[0].stderr)
    assert [hit["text"] for hit in rows(handed[1])[0]["hits"]] == ["The tap drips."]
    assert handed[2].stdout.partition("(")[0] == alone[2].stdout.partition("(")[0] != ""
    assert "The tap drips." in (tmp_path / "m/notebook/LOOPS.md").read_text()
    assert_one_line(memopro("cue", ",".join(map(str, range(51))), *use), 2, "51 objects")


def test_other_settings_are_not_answered_by_the_servers(memopro, use, server, served):
    rows(memopro("remember", "--text", "The tap drips.", "--json", "--set", "retriever.k=3", *use))
    assert False in askers(server)


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_note_goes_to_the_memory_that_was_named_though_it_was_copied_or_replaced(
    memopro, use, served, tmp_path, is_copy
):
    named = tmp_path / ("copy" if is_copy else "m")
    if is_copy:
        shutil.copytree(tmp_path / "m", named)
    else:
        for file in named.glob("memory.sqlite*"):
            file.rename(tmp_path / file.name)
    rows(memopro("remember", "--text", "The tap drips.", "--json", *use[:2], "--memory", named))
    served.process.kill()
    assert "The tap drips." in memopro("export", *use[:2], "--memory", named).stdout


def test_a_command_is_told_what_is_wrong_with_the_notebook_though_the_server_has_said_so(
    memopro, use, served, tmp_path
):
    (tmp_path / "m/notebook/bad.md").write_bytes(bytes(range(256)))
    assert all("bad.md" in memopro("search", "tap", *use).stderr for _ in range(2))


def test_a_server_leaves_the_wait_for_another_writer_to_the_command(memopro, use, server, served, tmp_path):
    rows(memopro("remember", "--text", "The tap drips.", "--json", *use))
    with FileLock(tmp_path / "m/writer.lock"):
        assert "drips" in memopro("cue", "tap", *use).stdout
    assert False in askers(server)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_suspended_server_loses_no_note(memopro, use, served, fate):
    served.process.send_signal(fate)
    try:
        assert rows(memopro("remember", "--text", "The tap drips.", "--json", *use))[0]["added"] == 1
    finally:
        served.process.kill()


def test_whoever_takes_a_dead_servers_place_is_told_nothing(tmp_path):
    file, heard = tmp_path / "serve-1.call", []
    with offering(file, "terms", str.upper):
        assert call(file, "terms", "my note") == "MY NOTE"
        offer = json.loads(file.read_text())
        file.write_text(json.dumps(offer | {"key": "a guess"}))
        assert call(file, "terms", "my note") is None
    assert not file.exists()

    def pose():
        with stranger.accept() as caller:
            for line in (b"#CHALLENGE#" + b"x" * 20, b"#WELCOME#", b"no proof"):
                caller.send_bytes(line)
                heard.append(caller.recv_bytes())

    with Listener() as stranger:
        file.write_text(json.dumps(offer | {"address": stranger.address}))
        (posing := Thread(target=pose)).start()
        assert call(file, "terms", "my note") is None
        posing.join()
    assert heard[-1] == b"#FAILURE#"

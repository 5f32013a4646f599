"""For tests of whole commands: a mock model that knows about dripping taps, and checks of what a command prints."""

import json
import re
import subprocess
import time

import yaml
from fakes import bag_of_words
from mock_server import embeddings, prompt_text
from typer.testing import CliRunner

from memopro.cli import app
from memopro.errors import MemoproError

EMPTY = {"summary": "A day.", "entities": [], "triples": [], "standing": [], "matters": []}


def sensible(body):
    if "input" in body:
        return embeddings([(bag_of_words(text) + 0.001).tolist() for text in body["input"]])
    text = prompt_text(body)
    if "You index one episode" in text:
        return json.dumps(EMPTY | {"matters": [{"line": 1, "kind": "fault", "cues": ["tap"]}] * ("drips" in text)})
    knows = "drips" in text.partition("From memory")[2] and "You have already said" not in text
    answers = {
        "You assess": "fits | conveys yes, accurate yes, worthwhile yes",
        "Later line": "Unrelated",
        "You guard": f"open | {item[1]}" if (item := re.search(r"(\d+)\. .*drips", text)) else "no | NONE",
        "From memory": "seen | Mend the tap." if knows else "no | NO_REMINDER",
        "say what they are doing": "They turn a tap.",
        "Answer yes or no": "Yes",
        "Answer Yes.": "Yes",
    }
    return next((answer for sign, answer in answers.items() if sign in text), "tap")


def served_profile(folder, url, extends="vllm-naming", judge="umpire"):
    models = {
        "models": {"main": {"url": url, "retries": 0}},
        "memory": {"embedder": {"name": "words", "url": url, "retries": 0}},
    }
    if judge:
        models["models"]["judge"] = {"name": judge, "url": url, "server": "vllm", "retries": 0}
        models["judge"] = {"model": "judge"}
    (folder / "mock.yaml").write_text(yaml.safe_dump({"extends": extends, **models}))
    return folder / "mock.yaml"


def in_process(*words):
    """Runs the command here, where a test's patches hold and the libraries are imported once."""
    done = CliRunner().invoke(app, [*map(str, words)])
    if isinstance(error := done.exception, MemoproError):
        return subprocess.CompletedProcess(words, error.exit_code, done.stdout, f"{done.stderr}{error}")
    if error and not isinstance(error, SystemExit):
        raise error
    return subprocess.CompletedProcess(words, done.exit_code, done.stdout, done.stderr)


def eventually(found):
    """What `found` gives, once that is true. The machine may be very busy."""
    limit = time.monotonic() + 200
    while not (result := found()):
        assert time.monotonic() < limit, "It never happened."
        time.sleep(0.05)
    return result


def rows(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def assert_one_line(done, status, *words):
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1), done.stderr
    assert all(str(word) in done.stderr for word in words), done.stderr

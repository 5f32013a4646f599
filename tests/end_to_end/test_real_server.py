"""Real servers, with small real models. Those decide poorly, so what is tested is that every reply can be used."""

import json
import re

import pytest
import real_servers
import yaml
from commands import in_process, rows
from data_sets import add_sample
from footage import write_video
from gguf_models import convert

from memopro.stock_photos import photo

pytestmark = pytest.mark.models
slow = pytest.mark.slow

TINY, SMALL = (f"HuggingFaceTB/SmolVLM2-{size}-Video-Instruct" for size in ("256M", "500M"))
WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
NOTE = "I have to give this coffee cup back to Noor."
# The model is asked at every decision, about few frames, since conda-forge's builds take seconds over each.
EVERY_ROLE = {
    "perceiver": {"kind": "vlm"},
    "gate": {"reuse": False},
    "generator": {"needs_evidence": False},
    "video": {"frames": 1},
    "memory": {"extractor": "llm"},
    "search": {"reranked": 0},
    "assistant": {"tools": False},
    "judge": {"model": "main"},
}
UNREAD = EVERY_ROLE | {"memory": {"ledger": False}, "retriever": {"kind": "rag"}}


def profile(folder, extends, model, **sections):
    values = {"extends": extends, "models": {"main": model | {"timeout_s": 1500}}} | sections
    (folder / "served.yaml").write_text(yaml.safe_dump(values))
    return ["--config", folder / "served.yaml"]


def cup(path, seconds=1):
    return write_video(path, [photo("cup")] * seconds)


def decisions(folder, seconds, *options):
    """So small a model may ramble to its token cap, and whether it does changes with the date in its prompt."""
    done = in_process("watch", cup(folder / "cup.mp4", seconds), "--trace", folder / "trace.json", *options)
    assert done.returncode == 0 or "cut off by the token cap" in done.stderr, done.stderr
    made = json.loads((folder / "trace.json").read_text())["decisions"]
    assert all("cut off by the token cap" in one["why"] for one in made if one["outcome"] == "failed")
    return made


def test_llamacpp_holds_the_smallest_model_to_every_form_of_a_decision(tmp_path):
    real_servers.program("llama-server")
    (tmp_path / "notes.txt").write_text(NOTE)
    with real_servers.llamacpp(convert(TINY, tmp_path)) as model:
        config = profile(tmp_path, "llamacpp", model, **UNREAD)
        (decision,) = decisions(tmp_path, 1, "--history", tmp_path / "notes.txt", *config)
    assert [decision["stages"][role]["calls"] for role in ("perceiver", "gate", "generator")] == [1, 1, 1]


@pytest.fixture(scope="module")
def seeing(tmp_path_factory):
    return convert(SMALL, tmp_path_factory.mktemp("seeing"))


def served(kind, files):
    return real_servers.llamacpp(files) if kind == "llamacpp" else real_servers.ollama(files)


@slow
@pytest.mark.parametrize("kind", ["ollama", "llamacpp"])
def test_doctor_remember_and_a_streaming_watch(seeing, tmp_path, kind):
    memory = ["--memory", tmp_path / "memory"]
    with served(kind, seeing) as model:
        config = profile(tmp_path, kind, model, **EVERY_ROLE)
        _, main = rows(in_process("doctor", "--json", *config))
        tried = re.findall(r"^  The (\w+)", main["detail"], re.M)
        assert tried == ["extractor", "perceiver", "gate", "generator", "diary", "judge"]
        assert rows(in_process("remember", "--text", NOTE, "--json", *memory, *config))[0]["added"] == 1
        streamed = decisions(tmp_path, 2, "--mode", "streaming", "--set", "video.frames=2", *memory, *config)
    assert [one["stages"]["generator"]["calls"] for one in streamed] == [1, 1]
    assert any(one["outcome"] != "failed" for one in streamed)


@slow
@pytest.mark.parametrize("kind", ["ollama", "llamacpp"])
def test_a_judged_table(tmp_path, kind):
    cup(add_sample(tmp_path / "set", "a", [0, 1], lines=[NOTE], memory=NOTE) / "clips/a.mp4")
    (tmp_path / "theirs.jsonl").write_text('{"uid": "a", "t": 0, "answer": "Give Noor her cup back."}')
    rows_of_table = "[{label: Ours}, {label: Theirs, predictions: theirs.jsonl}]"
    (tmp_path / "table.yaml").write_text(f"title: T\nrows: {rows_of_table}")
    table = ["bench", "table", tmp_path / "table.yaml", tmp_path / "set", "--out", tmp_path / "out", "--json"]
    with served(kind, convert(TINY, tmp_path)) as model:
        # With a yes or a no to give, it cannot ramble to its token cap, which would fail the clip's one decision.
        config = profile(tmp_path, kind, model, **UNREAD | {"generator": {"kind": "two-part"}})
        ours, theirs = rows(in_process(*table, "--mode", "window", *config))
    assert [ours[key] for key in ("n", "decisions", "failed_decisions")] == [1, 1, 0]
    assert sum(theirs["labels"].values()) == 1


@slow
def test_the_main_job_over_anthropics_protocol(seeing, tmp_path, monkeypatch):
    """llama.cpp ignores this protocol's output format, so the small model is asked only for a yes or a no."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    (tmp_path / "notes.txt").write_text(NOTE)
    with real_servers.llamacpp(seeing) as model:
        config = profile(tmp_path, "anthropic", model, gate={"kind": "none"}, generator={"kind": "two-part"})
        found = decisions(tmp_path, 3, "--history", tmp_path / "notes.txt", *config)
    assert found[0]["stages"]["generator"]["calls"] and {one["outcome"] for one in found} <= {"spoke", "silent"}


@slow
def test_transformers_serve_makes_a_decision(tmp_path):
    (tmp_path / "notes.txt").write_text(NOTE)
    with real_servers.transformers_serve(SMALL, tmp_path) as model:
        config = profile(tmp_path, "cpu", model, gate={"kind": "none"})
        found = decisions(tmp_path, 3, "--history", tmp_path / "notes.txt", *config)
    (spoken,) = [one for one in found if one["outcome"] == "spoke"]
    assert spoken["stages"]["generator"]["calls"] == 2 and "Noor" in spoken["draft"]


@pytest.fixture(scope="module")
def calling(tmp_path_factory):
    """Ollama takes a template of ours. The model's own, which llama.cpp would use, has no place for tools."""
    real_servers.program("ollama")
    with real_servers.ollama(convert(WRITER, tmp_path_factory.mktemp("calling")), real_servers.CALLING) as model:
        yield model


@slow
@pytest.mark.parametrize("protocol", ["ollama", "anthropic"])
def test_chat_calls_a_tool_and_reads_its_result(calling, tmp_path, monkeypatch, protocol):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    (work := tmp_path / "work").mkdir()
    (work / "door.txt").write_text("The door code is 4711.")
    config = profile(tmp_path, protocol, calling, search={"reranked": 0}, assistant={"max_calls": 3})
    asked = ["chat", "Read the file door.txt, and tell me the code in it.", "--workspace", work, "--json"]
    (answer,) = rows(in_process(*asked, "--memory", tmp_path / "memory", *config))
    assert "read_file" in answer["tools"] and "4711" in answer["text"]

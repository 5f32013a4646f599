"""A table's figures come from the weights that it names, and from a judge that is not under test."""

import os

import pytest
from commands import rows, sensible, served_profile
from data_sets import add_sample
from mock_server import MockServer, Response, prompt_text

from memopro import Config
from memopro.assembly import Assembly
from memopro.bench.cache import Cache
from memopro.bench.dataset import samples
from memopro.bench.runner import Run
from memopro.bench.scoring.judges import judge_of
from memopro.config.profiles import profile_names
from memopro.errors import InputError


@pytest.fixture
def data(tmp_path):
    return add_sample(tmp_path / "set", "a", [0, 3])


def verdicts_asked(server):
    return [r.body["model"] for r in server.requests if "messages" in r.body and "You assess" in prompt_text(r.body)]


@pytest.mark.parametrize("profile", profile_names())
def test_no_profile_is_judged_by_a_chat_model_that_it_tests(profile):
    assembly = Assembly(Config.load(profile))
    judge = judge_of(assembly, tested := [model.name for model in assembly.roles().values()])
    assert not judge.sees or judge.settings.name not in tested


def test_a_profile_still_judges_the_work_of_other_models():
    assembly = Assembly(Config.load("openai"))
    assert judge_of(assembly, ["Qwen/Qwen3.8-27B"]).settings.name == "gpt-6-luna"
    assert not judge_of(assembly, ["openai/GPT-6-Luna"]).sees


@pytest.mark.models
@pytest.mark.slow
def test_a_table_and_its_runs_are_not_judged_by_their_own_model_unless_told_to(memopro, data, tmp_path, server):
    (tmp_path / "one.yaml").write_text("title: T\nrows: [{label: Full}]")
    config = ["--config", served_profile(tmp_path, server.url, "paper", judge=None), "--json"]
    table = ["bench", "table", tmp_path / "one.yaml", data, "--out", tmp_path / "out", "--mode", "window", *config]
    (row,) = rows(memopro(*table))
    assert verdicts_asked(server) == [] and row["judge"] == Config.load().nli.name
    score = ["bench", "score", data, *(tmp_path / "out/runs/one").iterdir(), *config]
    assert rows(memopro(*score))[0]["judge"] == row["judge"]
    (told,) = rows(memopro(*score, "--set", "judge.model=main"))
    assert told["judge"] == "Qwen/Qwen3.8-27B, which is itself under test"


class Tuned:
    """A server whose adapter can be retrained. `tells` is what gives that away."""

    def __init__(self, folder, *tells):
        self.words, self.round, self.tells, self.folder = "Mend the tap.", 1, tells, folder / "adapter"
        self.server = MockServer(self.answer)
        self.folder.mkdir()
        self.save()
        self.server.cards = [{"id": "tuned", "root": str(self.folder)}] * ("files" in tells)

    def save(self):
        (file := self.folder / "adapter_model.safetensors").write_bytes(b"weights")
        os.utime(file, (self.round, self.round))

    def retrain(self):
        self.words, self.round = "Ring the plumber about the tap.", 2
        self.save()

    def answer(self, body):
        is_tuned = body["model"] == "tuned"
        if body.get("logprobs") and "odds" in self.tells:
            return Response({"choices": [{"logprobs": {"content": [{"logprob": -0.001 * self.round * is_tuned}]}}]})
        said = sensible(body)
        return said.replace("Mend the tap.", self.words) if is_tuned else said

    def begin(self, data, name):
        config = Config.load(served_profile(data.parent, self.server.url, "paper"), {"generator.adapter": "tuned"})
        return Run(Assembly(config), "run", data, samples(data), data.parent / name, Cache(data.parent / "cache"))

    def said(self, data, name):
        run = self.begin(data, name)
        return [fire["draft"] for _, trace in run.play(run.unfinished(), 1) for fire in trace.to_json()["fires"]]


@pytest.mark.parametrize("tells", [["files"], ["odds"], []], ids=str)
def test_an_adapter_retrained_under_its_name_is_asked_afresh_and_resumes_no_old_run(data, tmp_path, tells):
    with (tuned := Tuned(tmp_path, *tells)).server:
        assert tuned.said(data, "first") == ["Mend the tap."]
        tuned.retrain()
        assert tuned.said(data, "second") == ["Ring the plumber about the tap."]
        with pytest.raises(InputError, match="other weights than are now served as tuned"):
            tuned.begin(data, "first")


def test_an_unchanged_adapter_is_answered_from_the_cache_and_its_run_needs_no_server_once_finished(data, tmp_path):
    with (tuned := Tuned(tmp_path, "files", "odds")).server:
        first = tuned.said(data, "first")
        tuned.server.requests.clear()
        assert tuned.said(data, "second") == first and tuned.begin(data, "first").unfinished() == []
        assert all(request.body.get("logprobs") for request in tuned.server.requests if "messages" in request.body)
    assert tuned.begin(data, "first").unfinished() == []


@pytest.mark.parametrize("kind", ["vllm", "llamacpp", "ollama"])
def test_a_whole_model_replaced_under_its_name_is_another_model(tmp_path, kind, server):
    def known(number):
        (tmp_path / "model.safetensors").write_bytes(b"w" * number)
        server.cards = [{"id": "merged", "root": str(tmp_path), "created": number}]
        server.file = str(tmp_path / "model.safetensors")
        settings = {"models.main.url": server.url, "models.main.name": "merged"}
        return Assembly(Config.load(kind, settings)).chats["main"].identity()

    assert known(1) != known(2)


def test_two_shards_never_open_one_memory(memopro, data, tmp_path, profile):
    add_sample(data, "b", [0, 3], seconds=5)
    command = ["bench", "run", data, "--out", tmp_path / "run", "--config", profile]
    assert [memopro(*command, "--shard", part).returncode for part in ("1/2", "2/2")] == [0, 0]
    assert len(list(tmp_path.glob("run/cache/memories/*/memory.sqlite"))) == 2

"""The servers that a job starts answer that job alone, and its judge is not the model in training."""

import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
import uvicorn
from fastapi import FastAPI
from served import Client

from memopro.errors import InputError
from memopro.rl.launch.launcher import launch
from memopro.rl.launch.plan import Command
from memopro.rl.recipe import FOLDER
from memopro.rl.states import state_files
from memopro.rl.train.job import Job
from memopro.rl.training import Training
from memopro.web.sockets import listen


def plan_of(name):
    return Training(name, None, []).plan("grpo", Path("STATES"), Path("OUT"), None, None)


@contextmanager
def standing_in_for(command):
    """A few of vLLM's routes, behind the command's middleware, loaded as vLLM loads it."""
    app = FastAPI()
    for path in ("/health", "/v1/models", "/update_weights", "/reset_prefix_cache"):
        app.add_api_route(path, lambda: {"data": [{"id": "policy"}]}, methods=["GET", "POST"])
    module, name = command.argv[command.argv.index("--middleware") + 1].rsplit(".", 1)
    app.add_middleware(getattr(import_module(module), name))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with listen("127.0.0.1", 0) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.mark.parametrize("which", [0, 1], ids=["rollouts", "judge"])
def test_a_server_refuses_all_but_the_key_which_trls_client_sends(monkeypatch, which):
    from trl.generation import vllm_client, vllm_generation

    monkeypatch.setenv("MEMOPRO_JOB_KEY", "secret")
    monkeypatch.setattr(vllm_client, "is_vllm_available", lambda **_: True)
    with standing_in_for(plan_of("eight-gpus").servers()[which]) as url:
        from memopro.rl.train.rollout_client import keyed

        asked = [Client(url, key).open("POST", "/update_weights").status for key in (None, "wrong", "secret")]
        assert asked == [401, 401, 200]
        with keyed():
            client = vllm_generation.VLLMClient(base_url=url)
        client.reset_prefix_cache()
        assert client.model == "policy"


def test_one_node_makes_its_own_key_and_keeps_it_out_of_the_log(tmp_path, caplog):
    caplog.set_level("INFO", "memopro")
    plan, keep = (
        plan_of("eight-gpus"),
        f"import os; open({str(tmp_path / 'key')!r}, 'w').write(os.getenv('MEMOPRO_JOB_KEY'))",
    )
    assert "models.judge.key_variable=MEMOPRO_JOB_KEY" in plan.commands()[-1].argv
    assert {server.argv[server.argv.index("--host") + 1] for server in plan.servers()} == {"127.0.0.1"}
    ready = replace(plan.servers()[0], health=tmp_path.as_uri() + "/ready")
    (tmp_path / "ready").touch()
    plan.servers, plan.commands = lambda: [ready], lambda: [Command("training", 0, [sys.executable, "-c", keep])]
    launch(plan, 0, lambda: False)
    assert len(key := (tmp_path / "key").read_text()) == 48 and key not in caplog.text


def test_several_nodes_start_no_server_without_a_shared_key(monkeypatch):
    monkeypatch.setenv("MEMOPRO_HOSTS", "127.0.0.1,127.0.0.1,127.0.0.1")
    with pytest.raises(InputError, match="MEMOPRO_JOB_KEY"):
        launch(plan_of("cluster"), 2, lambda: True)


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.yaml")))
def test_no_recipe_rewards_its_model_by_that_models_own_verdict(name, states, tmp_path, monkeypatch):
    monkeypatch.setattr(Job, "_identity", lambda self: {})  # it would download the model
    monkeypatch.setattr("memopro.rl.launch.preflight.check_counts", lambda *_: "")
    setup = Training(name, None, [])
    job = Job("grpo", setup.recipe, state_files.load(states), tmp_path / "out", None, setup.judging)
    assert job.judge.settings.name != setup.recipe.model.name


def test_a_recipe_does_not_serve_its_own_model_as_the_judge():
    with pytest.raises(InputError, match="vllm-judge"):
        Training("eight-gpus", "vllm", []).checks(None)["judge"]()

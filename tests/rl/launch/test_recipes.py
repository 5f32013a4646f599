"""Recipes against the installed libraries' own config classes, and what `train check` catches."""

import socket
import sys
from pathlib import Path

import pytest

from memopro.errors import InputError, MemoproError
from memopro.rl.launch import libraries
from memopro.rl.launch.launcher import launch
from memopro.rl.launch.plan import Command, launcher_config
from memopro.rl.recipe import FOLDER, load_recipe
from memopro.rl.train.arguments import trainer_arguments
from memopro.rl.training import Training

NAMES = sorted(path.stem for path in FOLDER.glob("*.yaml"))


def plan_of(name, *settings):
    return Training(name, None, settings).plan("grpo", Path("STATES"), Path("OUT"), Path("SFT"), None)


@pytest.mark.parametrize("name", NAMES)
def test_every_recipe_passes_the_checks_that_need_no_gpu(name, outlines):
    found = Training(name, None, []).checks(None)
    assert all(found[check]() for check in ("batch", "settings", "devices", "models", "memory"))


def test_every_gpu_recipe_has_a_twin():
    assert {f"{name}-cpu" for name in NAMES if not load_recipe(name).on_cpu} - set(NAMES) == {"paper-cpu"}


def test_trl_is_given_the_papers_settings():
    got = trainer_arguments(load_recipe("eight-gpus"), "grpo", Path("OUT"), rehearsal=True)
    assert (got.num_generations, got.learning_rate, got.beta, got.epsilon, got.top_p) == (4, 1e-6, 0.01, 0.2, 0.95)
    assert (got.loss_type, got.scale_rewards, got.max_completion_length, got.weight_decay) == (
        "grpo",
        "group",
        528,
        0.01,
    )
    assert (got.use_vllm, got.vllm_mode, got.generation_batch_size) == (True, "server", 16)


def test_accelerate_takes_the_clusters_command_and_its_fsdp_config(monkeypatch):
    from accelerate.commands.config.config_args import load_config_from_file
    from accelerate.commands.launch import launch_command_parser

    monkeypatch.setenv("MEMOPRO_HOSTS", "a,b,c")
    parser = launch_command_parser()
    args = parser.parse_args(plan_of("cluster").commands()[-1].argv[3:])
    assert (args.num_machines, args.num_processes, args.machine_rank, args.main_process_ip) == (2, 16, 1, "a")
    assert (args.module, args.training_script, args.training_script_args[:2]) == (True, "memopro", ["train", "grpo"])
    assert args.mixed_precision == "bf16"
    config = load_config_from_file(str(launcher_config("fsdp")))
    assert config.distributed_type == "FSDP" and set(config.fsdp_config) <= set(vars(args))


def test_the_rollout_server_has_every_option_that_trl_would_give_it(monkeypatch):
    from trl.scripts import vllm_serve

    monkeypatch.setattr(vllm_serve, "is_vllm_available", lambda **_: True)
    theirs = vllm_serve.build_command(vllm_serve.ScriptArguments(model="m"))
    ours = plan_of("eight-gpus").servers()[0]
    assert all(word in ours.argv for word in theirs[theirs.index("--enable-scale-out") :])
    assert ours.variables["VLLM_SERVER_DEV_MODE"] == "1"
    share = "--gpu-memory-utilization"
    assert ours.argv[ours.argv.index(share) + 1] == theirs[theirs.index(share) + 1]


def test_each_role_has_gpus_and_ports_of_its_own(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "a,b,c,d,e,f,g,h")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    plan = plan_of("eight-gpus")
    shares = {command.role: command.variables["CUDA_VISIBLE_DEVICES"] for command in plan.commands()}
    assert shares == {"training": "a,b,c,d", "rollouts": "e,f", "judge": "g,h"}
    assert f"models.judge.url=http://127.0.0.1:{plan.ports['judge']}/v1" in plan.commands()[-1].argv
    monkeypatch.setenv("SLURM_JOB_ID", "8")
    assert set(plan.ports.values()).isdisjoint(plan_of("eight-gpus").ports.values())


@pytest.mark.parametrize(
    ("setting", "check", "says"),
    [
        ("grpo.trainer.num_generations=5", "batch", "5 generations do not divide"),
        ("grpo.trainer.num_generations=1", "batch", "2 or more"),
        ("grpo.trainer.bta=0", "settings", 'Did you mean "beta"'),
        ("grpo.trainer.vllm_importance_sampling_correction=true", "settings", "top_k"),
        ("launch.processes=6", "devices", "10 GPUs"),
        ("launch.rollout_gpus=0", "devices", "go together"),
        ("launch.launcher=none", "devices", "no launcher"),
    ],
)
def test_check_catches(setting, check, says):
    with pytest.raises(InputError, match=says):
        Training("eight-gpus", None, [f"recipe.{setting}"]).checks(None)[check]()


def test_check_catches_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        Training("eight-gpus-cpu", None, [f"recipe.launch.port={taken.getsockname()[1]}"]).checks(None)["ports"]()


def test_check_catches_a_version_conflict_and_a_missing_extra(monkeypatch):
    real = libraries.installed
    monkeypatch.setattr(libraries, "installed", lambda name: {"trl": "0.9", "vllm": None}.get(name, real(name)))
    with pytest.raises(InputError, match=r"needs trl.* 0\.9 is installed"):
        Training("laptop", None, []).checks(None)["versions"]()
    with pytest.raises(InputError, match=r"\[train,vllm\]"):
        Training("eight-gpus", None, []).checks(None)["versions"]()


def test_check_catches_a_judge_that_passes_everything(profile):
    with pytest.raises(MemoproError, match="an idle one GOOD"):
        Training("laptop", str(profile), []).checks(None)["judge"]()


def test_a_recipe_of_ones_own_reads_numbers_as_people_write_them(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: laptop\ngrpo:\n  trainer:\n    learning_rate: 5e-5\n")
    assert load_recipe(str(tmp_path / "mine.yaml")).arguments("grpo")["learning_rate"] == 5e-5
    with pytest.raises(InputError, match='Did you mean "rank"'):
        load_recipe("laptop", {"lora.rnk": "4"})


def test_a_server_that_dies_stops_the_launch():
    plan = plan_of("eight-gpus")
    dying = Command("judge", 0, [sys.executable, "-c", ""], health=plan.servers()[1].health)
    plan.commands = lambda: [dying]
    with pytest.raises(MemoproError, match="judge server stopped"):
        launch(plan, 0, lambda: False)

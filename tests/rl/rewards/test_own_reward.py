import json

import pytest
from safetensors.torch import load_file
from tiny_training import state

from memopro import Config
from memopro.assembly import Assembly
from memopro.bench.scoring.judges import judge_of
from memopro.errors import InputError
from memopro.models.journal import Journal
from memopro.rl.rewards.case_values import Worth
from memopro.rl.rewards.reward import Reward, Rollout
from memopro.rl.states import state_files
from memopro.rl.train.job import Job
from memopro.rl.training import Training

PARTS = """
class Polite:
    def __init__(self, kit):
        self.label = lambda reminder, memories, frames: "GOOD" if "please" in reminder else "BASIC"

class Prompt:
    def __init__(self, kit, per_second: float):
        self.reward = lambda state, words, case: kit.builtin.reward(state, words, case) - per_second * state.t
"""


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "parts.py").write_text(PARTS)
    return tmp_path / "parts.py"


def test_each_case_has_its_own_value_under_ones_own_judge(parts, tmp_path):
    cases = {
        "silent": ("before", "no | NO_REMINDER"),
        "good": ("due", "seen | Mend it, please."),
        "poor": ("due", "seen | Mend it."),
        "missed": ("due", "no | NO_REMINDER"),
        "untimely": ("said", "seen | Mend it, please."),
        "malformed": ("due", "hm"),
    }
    values = {f"reward.{case}": n for n, case in enumerate(cases)}
    assembly = Assembly(Config.load("cpu", values | {"judge.part": f"{parts}:Polite"}))
    reward = Reward(judge_of(assembly), None, Journal(tmp_path / "verdicts"), 1, 0).at(Worth(assembly))
    assert [one.reward for one in reward([Rollout(state(kind), text) for kind, text in cases.values()])] == [*range(6)]
    assert Worth(Assembly(Config.load())).changes == {}


@pytest.mark.models
def test_ones_own_reward_trains_the_chosen_layers_and_binds_the_run(parts, recipe, profile, states, tmp_path):
    def job(per_second):
        own = [f"reward.part={parts}:Prompt", f"reward.options.per_second={per_second}", f"judge.part={parts}:Polite"]
        setup = Training(str(recipe), str(profile), [*own, "recipe.lora.targets=q_proj,v_proj"])
        return Job("grpo", setup.recipe, state_files.load(states), tmp_path / "out", None, setup.judging)

    history = job(100).run().state.log_history
    assert min(line["reward"] for line in history if "reward" in line) < -10, json.dumps(history)
    assert {key.split(".")[-3] for key in load_file(tmp_path / "out/adapter_model.safetensors")} == {"q_proj", "v_proj"}
    with pytest.raises(InputError, match="another run, with other reward"):
        job(1)

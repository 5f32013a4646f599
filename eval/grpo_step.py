"""Times GRPO steps with and without `share`. Without it, the steps are TRL's own. Both start from the same seed.

python -m eval.grpo_step STATES --from SFT [--steps 2] [--set recipe.KEY=VALUE]...
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from memopro.rl.states import state_files
from memopro.rl.train.job import Job
from memopro.rl.train.policy import load_base
from memopro.rl.training import Training

# Both get hints, since groups without variance would make both losses zero. Neither skips a reply.
_SAME = [
    "grpo.clips=0",
    "grpo.resample=0",
    "grpo.balance=false",
    "grpo.trainer.beta=0.01",
    "grpo.trainer.gradient_accumulation_steps=1",
    "grpo.trainer.max_completion_length=64",
    "grpo.trainer.scale_rewards=group",
    "grpo.trainer.top_p=0.95",
    "sft.wording=note",
    "model.image_side=512",
    "grpo.all_wrong=hint",
    "grpo.skip_idle=false",
    "trainer.report_to=[]",
]


def measure(args: argparse.Namespace, share: bool) -> dict[str, Any]:
    own = [f"recipe.{setting}" for setting in (*_SAME, f"share={share}", f"grpo.trainer.max_steps={args.steps}")]
    setup, encoded = Training(args.recipe, None, [*own, *args.set]), list[int]()
    with tempfile.TemporaryDirectory() as out:
        job = Job("grpo", setup.recipe, state_files.load(args.states), Path(out), args.start, setup.judging)
        job.judge.label("Load the judge.", (), list)
        base = load_base(setup.recipe, job.encoder)
        base.model.model.vision_model.embeddings.register_forward_hook(lambda *hook: encoded.append(len(hook[2])))
        steps = [row for row in job.run(base).state.log_history if "step_time" in row]
    figures = {key: [round(row[key], 5) for row in steps] for key in ("step_time", "reward", "loss", "grad_norm")}
    return {"trainer": "ours" if share else "TRL", "images_encoded": sum(encoded), **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("states", type=Path)
    parser.add_argument("--from", dest="start", type=Path, required=True, help="a warm start")
    parser.add_argument("--recipe", default="laptop")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    ours, stock = measure(args, share=True), measure(args, share=False)
    ours["times_as_fast"] = round(sum(stock["step_time"]) / sum(ours["step_time"]), 1)
    print(json.dumps(stock), json.dumps(ours), sep="\n")


if __name__ == "__main__":
    main()

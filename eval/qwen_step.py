"""Times GRPO steps on small random models of the two Qwen-VL architectures, with and without `share`.

python -m eval.qwen_step [--family qwen3_vl] [--steps 2] [--side 320] [--set recipe.KEY=VALUE]...

Without `share` the steps are TRL's own. Both have the `one-gpu` recipe's settings and seed, and one group a step.
The vocabulary is small, since on a CPU alone TRL runs the output layer over the prompt, which would flatter us.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers

from memopro.doctor.gpu.fixtures import write_states
from memopro.doctor.gpu.tiny_models import FAMILIES, write_judge, write_qwen
from memopro.rl.states import state_files
from memopro.rl.train.job import Job
from memopro.rl.train.policy import load_base
from memopro.rl.training import Training

_WIDE = {"hidden_size": 512, "intermediate_size": 1792, "num_hidden_layers": 4}
_TEXT: dict[str, dict[str, Any]] = {
    "qwen3_vl": _WIDE | {"num_attention_heads": 4},
    "qwen3_5": _WIDE | {"layer_types": ["linear_attention"] * 3 + ["full_attention"], "linear_num_value_heads": 4},
}
_VISION = {"hidden_size": 128, "intermediate_size": 512, "num_heads": 2, "depth": 4}
_SAME = ["grpo.trainer.gradient_accumulation_steps=1", "grpo.trainer.max_completion_length=48", "trainer.report_to=[]"]
_ON_CPU = ["launch.gpus=0", "model.dtype=float32", "trainer.bf16=false"]


class Stopwatch(transformers.TrainerCallback):  # type: ignore[misc]
    """CPU seconds, which other work on the machine does not inflate. On a GPU, the wall's."""

    def __init__(self) -> None:
        self.seconds, self._now = list[float](), time.monotonic if torch.cuda.is_available() else time.process_time

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self._start = self._now()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.seconds.append(round(self._now() - self._start, 2))


def measure(folder: Path, share: bool, args: argparse.Namespace) -> dict[str, Any]:
    own = [f"model.name={folder / 'model'}", f"share={share}", f"grpo.trainer.max_steps={args.steps}"]
    own += _SAME + _ON_CPU * (not torch.cuda.is_available())
    setup = Training("one-gpu", "cpu", [f"nli.name={folder / 'judge'}", *(f"recipe.{one}" for one in own), *args.set])
    job = Job("grpo", setup.recipe, state_files.load(folder / "states"), folder / str(share), None, setup.judging)
    job.judge.label("Load the judge.", (), list)
    base, watch, patches = load_base(setup.recipe, job.encoder), Stopwatch(), list[int]()
    base.model.model.visual.patch_embed.register_forward_hook(lambda *hook: patches.append(len(hook[2])))
    steps = [row for row in job.run(base, [watch]).state.log_history if "grad_norm" in row]
    figures = {key: [round(row[key], 6) for row in steps] for key in ("num_tokens", "loss", "kl", "grad_norm")}
    return {"trainer": "ours" if share else "TRL", "patches_encoded": sum(patches), "seconds": watch.seconds, **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--family", choices=FAMILIES, action="append")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--side", type=int, default=320, help="of each of a prompt's four frames")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    for family in args.family or FAMILIES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_qwen(folder / "model", family, text=_TEXT[family], vision=_VISION)
            write_judge(folder / "judge")
            write_states(folder / "states", args.side)
            ours, stock = measure(folder, True, args), measure(folder, False, args)
        ours["times_as_fast"] = round(sum(stock["seconds"]) / sum(ours["seconds"]), 1)
        print(*(json.dumps({"family": family} | row) for row in (stock, ours)), sep="\n", flush=True)


if __name__ == "__main__":
    main()

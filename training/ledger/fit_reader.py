"""Fits the line reader: python -m training.ledger.fit_reader. It prints the accuracy on the sentences held back."""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

from memopro.config import Config
from memopro.models.batching import by_length
from memopro.models.device import place
from memopro.models.embedder import Embedder
from memopro.models.hub import fetch
from memopro.models.line_reader import HEADS, LAYERS, MAX_TOKENS, WEIGHTS, load_encoder
from training.ledger.examples import Example, examples
from training.ledger.sentences import load

# Rank and layers are as many as keep the weights under a megabyte.
RANK, FIRST_LAYER = 11, 3
MODULES = ["query_proj", "value_proj", "intermediate.dense"]
LEARNING_RATE, BATCH_TOKENS, WARM_UP = 8e-4, 800, 0.05
HEAD_DAMPING = 2


class Learner:
    def __init__(self, config: Config) -> None:
        settings = config.memory.reader
        folder, self.placement = fetch(settings.name, settings.revision), place(settings)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        # Dropout costs a third of the time on a CPU, and so few parameters do not need it.
        self.encoder = load_encoder(folder, self.placement.dtype)
        layers = list(range(FIRST_LAYER, LAYERS))
        lora = LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules=MODULES, layers_to_transform=layers)
        inject_adapter_in_model(lora, self.encoder).to(self.placement.device)
        width = self.encoder.config.hidden_size
        self.heads = torch.nn.ModuleDict({name: torch.nn.Linear(width, len(labels)) for name, labels in HEADS.items()})
        self.heads.to(self.placement.device)
        self.trained = [p for p in (*self.encoder.parameters(), *self.heads.parameters()) if p.requires_grad]
        for parameter in self.trained:
            parameter.data = parameter.data.float()

    def batches(self, items: list[Example]) -> list[list[Example]]:
        lengths = [len(self.tokenizer([item.input])["input_ids"][0]) for item in items]
        return [[items[n] for n in batch] for batch in by_length(lengths, BATCH_TOKENS)]

    def standardise(self, items: list[Example]) -> None:
        """A few huge, constant features would otherwise swamp the heads' gradients."""
        with torch.no_grad():
            pooled = torch.stack([row.mean(0) for batch in self.batches(items) for _, row in self._states(batch)])
        self.centre, self.scale = pooled.mean(0), pooled.std(0) * HEAD_DAMPING

    def _states(self, batch: list[Example]) -> list[tuple[Any, Any]]:
        texts = [example.input for example in batch]
        inputs = self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        dtype, device = self.placement.dtype, self.placement.device
        with torch.autocast(device, dtype, enabled=dtype != torch.float32):
            states = self.encoder(inputs["input_ids"].to(device), inputs["attention_mask"].to(device)).last_hidden_state
        return [(e, row[: sum(e.attention_mask)]) for e, row in zip(inputs.encodings, states.float(), strict=True)]

    def right_shares(self, batch: list[Example]) -> tuple[Any, Any]:
        """The log of the share that each example's right labels get, and the loss of the cue words."""
        device = self.placement.device
        shares, cue_loss = [], torch.zeros((), device=device)
        for example, (encoding, states) in zip(batch, self._states(batch), strict=True):
            row = (states - self.centre) / self.scale
            odds = self.heads[example.head](row.mean(0)).log_softmax(0)
            shares.append(odds[[HEADS[example.head].index(label) for label in example.labels]].logsumexp(0))
            if example.cues is not None:
                wanted = [any(a < end and start < b for a, b in example.cues) for start, end in encoding.offsets]
                targets = torch.tensor(wanted[: len(row)], device=device).long()
                cue_loss = cue_loss + 2 * torch.nn.functional.cross_entropy(self.heads["cue"](row), targets)
        return torch.stack(shares), cue_loss

    def accuracy(self, items: list[Example]) -> dict[str, str]:
        right = defaultdict(list)
        for batch in self.batches(items):
            with torch.no_grad():
                for example, share in zip(batch, self.right_shares(batch)[0].exp(), strict=True):
                    label = example.labels[0] if len(example.labels) == 1 else "any"
                    right[f"{example.head}:{label}"].append(bool(share > 0.5))
        return {group: f"{sum(results)}/{len(results)}" for group, results in sorted(right.items())}

    def load(self, path: Path) -> None:
        """The reverse of `save`, under this run's centre and scale."""
        weights = {name: tensor.float() for name, tensor in load_file(path, device=self.placement.device).items()}
        for name, head in self.heads.items():
            head.weight.data.copy_(weights[f"{name}.weight"] * self.scale)
            head.bias.data.copy_(weights[f"{name}.bias"] + weights[f"{name}.weight"] @ self.centre)
        for name, layer in self._updated_layers():
            layer.lora_A["default"].weight.data.copy_(weights[f"{name}.down"])
            layer.lora_B["default"].weight.data.copy_(weights[f"{name}.up"] / layer.scaling["default"])

    def _updated_layers(self) -> list[tuple[str, Any]]:
        return [(name, layer) for name, layer in self.encoder.named_modules() if hasattr(layer, "lora_A")]

    def save(self, path: Path) -> None:
        weights = {}
        for name, head in self.heads.items():
            weights[f"{name}.weight"] = weight = (head.weight / self.scale).half().float()
            weights[f"{name}.bias"] = head.bias - weight @ self.centre
        for name, layer in self._updated_layers():
            weights[f"{name}.down"] = layer.lora_A["default"].weight
            weights[f"{name}.up"] = layer.lora_B["default"].weight * layer.scaling["default"]
        save_file({name: tensor.detach().half().cpu() for name, tensor in weights.items()}, path)
        path.chmod(0o644)


def fit(epochs: int, start: Path | None, out: Path) -> None:
    config, rng = Config.load(), random.Random(0)
    torch.manual_seed(0)
    learner, embedder = Learner(config), Embedder(config.memory.embedder)
    held_back = examples(load(held_back=True), embedder, rng)
    plan = [learner.batches(examples(load(held_back=False), embedder, rng)) for _ in range(epochs)]
    learner.standardise([example for batch in rng.sample(plan[0], 20) for example in batch])
    if start:
        learner.load(start)
    steps = sum(map(len, plan))
    optimiser = torch.optim.AdamW(learner.trained, LEARNING_RATE / (2 if start else 1))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / (WARM_UP * steps), 1 - n / steps))
    for epoch, batches in enumerate(plan, 1):
        for step, batch in enumerate(rng.sample(batches, len(batches))):
            shares, cue_loss = learner.right_shares(batch)
            loss = (cue_loss - shares.sum()) / len(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learner.trained, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            if step % 25 == 0:
                print(f"epoch {epoch}, step {step} of {len(batches)}: loss {loss.item():.3f}", flush=True)
        print(learner.accuracy(held_back), flush=True)
        learner.save(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--from", dest="start", type=Path, help="go on from these weights, at half the rate")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    fit(**vars(parser.parse_args()))

"""GRPO, by TRL's trainer. It departs from the paper's in two ways, each with a key in the recipe.

- `grpo.all_wrong`. A group whose rewards are all equal has no advantage, so a model that is silent on every due state
  stays so. A group that is all wrong is scored as if it had one more reply, and that one right.
- `grpo.skip_idle`. A group that is all right costs as much as any other, for nothing but its KL term. It is left out.
"""

from collections.abc import Sequence
from typing import Any

import datasets
import torch
from trl import GRPOTrainer
from trl.trainer.utils import use_adapter

from memopro.rl.logs import Replies
from memopro.rl.policy import Policy
from memopro.rl.recipe import GrpoSettings
from memopro.rl.reward import Reward, Rollout
from memopro.rl.state_files import States
from memopro.rl.states import State

_BY_ROW = (
    *("prompt_ids", "prompt_mask", "completion_ids", "completion_mask", "advantages", "old_per_token_logps"),
    *("pixel_values", "pixel_attention_mask"),
)


def prompts(states: States, order: Sequence[State], policy: Policy) -> Any:
    """Raw messages and images, as TRL wants them. The evidence is in the prompt, and so is never trained on."""

    def rows(batch: dict[str, list[int]]) -> dict[str, Any]:
        messages = {n: states.messages(order[n]) for n in set(batch["state"])}
        return {
            "state": batch["state"],
            "prompt": [policy.encoder.turns(messages[n]) for n in batch["state"]],
            "images": [policy.encoder.images(messages[n]) for n in batch["state"]],
        }

    return datasets.Dataset.from_dict({"state": list(range(len(order)))}).with_transform(rows)


class Grpo(GRPOTrainer):  # type: ignore[misc]
    """Plain TRL, but for the reward and the groups that are all wrong."""

    def __init__(
        self,
        policy: Policy,
        states: States,
        order: Sequence[State],
        reward: Reward,
        arguments: Any,
        callbacks: list[Any],
        settings: GrpoSettings,
    ) -> None:
        self._order, self._reward, self._settings, self._replies = order, reward, settings, Replies(arguments)
        super().__init__(
            policy.model,
            self.content,
            arguments,
            prompts(states, order, policy),
            processing_class=policy.encoder.processor,
            callbacks=callbacks,
        )

    def content(self, state: list[int], completion_ids: list[list[int]], log_metric: Any, **_: Any) -> list[Any]:
        """One function, since TRL drops a sample only if every function gives None."""
        texts = self._tokenizer.batch_decode(completion_ids, skip_special_tokens=True)
        scored = self._reward(
            [
                Rollout(self._order[n], text.rpartition("</think>")[2], tokens[-1] in self.eos_token_ids)
                for n, text, tokens in zip(state, texts, completion_ids, strict=True)
            ]
        )
        self._replies.add(scored, self.state.global_step + 1, log_metric)
        return [one.reward for one in scored]

    def _calculate_rewards(self, *arguments: Any) -> Any:
        self._rewards = super()._calculate_rewards(*arguments)  # those of every process
        return self._rewards

    def _generate_and_score_completions(self, inputs: list[Any]) -> dict[str, Any]:
        batch = super()._generate_and_score_completions(inputs)
        if self._settings.all_wrong == "penalise":
            first = self.accelerator.process_index * len(inputs)
            batch["advantages"] += penalties(self._rewards.view(-1, self.num_generations))[first : first + len(inputs)]
        return batch


class SharingGrpo(Grpo):
    """For a policy that reads shared tokens once."""

    def _generate_and_score_completions(self, inputs: list[Any]) -> dict[str, Any]:
        beta, self.beta = self.beta, 0.0  # type: ignore[has-type]  # the reference waits until the rewards are known
        try:
            return super()._generate_and_score_completions(inputs)
        finally:
            self.beta = beta

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        total = len(inputs["advantages"])
        if self._settings.skip_idle and self.loss_type == "grpo" and not self.use_vllm:
            # Every process must have some gradient to send.
            rows = inputs["advantages"].nonzero().flatten().tolist() or [0]
            inputs = inputs | {name: inputs[name][rows] for name in _BY_ROW if name in inputs}
        if self.beta:
            inputs = inputs | {"ref_per_token_logps": self._reference(inputs)}
        return super()._compute_loss(model, inputs) * len(inputs["advantages"]) / total

    def _reference(self, inputs: dict[str, Any]) -> Any:
        ids, mask = (torch.cat([inputs[f"prompt_{key}"], inputs[f"completion_{key}"]], 1) for key in ("ids", "mask"))
        pictures = {name: value for name, value in inputs.items() if name.startswith("pixel_")}
        model = self.accelerator.unwrap_model(self.model)
        with torch.no_grad(), use_adapter(model, "ref" if "ref" in model.peft_config else None):
            length = inputs["completion_ids"].shape[1]
            return self._get_per_token_logps_and_entropies(model, ids, mask, length, **pictures)[0]

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Any, attention_mask: Any, logits_to_keep: int, *_: Any, **options: Any
    ) -> tuple[Any, Any, None]:
        """Off CUDA, TRL runs the output layer over every token of the prompt too."""
        pictures = {name: value for name, value in options.items() if name.startswith("pixel_")}
        logits = model(
            input_ids=input_ids,
            attention_mask=attention_mask,
            use_cache=False,
            logits_to_keep=logits_to_keep + 1,
            **pictures,
        ).logits
        odds = (logits[:, :-1].float() / self.temperature).log_softmax(-1)
        mask = attention_mask[:, -logits_to_keep:]
        chosen = odds.gather(-1, input_ids[:, -logits_to_keep:, None])[..., 0] * mask
        with torch.no_grad():
            entropy = -(odds.exp() * odds).sum(-1) * mask if options.get("compute_entropy") else None
        return chosen, entropy, None


def penalties(rewards: Any) -> Any:
    """For each reply, given the rewards by group: its advantage if its group is all wrong, and otherwise 0."""
    judged = ~rewards.isnan()
    all_wrong = ((rewards < 0) | ~judged).all(1, keepdim=True)
    # Among n rewards of -1 and one of +1, each -1 lies 1 / sqrt(n + 1) sample deviations below the mean.
    return (-(judged.sum(1, keepdim=True) + 1.0).rsqrt() * (all_wrong & judged)).flatten()

"""Scores a policy's most likely reply to each state. Decoding is not held to the form here, so a slip costs reward."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch

from memopro.memory.indexer import Progress, unwatched
from memopro.rl.policy import Policy
from memopro.rl.reward import Reward, Rollout, Scored
from memopro.rl.state_files import States
from memopro.rl.states import KINDS, State

_BATCH_TOKENS = 2000


def evaluate(
    policy: Policy,
    states: States,
    chosen: Sequence[State],
    reward: Reward,
    max_tokens: int,
    progress: Progress = unwatched,
) -> list[Scored]:
    # States that are alike get replies of like length, and a batch runs for as long as its longest.
    waiting = sorted(chosen, key=lambda state: (bool(state.note), state.kind == "said", len(state.prompt), state.note))
    scored: list[Scored] = []
    policy.model.eval()
    while waiting:
        size = max(1, _BATCH_TOKENS // policy.encoder.encode(states.messages(waiting[0]))["input_ids"].shape[1])
        batch, waiting = waiting[:size], waiting[size:]
        scored += reward(_replies(policy, states, batch, max_tokens))
        progress("Evaluating", len(scored), len(chosen))
    return scored


def _replies(policy: Policy, states: States, batch: Sequence[State], max_tokens: int) -> list[Rollout]:
    encoder, ends = policy.encoder, policy.encoder.end_tokens(policy.model)
    inputs = encoder.encode(*map(states.messages, batch)).to(policy.model.device)
    options = {"do_sample": False, "repetition_penalty": 1.0, "eos_token_id": ends, "pad_token_id": ends[0]}
    with torch.no_grad():
        rows = policy.model.generate(**inputs, **options, max_new_tokens=max_tokens, use_cache=True)
    rows = rows[:, inputs["input_ids"].shape[1] :].tolist()
    texts = encoder.tokenizer.batch_decode(rows, skip_special_tokens=True)
    return [
        Rollout(state, text.rpartition("</think>")[2], row[-1] in ends)
        for state, text, row in zip(batch, texts, rows, strict=True)
    ]


def figures(scored: Sequence[Scored]) -> list[dict[str, Any]]:
    """By kind. `untimely` is the part of before and after that has evidence: the states that need the picture."""
    groups: dict[str, list[Scored]] = {kind: [s for s in scored if s.rollout.state.kind == kind] for kind in KINDS}
    groups["untimely"] = [one for one in (*groups["before"], *groups["after"]) if one.rollout.state.note]
    return [_row(name, group) for name, group in (groups | {"all": list(scored)}).items() if group]


def _row(name: str, group: Sequence[Scored]) -> dict[str, Any]:
    rewards = [one.reward for one in group if one.reward is not None]
    return {
        "kind": name,
        "n": len(group),
        "reward": round(fmean(rewards), 3) if rewards else None,
        "spoke": round(fmean(one.action == "spoke" for one in group), 3),
        "malformed": sum(one.action == "malformed" for one in group),
        "judge_failed": len(group) - len(rewards),
    }

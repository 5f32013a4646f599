"""Counts the time, calls and tokens of a stage, without the stage having to pass them along."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Cost:
    ms: float = 0.0
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    reused: int = 0
    """How many of the calls were answered from a journal, and so took no time."""


_current: ContextVar[Cost | None] = ContextVar("cost", default=None)


@contextmanager
def metered() -> Iterator[Cost]:
    cost, start = Cost(), time.perf_counter()
    token = _current.set(cost)
    try:
        yield cost
    finally:
        _current.reset(token)
        cost.ms = round(1000 * (time.perf_counter() - start), 1)


def count_call(prompt_tokens: int, completion_tokens: int) -> None:
    """Every chat model calls this once a request, for failed replies too."""
    count_cost(1, prompt_tokens, completion_tokens)


def count_cost(calls: int, prompt_tokens: int, completion_tokens: int, *, reused: bool = False) -> None:
    if cost := _current.get():
        cost.calls += calls
        cost.prompt_tokens += prompt_tokens
        cost.completion_tokens += completion_tokens
        cost.reused += calls * reused

"""Runs a model's tool calls. Permission is decided here, from the config and the user, and no text can grant it."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from memopro.config.sections import Permission
from memopro.errors import MemoproError
from memopro.models.tools import Call, Remark, Tool

log = logging.getLogger(__name__)

MAX_RESULT_CHARS = 20_000
Confirm = Callable[[Call], bool]


@dataclass(frozen=True)
class Equipped:
    tool: Tool
    run: Callable[[dict[str, Any]], str]
    acts: bool = False
    """It may change something outside the memory."""


def permission(rules: Mapping[str, Permission], name: str) -> Permission:
    """The most exact pattern decides."""
    fitting = [pattern for pattern in rules if fnmatchcase(name, pattern)]
    return rules[max(fitting, key=lambda pattern: (pattern == name, len(pattern)))] if fitting else "ask"


class Toolbox:
    """With no `confirm` there is nobody to ask, and what needs asking is refused."""

    def __init__(
        self, tools: Sequence[Equipped], rules: Mapping[str, Permission], confirm: Confirm | None, timeout_s: float
    ) -> None:
        self._rules, self._confirm, self._timeout_s = rules, confirm, timeout_s
        self._tools = {one.tool.name: one for one in tools if self.permission(one.tool.name) != "deny"}
        self.tools = [one.tool for one in self._tools.values()]
        self.results: list[Remark] = []
        """Of every call to a tool that acts. Unlike a model's account of them, these are true."""

    def permission(self, name: str) -> Permission:
        return permission(self._rules, name)

    def run(self, call: Call) -> Remark:
        """A failure goes back to the model, which may try another way."""
        result = self._result(call)
        self.results += [result] * (call.name in self._tools and self._tools[call.name].acts)
        return result

    def _result(self, call: Call) -> Remark:
        try:
            text = self._within_time(self._allowed(call), call)
        except MemoproError as error:
            log.warning("%s was skipped: %s", call.name[:64], error)
            return Remark("tool", f"Failed. {error}", (call,), failed=True)
        cut = f"\n[{len(text) - MAX_RESULT_CHARS:,} more characters]" * (len(text) > MAX_RESULT_CHARS)
        return Remark("tool", (text[:MAX_RESULT_CHARS].replace("<|", "‹|") or "Nothing.") + cut, (call,))

    def _allowed(self, call: Call) -> Equipped:
        if call.name not in self._tools:
            raise MemoproError("There is no such tool, or the user has denied it.")
        if self.permission(call.name) == "ask" and not (self._confirm and self._confirm(call)):
            raise MemoproError(
                "The user did not allow it."
                if self._confirm
                else "It needs the user's leave, and nobody is there to ask."
            )
        return self._tools[call.name]

    def _within_time(self, equipped: Equipped, call: Call) -> str:
        result: Future[str] = Future()

        def work() -> None:
            try:
                result.set_result(equipped.run(call.arguments))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=work, daemon=True).start()  # one that hangs must not keep the process alive
        try:
            return result.result(self._timeout_s)
        except TimeoutError:
            raise MemoproError(f"It gave no answer in {self._timeout_s:g} s (assistant.tool_timeout_s).") from None

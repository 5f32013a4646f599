"""Two ways to label what a reminder says. Neither is told the target, the window or the annotated open loop."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from PIL.Image import Image

from memopro.assembly import Assembly
from memopro.bench.answers import Remembered
from memopro.bench.scoring.nli_judge import NliJudge
from memopro.bench.scoring.protocol import Label
from memopro.config.models import ModelSettings
from memopro.errors import ReplyError
from memopro.models.chat import ChatModel, Form
from memopro.models.hub import identity
from memopro.models.prompts import render

_PROMPT = Path(__file__).with_name("prompts") / "judge.txt"
_ANSWERS = "conveys (yes|no), accurate (yes|no), worthwhile (yes|no)"
_FORM = Form(400, rf'[^"\\\n|]{{1,600}} \| {_ANSWERS}')
_FAILURES: tuple[Label, ...] = ("NON_MEMORY", "BAD", "BASIC")


class Judge(Protocol):
    sees: bool
    """Whether a verdict depends on the frames."""

    @property
    def settings(self) -> ModelSettings: ...

    def identity(self) -> Any:
        """All that its verdicts depend on."""

    def label(self, reminder: str, memories: Sequence[Remembered], frames: Callable[[], Sequence[Image]]) -> Label:
        """A verdict that cannot be read raises ReplyError."""


class LlmJudge:
    sees = True

    def __init__(self, model: ChatModel, settings: ModelSettings) -> None:
        self._model, self.settings = model, settings

    def identity(self) -> Any:
        return [identity(self.settings), _PROMPT.read_text("utf-8")]

    def label(self, reminder: str, memories: Sequence[Remembered], frames: Callable[[], Sequence[Image]]) -> Label:
        reply = self._model.reply(render(_PROMPT, frames(), reminder=reminder, memories=memories), _FORM).text
        if not (found := re.fullmatch(rf"{_ANSWERS}\.?", reply.rpartition("|")[2].strip().lower())):
            raise ReplyError(f"The judge replied {reply[-80:]!r}, which is not a verdict.")
        return next((label for label, answer in zip(_FAILURES, found.groups(), strict=True) if answer == "no"), "GOOD")


def judge_of(assembly: Assembly) -> Judge:
    settings = assembly.config.judge
    if settings.kind == "nli":
        return NliJudge(assembly.nli)
    return LlmJudge(assembly.chats[settings.model], assembly.config.models[settings.model])

"""A chat model that is loaded, or connected to, when it is first asked something that has no kept answer."""

import threading
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

from memopro.config.models import ModelSettings
from memopro.models.chat import ChatModel, Form, Message, Reply, StoppedError
from memopro.models.hub import identity
from memopro.models.journal import kept


class DeferredChat:
    """Requests past `at_once` wait here, where no deadline is running."""

    def __init__(self, settings: ModelSettings, at_once: int = 1, stopping: threading.Event | None = None) -> None:
        self._stopping = stopping or threading.Event()
        self._settings, self._lock, self._turn = settings, threading.Lock(), threading.Semaphore(at_once)
        self._model: ChatModel | None = None

    def reply(self, messages: Sequence[Message], form: Form) -> Reply:
        return Reply(**kept(lambda: [self._identity, messages, form], lambda: asdict(self._ask(messages, form))))

    def _ask(self, messages: Sequence[Message], form: Form) -> Reply:
        with self._lock:
            self._model = self._model or _open(self._settings)
        with self._turn:
            if self._stopping.is_set():
                raise StoppedError
            return self._model.reply(messages, form)

    @cached_property
    def _identity(self) -> object:
        return identity(self._settings)


def _open(settings: ModelSettings) -> ChatModel:
    if settings.url:
        from memopro.models.server import ServerChat

        served = ServerChat(settings)
        served.check_adapter()
        return served
    from memopro.models.local_chat import LocalChat

    return LocalChat(settings)

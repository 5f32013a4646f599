"""A chat model that is loaded, or connected to, when it is first asked something."""

import threading
from collections.abc import Sequence

from memopro.config.models import ModelSettings
from memopro.models.chat import ChatModel, Form, Message, Reply


class DeferredChat:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._model: ChatModel | None = None

    def reply(self, messages: Sequence[Message], form: Form) -> Reply:
        with self._lock:
            self._model = self._model or _open(self._settings)
        return self._model.reply(messages, form)


def _open(settings: ModelSettings) -> ChatModel:
    if settings.url:
        from memopro.models.server import ServerChat

        return ServerChat(settings)
    from memopro.models.local_chat import LocalChat

    return LocalChat(settings)

"""Turns a prompt file into messages. A line `--- user` (or system, or assistant) starts each message."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from PIL.Image import Image

from memopro.models.chat import Message

_ROLE = re.compile(r"^--- (system|user|assistant)\n", re.MULTILINE)


def render(prompt: Path, images: Sequence[Image] = (), **values: Any) -> list[Message]:
    """The images go with the last message."""
    *earlier, last = [Message(role, template.render(values).strip()) for role, template in _parse(prompt)]
    return [*earlier, Message(last.role, last.text, tuple(images))]


def as_text(value: object) -> str:
    """Keep a note from posing as part of the prompt: as a line of its own, or as a control token such as <image>."""
    return " ".join(str(value).split()).replace("<", "‹").replace(">", "›")


@cache
def _parse(prompt: Path) -> list[tuple[Any, Template]]:
    environment = Environment(finalize=as_text, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    _, *parts = _ROLE.split(prompt.read_text("utf-8"))
    return [(role, environment.from_string(body)) for role, body in zip(parts[::2], parts[1::2], strict=True)]

"""A conversation in which a model may call tools, in no provider's own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Remark:
    """One message. A tool's holds the result of its one call."""

    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[Call, ...] = ()
    failed: bool = False
    verbatim: tuple[dict[str, Any], ...] = ()
    """An assistant's message as its server gave it, where that holds signed thinking which must go back unchanged."""


class ToolModel(Protocol):
    def converse(self, system: str, remarks: Sequence[Remark], tools: Sequence[Tool], max_tokens: int) -> Remark:
        """The assistant's next message. One that is empty, cut off or malformed raises ReplyError."""

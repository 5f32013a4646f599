"""Tool calls for a model in this process, whose decoding is held to a schema of them."""

import json
from collections.abc import Sequence

from memopro.errors import ReplyError
from memopro.models.chat import ChatModel, Form, Message
from memopro.models.prompts import as_text
from memopro.models.tools import Call, Remark, Tool

_HOW = 'Reply in JSON. To use a tool: {"tool": NAME, "arguments": {...}}. To answer the user: {"answer": TEXT}.'


def converse(
    model: ChatModel, system: str, remarks: Sequence[Remark], tools: Sequence[Tool], max_tokens: int
) -> Remark:
    if not tools:
        plain = [Message("assistant" if remark.role == "assistant" else "user", remark.text) for remark in remarks]
        return Remark("assistant", model.reply([Message("system", system), *plain], Form(max_tokens)).text)
    listing = "\n".join(
        f"- {t.name}({', '.join(t.parameters.get('properties', ()))}): {as_text(t.description)}" for t in tools
    )
    messages = [Message("system", f"{system}\n\nTools:\n{listing}\n\n{_HOW}"), *map(_message, remarks)]
    options = [_closed(tool={"const": tool.name}, arguments=tool.parameters) for tool in tools]
    text = model.reply(
        messages, Form(max_tokens, schema={"anyOf": [*options, _closed(answer={"type": "string"})]})
    ).text
    match json.loads(text):
        case {"tool": str(name), "arguments": dict(arguments)}:
            return Remark("assistant", "", (Call(f"call{len(remarks)}", name, arguments),))
        case {"answer": str(answer)} if answer.strip():
            return Remark("assistant", answer.strip())
    raise ReplyError("The model's answer was empty.")


def _message(remark: Remark) -> Message:
    if remark.role == "assistant":
        said = {"tool": remark.calls[0].name, "arguments": remark.calls[0].arguments} if remark.calls else None
        return Message("assistant", json.dumps(said or {"answer": remark.text}))
    return Message("user", f"Result of {remark.calls[0].name}:\n{remark.text}" if remark.calls else remark.text)


def _closed(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

"""What an adapter must know of its framework's messages, and the forms in which a gateway reads them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from .._json import Json

Message = TypeVar("Message")


class Dialect(Protocol[Message]):
    # Whether one reply may be several messages in a row.
    splits_replies: bool

    def read(self, message: Message) -> Json: ...
    def user(self, text: str) -> Message: ...
    def assistant(self, text: str, calls: list[Json]) -> list[Message]: ...
    def result(self, call: Json, text: str) -> Message: ...
    def reworded(self, message: Message, text: str) -> Message: ...


def said(role: str, content: Any) -> Json:
    """`content` is text, or any vendor's content blocks."""
    return {"role": role, "content": content}


def call_block(call_id: Any, tool: Any, arguments: Any) -> Json:
    return {"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}


def result_block(call_id: Any, content: Any, *, failed: bool = False) -> Json:
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}


def followed(
    instructions: list[Json], history: Sequence[Message], dialect: Dialect[Message]
) -> list[Message]:
    """The model's input as the gateway has laid it out. What is kept is the framework's own objects."""
    messages: list[Message] = []
    for it in instructions:
        if it["send"] == "own":
            messages += history[it["from"] : it["to"]]
        elif it["send"] == "reworded":
            messages.append(dialect.reworded(history[it["from"]], it["text"]))
        elif it["send"] == "assistant":
            messages += dialect.assistant(it["text"], it["calls"])
        elif it["send"] == "result":
            messages.append(dialect.result(it["call"], it["text"]))
        else:
            messages.append(dialect.user(it["text"]))
    return messages

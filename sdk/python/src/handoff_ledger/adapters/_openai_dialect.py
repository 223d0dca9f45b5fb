"""The items of the OpenAI Agents SDK, which are those of the Responses API."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel

from .._json import Json
from ._dialect import call_block, result_block, said

# How the SDK words the error of a tool that has no `failure_error_function`.
FAILED = "An error occurred while running the tool"
# The provider runs these, and their outcome is in the same item.
_HOSTED = (
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_call",
)


def result_message(call_id: Any, output: Any) -> Json:
    failed = isinstance(output, str) and output.startswith(FAILED)
    return said("tool", [result_block(call_id, output, failed=failed)])


def _call(item: Json, kind: str) -> Json:
    call_id = item.get("call_id") or item.get("id")
    given = next((item[key] for key in ("arguments", "action", "operation", "input") if item.get(key)), None)
    blocks = [call_block(call_id, item.get("name") or kind.removesuffix("_call"), given)]
    if kind in _HOSTED:
        blocks.append(result_block(call_id, item.get("output") or item.get("status")))
    return said("assistant", blocks)


class OpenAIDialect:
    splits_replies = True

    def read(self, message: Any) -> Json:
        item: Json = message.model_dump(exclude_unset=True) if isinstance(message, BaseModel) else message
        role, kind = item.get("role"), item.get("type") or ""
        if role:
            return said(role, item.get("content")) if role in ("user", "assistant") else said("system", "")
        if kind.endswith("_output"):
            return result_message(item.get("call_id"), item.get("output"))
        if kind.endswith("_call"):
            return _call(item, kind)
        if kind != "reasoning":
            return said("assistant", [item])
        thoughts = [it.get("text", "") for key in ("summary", "content") for it in item.get(key) or ()]
        block = {
            "type": "thinking",
            "thinking": "\n\n".join(thoughts),
            "signature": item.get("encrypted_content"),
        }
        return said("assistant", [block])

    def user(self, text: str) -> Any:
        return {"role": "user", "content": text}

    def assistant(self, text: str, calls: list[Json]) -> list[Any]:
        made = [
            {
                "type": "function_call",
                "call_id": it["callId"],
                "name": it["tool"],
                "arguments": json.dumps(it["arguments"]),
            }
            for it in calls
        ]
        return [{"role": "assistant", "content": text}, *made] if text else made

    def result(self, call: Json, text: str) -> Any:
        return {"type": "function_call_output", "call_id": call["callId"], "output": text}

    def reworded(self, message: Any, text: str) -> Any:
        return {**message, "output": text} if message.get("type") == "function_call_output" else message

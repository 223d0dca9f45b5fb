"""The contents of a request in Google's Agent Development Kit.

ADK retells another agent's turns as the user's, and strips the ids that it gave to calls. The session has both as they
were, so each content is read with its help.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from google.adk.events import Event
from google.genai import types

from .._json import Json
from ._dialect import call_block, result_block, said

CALL_ID_PREFIX = "adk-"
_PREAMBLE = "For context:"
_INSTRUCTION = "<<<BEGIN_SYSTEM_INSTRUCTION>>>"
_BEGIN, _END = "<<<BEGIN_QUOTED_AGENT_CONTENT>>>", "<<<END_QUOTED_AGENT_CONTENT>>>"
_RETOLD = re.compile(
    r"(?P<head>\[[^\]\n]*\] (?:(?P<words>said|thought)|called tool `(?P<call>[^`]*)` with parameters"
    rf"|`(?P<result>[^`]*)` tool returned result):)\n{_BEGIN}\n(?P<body>.*)\n{_END}",
    re.DOTALL,
)


@dataclass
class Piece:
    """One message as the gateway counts them: a content, or one of the results in it."""

    content: types.Content
    parts: list[types.Part]
    message: Json
    # The content's first part, if it is a retelling.
    preamble: list[types.Part] = field(default_factory=list)


def result_message(call_id: str | None, response: Any) -> Json:
    """ADK wraps what is no dictionary, and a tool reports a failure under "error"."""
    failed = isinstance(response, dict) and bool(response.get("error"))
    if isinstance(response, dict) and list(response) == ["result"]:
        response = response["result"]
    return said("tool", [result_block(call_id, response, failed=failed)])


def _blocks(part: types.Part) -> list[Json]:
    if part.function_call:
        return [call_block(part.function_call.id, part.function_call.name, part.function_call.args)]
    if part.text is not None:
        return [{"text": part.text, "thought": part.thought}]
    fields = part.model_dump(exclude_none=True, exclude={"thought_signature"})
    return [fields] if fields else []


def reply_piece(content: types.Content) -> Piece:
    parts = content.parts or []
    return Piece(content, parts, said("assistant", [block for part in parts for block in _blocks(part)]))


def _standing(events: Sequence[Event], branch: str | None) -> Iterator[Event]:
    """Newest first, less what a rewind took back and what other branches did."""
    starts = {event.invocation_id: place for place, event in reversed(list(enumerate(events)))}
    place = len(events) - 1
    while place >= 0:
        event = events[place]
        if event.actions.rewind_before_invocation_id:
            place = min(place, starts.get(event.actions.rewind_before_invocation_id, place))
        elif not branch or not event.branch or f"{branch}.".startswith(f"{event.branch}."):
            yield event
        place -= 1


def _shown(value: Json | None) -> str:
    return str(dict(sorted(value.items()))) if value else "{}"


class _Session:
    """Gives out each call and result of a session once, the newest first."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._found: dict[tuple[str, ...], list[Any]] = defaultdict(list)
        self._taken: set[tuple[str, str | None]] = set()
        self.summaries: set[str | None] = set()
        self.users_words: set[tuple[str | None, ...]] = set()
        for event in events:
            if event.actions.compaction:
                self.summaries.update(
                    part.text for part in event.actions.compaction.compacted_content.parts or ()
                )
            parts = (event.content and event.content.parts) or []
            if event.author == "user":
                self.users_words.add(tuple(part.text for part in parts))
            for part in reversed(parts):
                if call := part.function_call:
                    self._add("call", call, _shown(call.args))
                elif result := part.function_response:
                    self._add("result", result, str(result.response))
        for found in self._found.values():
            found.reverse()

    def _add(self, kind: str, it: types.FunctionCall | types.FunctionResponse, text: str) -> None:
        self._found[kind, it.name or ""].append(it)
        self._found[kind, it.name or "", text].append(it)

    def take(self, kind: str, name: str | None, text: str) -> tuple[Any, bool]:
        """The original, and whether it still says the same. A host's callback may have changed the text."""
        for key in ((kind, name or "", text), (kind, name or "")):
            found = self._found.get(key, [])
            while found:
                it = found.pop()
                if (kind, it.id) not in self._taken:
                    self._taken.add((kind, it.id))
                    return it, len(key) == 3
        return None, False


def _own(part: types.Part, session: _Session) -> Json | list[Json]:
    """A result as its message, and anything else as blocks."""
    if result := part.function_response:
        original, _ = session.take("result", result.name, str(result.response))
        return result_message(result.id or (original and original.id), result.response)
    if call := part.function_call:
        original, _ = session.take("call", call.name, _shown(call.args))
        return [call_block(call.id or (original and original.id), call.name, call.args)]
    return _blocks(part)


def _retold(part: types.Part, session: _Session) -> Json | list[Json]:
    found = _RETOLD.fullmatch(part.text or "")
    if not found:
        return _blocks(part)
    body = found["body"]
    if found["words"]:
        return [{"text": body, "thought": found["words"] == "thought"}]
    if found["call"] is not None:
        call, is_same = session.take("call", found["call"], "{}" if body == "None" else body)
        return [call_block(call and call.id, found["call"], call.args if is_same else body)]
    result, is_same = session.take("result", found["result"], body)
    return result_message(result and result.id, result.response if is_same else body)


def _pieces(content: types.Content, session: _Session) -> list[Piece]:
    parts = content.parts or []
    first = (parts[0].text if parts else None) or ""
    is_users = content.role != "model" and tuple(part.text for part in parts) in session.users_words
    is_retold = not is_users and content.role != "model" and len(parts) > 1 and first.startswith(_PREAMBLE)
    role = "assistant" if is_retold or content.role == "model" else "user"
    if role == "user" and not is_users and _INSTRUCTION in first:
        return [Piece(content, parts, said("system", ""))]
    preamble, parts = (parts[:1], parts[1:]) if is_retold else ([], parts)
    read = [(_retold if is_retold else _own)(part, session) for part in reversed(parts)][::-1]
    pieces: list[Piece] = []
    for part, it in zip(parts, read, strict=True):
        if isinstance(it, dict):
            pieces.append(Piece(content, [part], it, preamble))
            continue
        if not pieces or pieces[-1].message["role"] == "tool":
            is_summary = role == "assistant" and any(
                block.get("text", 0) in session.summaries for block in it
            )
            pieces.append(Piece(content, [], said("summary" if is_summary else role, []), preamble))
        pieces[-1].parts.append(part)
        pieces[-1].message["content"] += it
    return pieces or [Piece(content, parts, said("system", ""))]


def pieces_of(contents: Sequence[types.Content], events: Sequence[Event], branch: str | None) -> list[Piece]:
    session = _Session(_standing(events, branch))
    # From the end, since a history that was trimmed has the newest of the calls that look alike.
    return [piece for pieces in [_pieces(it, session) for it in reversed(contents)][::-1] for piece in pieces]


def _quoted(head: str, text: str) -> types.Part:
    return types.Part(text=f"{head}\n{_BEGIN}\n{text.replace(_END, '<<<ELIDED_MARKER>>>')}\n{_END}")


def _made(role: str, parts: list[types.Part], message: Json | None = None) -> Piece:
    return Piece(types.Content(role=role, parts=parts), parts, message or {})


class AdkDialect:
    splits_replies = True

    def read(self, message: Piece) -> Json:
        return message.message

    def user(self, text: str) -> Piece:
        return _made("user", [types.Part(text=text)])

    def assistant(self, text: str, calls: list[Json]) -> list[Piece]:
        made = [types.FunctionCall(id=it["callId"], name=it["tool"], args=it["arguments"]) for it in calls]
        words = [types.Part(text=text)] if text else []
        return [_made("model", [*words, *(types.Part(function_call=call) for call in made)])]

    def result(self, call: Json, text: str) -> Piece:
        result = types.FunctionResponse(id=call["callId"], name=call["tool"], response={"result": text})
        return _made("user", [types.Part(function_response=result)], {"role": "tool"})

    def reworded(self, message: Piece, text: str) -> Piece:
        [part] = message.parts
        if part.function_response:
            result = part.function_response.model_copy(update={"response": {"result": text}})
            part = part.model_copy(update={"function_response": result})
        else:
            part = _quoted((part.text or "").partition("\n")[0], text)
        return Piece(message.content, [part], message.message, message.preamble)


def _as_its_call_is(part: types.Part, reply: Piece | None) -> types.Part:
    """A result that the ledger adds must take the form of its call, which may be retold or have no id."""
    result = part.function_response
    if not result or not reply:
        return part
    if reply.preamble:
        return _quoted(f"`{result.name}` tool returned result:", str(result.response))
    if any(it.function_call and it.function_call.id is None for it in reply.parts):
        return types.Part(function_response=result.model_copy(update={"id": None}))
    return part


def _without_adks_ids(reply: Piece) -> None:
    for part in reply.parts:
        if part.function_call and (part.function_call.id or "").startswith(CALL_ID_PREFIX):
            part.function_call.id = None


def contents_of(pieces: Sequence[Piece], model: str | None) -> list[types.Content]:
    """Pieces of one content go together again, and so do the results of one reply, as Gemini demands."""
    contents: list[types.Content] = []
    last: Piece | None = None
    reply: Piece | None = None
    for piece in pieces:
        if not piece.message and "gemini" in (model or ""):
            # It comes from the log, and ADK sends Gemini no id of its own making.
            _without_adks_ids(piece)
        is_result = piece.message.get("role") == "tool"
        parts = [_as_its_call_is(it, reply) for it in piece.parts] if is_result else piece.parts
        before = (contents[-1].parts or []) if contents else []
        is_beside = all(it.function_response for it in (*before[-1:], *parts)) and bool(before) and is_result
        if last and (last.content is piece.content or is_beside):
            contents[-1].parts = [*before, *parts]
        else:
            contents.append(types.Content(role=piece.content.role, parts=[*piece.preamble, *parts]))
        last, reply = piece, reply if is_result else piece
    return contents

"""What an adapter keeps between steps. A gateway needs none of it to have come before, so any may take the next step."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections import OrderedDict, deque
from collections.abc import Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Generic, TypeVar

from .._json import Json, encode, plain

Value = TypeVar("Value")

_MOST = 1024
# How many messages are read before the thread that calls the model may have its turn.
_STRIDE = 16


class Recent(OrderedDict[Hashable, Value], Generic[Value]):
    def put(self, key: Hashable, value: Value) -> Value:
        self[key] = value
        self.move_to_end(key)
        if len(self) > _MOST:
            self.popitem(last=False)
        return value


@dataclass
class ToolScope:
    """A tool call in progress. A model that is called inside it is a subagent."""

    run: str
    agent: str
    call_id: str
    parent: ToolScope | None
    # Who made the call, and in which turn. The gateway tells that.
    caller: Json | None = None

    @property
    def key(self) -> Hashable:
        return (key_of(self.parent), self.agent, self.call_id)

    def for_gateway(self) -> Json:
        return {**(self.caller or {"actor": self.agent}), "callId": self.call_id}


def key_of(scope: ToolScope | None) -> Hashable:
    return scope and scope.key


tool_scope: ContextVar[ToolScope | None] = ContextVar("handoff_ledger_tool_scope", default=None)


class History:
    """Numbers a run's messages, so that each is sent to a gateway once."""

    def __init__(self) -> None:
        self._id = os.urandom(16).hex()
        self._numbers: dict[bytes, int] = {}

    async def number(self, messages: Iterable[Json]) -> tuple[list[int], dict[int, Json], range]:
        """Gives the messages' numbers in order, the messages by number, and the numbers that are new."""
        order: list[int] = []
        by_number: dict[int, Json] = {}
        first_new = len(self._numbers)
        for message in messages:
            try:
                data = encode(message)
            except (TypeError, ValueError):
                data = encode(message := plain(message))
            order.append(self._numbers.setdefault(hashlib.sha256(data).digest()[:16], len(self._numbers)))
            by_number[order[-1]] = message
            if len(order) % _STRIDE == 0:
                await asyncio.sleep(0)
        return order, by_number, range(first_new, len(self._numbers))

    def for_gateway(self, order: list[int], by_number: dict[int, Json], wanted: Iterable[int]) -> Json:
        ranges: list[list[int]] = []
        for number in order:
            if ranges and ranges[-1][1] == number:
                ranges[-1][1] += 1
            else:
                ranges.append([number, number + 1])
        messages = [{**by_number[number], "number": number} for number in wanted if number in by_number]
        return {"id": self._id, "numbers": ranges, "messages": messages}


@dataclass
class Delivered:
    """An agent's last input, with which it can go on during an outage."""

    history: list[int]
    instructions: list[Json]
    fetchable: Json | None


class RunMemory:
    def __init__(self) -> None:
        # Steps of one run take turns, as they would in one process of the core.
        self.turn = asyncio.Lock()
        self.history = History()
        self.callers = Recent[Json]()
        # By conversation: the main one, or a tool call's.
        self.last_replies = Recent[Json]()
        self.delivered = Recent[Delivered]()
        self.unlogged_replies: deque[tuple[Hashable, Json]] = deque(maxlen=_MOST)
        self.unlogged_artifacts: deque[Json] = deque(maxlen=_MOST)

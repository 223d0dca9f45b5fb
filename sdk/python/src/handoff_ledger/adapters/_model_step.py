"""One call to a model. The gateway logs what led up to it, moves the work if it has moved, and says what to send."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, Generic

from .._json import Json, camel, given, plain
from .._loop import Pending
from ..errors import LedgerError
from ..models import Item, Transfer
from ._dialect import Dialect, Message, followed, said
from ._link import Link
from ._memory import Delivered, ToolScope, key_of, tool_scope

_MOST_MISSES = 3

Reply = tuple[Sequence[Message], Any]


async def _awaited(summary: Any) -> Any:
    return await summary


class ModelStep(Generic[Message]):
    def __init__(
        self, link: Link, dialect: Dialect[Message], run: str | None, agent: str, model: str | None
    ) -> None:
        """`run` is None for an observer that could not tell it, and has reported that."""
        self._link = link
        self._dialect = dialect
        self._run = run or ""
        self._agent = agent
        self._model = model or link.options.get("models", {}).get(agent)
        scope = tool_scope.get()
        self._inside: ToolScope | None = scope if scope and scope.run == run else None
        self._place: Json | None = None
        self._is_unfiltered = False
        self._hosts_loop: asyncio.AbstractEventLoop | None = None
        # What to send in place of the framework's messages. None if nothing changes.
        self.messages: list[Message] | None = None
        self.can_fetch = False

    def begin(self, history: Callable[[], Sequence[Message]], server_history: Json) -> Pending[None]:
        """`history` may be called later, on another thread.

        `server_history` has the call's settings by which a provider would hold the history, set or not.
        """
        setting = next((name for name, value in server_history.items() if value), None)
        if setting and not self._link.is_observing:
            problem = (
                f'"{setting}" keeps the history on the provider\'s server, where no envelope can replace it'
            )
            raise LedgerError("invalid-input", f'{problem}; pass the messages instead, or use mode="observe"')
        if not self._run:
            return Pending.of(None)
        if "summarise" in self._link.options:
            with suppress(RuntimeError):
                self._hosts_loop = asyncio.get_running_loop()
        return self._link.perform(self._run, lambda: self._begin(history(), setting is not None))

    def replied(self, read: Callable[[], Reply[Message]]) -> Pending[None]:
        """Ends once the reply is in the log, so that it stands before what its tools do."""

        def copied() -> Json:
            messages, usage = read()
            return given(messages=plain([self._dialect.read(it) for it in messages]), usage=plain(usage))

        reply = self._link.contained(copied) if self._run else None
        if reply is None:
            return Pending.of(None)
        return self._link.perform(self._run, lambda: self._log(reply), is_last=True)

    def stopped(self, text: str) -> None:
        """For the text of a stream that was stopped, or broke. Nobody waits for it."""
        if text and self._run:
            reply = {"messages": [said("assistant", text)], "stopped": True}
            self._link.later(self._run, lambda: self._log(reply, is_in_line=True))

    async def _begin(self, history: Sequence[Message], is_partial: bool) -> None:
        link, memory = self._link, self._link.memory(self._run)
        numbered = await memory.history.number(map(self._dialect.read, history))
        order, key = numbered[0], (key_of(self._inside), self._agent)
        answer = await link.attempt(self._run, lambda: self._ask(*numbered, is_partial))
        if answer:
            self._place = answer["place"]
            whole = [{"send": "own", "from": 0, "to": len(order)}]
            if not link.is_observing:
                memory.delivered.put(
                    key, Delivered(order, answer.get("input", whole), answer.get("fetchable"))
                )
        if link.is_observing:
            return
        last = memory.delivered.get(key)
        if not last or order[: len(last.history)] != last.history:
            self._is_unfiltered = True
            return
        self.can_fetch = last.fetchable is not None
        if not answer or "input" in answer:
            since = {"send": "own", "from": len(last.history), "to": len(order)}
            self.messages = followed([*last.instructions, since], history, self._dialect)

    async def _ask(self, order: list[int], by_number: dict[int, Json], new: range, is_partial: bool) -> Json:
        link, memory = self._link, self._link.memory(self._run)
        conversation = key_of(self._inside)
        replies = [it for it in memory.unlogged_replies if it[0] == conversation]
        artifacts = list(memory.unlogged_artifacts)
        hosts = () if link.is_observing else ("summarise",)
        callbacks: Json = {name: {} for name in ("handoff", *hosts) if link.options.get(name)}
        fields = given(
            model=self._model,
            splits_replies=self._dialect.splits_replies,
            partial=is_partial,
            last_reply=memory.last_replies.get(conversation),
            unlogged_replies=[reply for _, reply in replies],
            unlogged_artifacts=artifacts,
            callbacks=callbacks,
        )
        wanted: Sequence[int] = new
        misses = 0
        while True:
            fields["history"] = memory.history.for_gateway(order, by_number, wanted)
            answer = await link.step("model-call", self._run, self._agent, self._inside, fields)
            if "missing" in answer:
                # The next request may reach yet another gateway, but any can work from the whole history.
                misses += 1
                lacking = {number for start, end in answer["missing"] for number in range(start, end)}
                wanted = [*lacking.union(wanted)] if misses <= _MOST_MISSES else list(by_number)
            elif "question" in answer:
                await self._answer(answer["question"], callbacks)
            else:
                break
        with suppress(ValueError):
            for reply in replies:
                memory.unlogged_replies.remove(reply)
            for made in artifacts:
                memory.unlogged_artifacts.remove(made)
        return answer

    async def _answer(self, question: Json, callbacks: Json) -> None:
        options = self._link.options
        if "handoff" in question:
            added = options["handoff"](Transfer(question["handoff"])) or {}
            callbacks["handoff"][question["key"]] = {camel(k): v for k, v in added.items() if v is not None}
            return
        asked = question["summarise"]
        items = [Item(it) for it in asked["conversation"]]
        # It calls a model, so it must not hold up the ledger's thread.
        summary = await asyncio.to_thread(options["summarise"], asked["text"], items)
        if inspect.isawaitable(summary) and self._hosts_loop:
            summary = await asyncio.wrap_future(
                asyncio.run_coroutine_threadsafe(_awaited(summary), self._hosts_loop)
            )
        elif inspect.isawaitable(summary):
            summary = await asyncio.to_thread(asyncio.run, _awaited(summary))
        callbacks["summarise"][question["key"]] = summary if isinstance(summary, str) else ""

    async def _log(self, reply: Json, *, is_in_line: bool = False) -> None:
        link, memory = self._link, self._link.memory(self._run)
        conversation = key_of(self._inside)

        def send() -> Awaitable[Json]:
            return link.step("reply", self._run, self._agent, self._inside, {**reply, "place": self._place})

        answer = None
        if self._place:
            answer = await (send() if is_in_line else link.attempt(self._run, send))
        if not answer:
            told = given(agent=self._agent, model=self._model, unfiltered=self._is_unfiltered)
            memory.unlogged_replies.append((conversation, {**reply, **told}))
        blocks = [
            block for it in reply["messages"] if isinstance(it["content"], list) for block in it["content"]
        ]
        call_ids = [str(it["id"]) for it in blocks if isinstance(it, dict) and it.get("type") == "tool_call"]
        caller = answer["caller"] if answer else {"actor": self._agent}
        for call_id in call_ids if answer or not self._inside else ():
            memory.callers.put((conversation, self._agent, call_id), caller)
        if call_ids and answer:
            memory.last_replies.put(conversation, {**caller, "agent": self._agent, "callIds": call_ids})

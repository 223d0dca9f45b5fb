"""The part of an adapter that is the same for every framework. The logic is the gateway's."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from .._approvals import answer_approval
from .._json import Json, given
from .._loop import Pending
from .._twins import BaseLedger
from ..errors import LedgerError
from ._dialect import Dialect, Message
from ._link import Link
from ._memory import tool_scope
from ._model_step import ModelStep
from ._options import AdapterOptions, PausedCall
from ._tool_step import ToolStep, described, run_ledger_tool

Paused = TypeVar("Paused")
DefaultRun = Callable[[], str | None] | None


class Recorder:
    def __init__(self, ledger: BaseLedger, options: AdapterOptions) -> None:
        self.link = Link(ledger, options)
        exchange = self.link.exchange
        # The name, the description and the JSON Schema of each tool that agents are given.
        self.tools: list[Json] = []
        if not self.link.is_observing and options.get("record_tools", True):
            if exchange.ledger_tools is None:
                exchange.ledger_tools = exchange.start(exchange.ask("/ledger-tools")).wait()["tools"]
            self.tools = exchange.ledger_tools

    def model_step(
        self, dialect: Dialect[Message], agent: str, model: str | None, default_run: DefaultRun = None
    ) -> ModelStep[Message]:
        run = self.link.contained(lambda: self.link.run_id(default_run))
        return ModelStep(self.link, dialect, run, agent, model)

    def tool_step(
        self, agent: str, tool: str, call_id: str, given_input: Any, default_run: DefaultRun = None
    ) -> tuple[ToolStep, Pending[None]]:
        """The step has its `objection` once what is pending has ended."""
        run = self.link.contained(lambda: self.link.run_id(default_run))
        step = ToolStep(self.link, run, agent, tool, call_id, given_input)
        return step, step.begin(is_gated=self._is_gated(tool))

    def run_tool(self, tool: str, given_input: Any) -> Pending[str]:
        """One of the ledger's own, in the scope of its call."""
        scope = tool_scope.get()
        if not scope:
            raise LedgerError("invalid-input", f"{tool} was called by an agent that has no adapter")
        return self.link.exchange.start(run_ledger_tool(self.link, scope, tool, given_input))

    def refuse_mapped(self, tool: str) -> None:
        """A mapping that would silently do nothing is worse than none."""
        options = self.link.options
        is_mapped = tool in options.get("actions", {}) or tool in options.get("artifacts", {})
        if (is_mapped or self._is_gated(tool)) and not self.link.is_observing:
            problem = f'the tool "{tool}" is not a function that runs in this process'
            raise LedgerError(
                "invalid-setting", f'{problem}, so "authorise", "actions" and "artifacts" cannot cover it'
            )

    def answer(self, call: PausedCall, by: str, denial: str | None) -> Pending[None]:
        link, run = self.link, call.run or self.link.run_id()
        fields = {**described(link, call.tool, call.input), **given(call_id=call.call_id)}

        async def answer() -> None:
            # An observer may still be logging the call.
            await link.exchange.catch_up(run)
            for request in (await link.step("paused-call", run, call.agent, None, fields))["approvals"]:
                try:
                    await answer_approval(link.exchange, run, by, request, denial)
                except LedgerError as error:
                    # It no longer waits if this answer was given before.
                    if error.code != "not-found":
                        raise

        return link.exchange.start(answer())

    def _is_gated(self, tool: str) -> bool:
        listed = self.link.options.get("authorise", ())
        return tool in listed or ("*" in listed and all(it["name"] != tool for it in self.tools))


class BaseAdapter(ABC, Generic[Paused]):
    """A person's yes in the framework is no grant, until it is logged here as a principal's. Do that before resuming."""

    def __init__(self, ledger: BaseLedger, options: AdapterOptions) -> None:
        self._recorder = Recorder(ledger, options)

    @abstractmethod
    def _paused(self, call: Paused) -> PausedCall: ...

    def approve(self, call: Paused, by: str) -> None:
        self._recorder.answer(self._paused(call), by, None).wait()

    def deny(self, call: Paused, by: str, why: str) -> None:
        self._recorder.answer(self._paused(call), by, why or "").wait()

    async def approve_async(self, call: Paused, by: str) -> None:
        await self._recorder.answer(self._paused(call), by, None)

    async def deny_async(self, call: Paused, by: str, why: str) -> None:
        await self._recorder.answer(self._paused(call), by, why or "")

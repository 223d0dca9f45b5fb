"""The adapter for the OpenAI Agents SDK."""

from __future__ import annotations

import copy
import weakref
from typing import Any, TypeVar, cast

from agents import Agent, AgentHooks, Handoff, Model, RunConfig, RunContextWrapper, Tool, ToolApprovalItem
from typing_extensions import Unpack

from .._twins import BaseLedger
from ..errors import LedgerError
from ._openai_model import RecordedModel
from ._openai_tools import guarded, ledger_tool, unpacked
from ._options import AdapterOptions, PausedCall
from ._recorder import BaseAdapter, Recorder
from ._tool_step import FETCH_TOOL

__all__ = ["Adapter", "create_adapter"]

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])
_Copies = dict[int, Agent[Any]]

_ORIGINAL = "_handoff_ledger_original"
_PASSED_BY = "a RunConfig's `model` takes the place of the adapter's, so nothing can be logged; give agents their models"


def _hooks(recorder: Recorder, model: RecordedModel, own: AgentHooks[Any] | None) -> AgentHooks[Any]:
    """The agent's own, and a check that its model was the one that answered."""
    hooks = AgentHooks[Any]()
    for name in dir(hooks) if own else ():
        if name.startswith("on_"):
            setattr(hooks, name, getattr(own, name))
    on_llm_end = hooks.on_llm_end

    def require_called() -> None:
        if not model.was_called:
            raise LedgerError("invalid-setting", _PASSED_BY)

    async def checking(*args: Any, **named: Any) -> None:
        recorder.link.contained(require_called)
        await on_llm_end(*args, **named)

    vars(hooks)["on_llm_end"] = checking
    return hooks


class Adapter(BaseAdapter[ToolApprovalItem]):
    """`approve` and `deny` take one of a result's `interruptions`."""

    def __init__(self, ledger: BaseLedger, options: AdapterOptions) -> None:
        super().__init__(ledger, options)
        self._subagents = weakref.WeakValueDictionary[tuple[int, ...], Agent[Any]]()

    def agent(self, agent: AnyAgent, run_config: RunConfig | None = None) -> AnyAgent:
        """A copy of the agent, and of each that it can hand off to, that works through the ledger.

        Pass the `run_config` that it will run with, if that has a `model_provider` of its own.
        """
        if run_config and run_config.model:
            raise LedgerError("invalid-setting", _PASSED_BY)
        if agent.handoffs:
            return cast(AnyAgent, self._copy(agent, run_config, {}))
        # Several agents may have one subagent, and the SDK cannot save a run in which it has several copies.
        parts = (agent, run_config, *vars(agent).values(), *agent.tools)
        key = tuple(map(id, parts))
        own = self._subagents[key] = self._subagents.get(key) or self._copy(agent, run_config, {})
        # An id is unique only while its object lives.
        vars(own).setdefault("_handoff_ledger_parts", parts)
        return cast(AnyAgent, own)

    def _paused(self, call: ToolApprovalItem) -> PausedCall:
        return PausedCall(call.agent.name, call.name or "", unpacked(call.arguments), call.call_id)

    def _copy(self, given: Agent[Any], config: RunConfig | None, copies: _Copies) -> Agent[Any]:
        agent: Agent[Any] = getattr(given, _ORIGINAL, given)
        if id(agent) in copies:
            return copies[id(agent)]
        recorder = self._recorder
        own = copies[id(agent)] = copy.copy(agent)
        setattr(own, _ORIGINAL, agent)

        # Where any tool's output may end the run, a record's id would be the agent's answer.
        ends_on_tools = agent.tool_use_behavior == "stop_on_first_tool" or callable(agent.tool_use_behavior)
        taken = {tool.name for tool in agent.tools}
        added = [
            ledger_tool(recorder, it)
            for it in recorder.tools
            if it["name"] not in taken and not ends_on_tools
        ]
        own.tools = [guarded(recorder, agent.name, tool) for tool in (*agent.tools, *added)]

        async def get_all_tools(context: RunContextWrapper[Any]) -> list[Tool]:
            # Those of MCP servers are known only now.
            return [
                guarded(recorder, agent.name, tool) for tool in await type(own).get_all_tools(own, context)
            ]

        vars(own)["get_all_tools"] = get_all_tools

        chosen = agent.model

        def resolve() -> Model:
            return (
                chosen
                if isinstance(chosen, Model)
                else (config or RunConfig()).model_provider.get_model(chosen)
            )

        fetch = next((tool for tool in added if tool.name == FETCH_TOOL), None)
        model = RecordedModel(
            recorder, agent.name, chosen if isinstance(chosen, str) else None, resolve, fetch
        )
        own.model, own.hooks = model, _hooks(recorder, model, agent.hooks)
        if not isinstance(chosen, Model):
            # The SDK would drop the default settings of a named model, now that it sees a model object.
            vars(own)["_uses_implicit_model_settings"] = lambda: False
        own.handoffs = [
            self._handoff(it, config, copies) if isinstance(it, Handoff) else self._copy(it, config, copies)
            for it in agent.handoffs
        ]
        return own

    def _handoff(
        self, given: Handoff[Any, Any], config: RunConfig | None, copies: _Copies
    ) -> Handoff[Any, Any]:
        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return self._copy(await given.on_invoke_handoff(context, arguments), config, copies)

        own = copy.copy(given)
        own.on_invoke_handoff = invoke
        # A saved run finds its agents again through this.
        target = given._agent_ref and given._agent_ref()
        if isinstance(target, Agent):
            own._agent_ref = weakref.ref(self._copy(target, config, copies))
        return own


def create_adapter(ledger: BaseLedger, **options: Unpack[AdapterOptions]) -> Adapter:
    return Adapter(ledger, options)

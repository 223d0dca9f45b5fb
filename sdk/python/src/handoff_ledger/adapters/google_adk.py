"""The adapter for Google's Agent Development Kit.

A plugin would run before an agent's own callbacks, and so not see what they send or stop. These callbacks run after.
"""

from __future__ import annotations

import copy
import inspect
import uuid
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types
from typing_extensions import Unpack

from .._json import Json
from .._twins import BaseLedger
from ..errors import LedgerError
from ._adk_dialect import (
    CALL_ID_PREFIX,
    AdkDialect,
    Piece,
    contents_of,
    pieces_of,
    reply_piece,
    result_message,
)
from ._memory import Recent, ToolScope, tool_scope
from ._model_step import ModelStep
from ._options import AdapterOptions, PausedCall
from ._recorder import BaseAdapter, Recorder
from ._tool_step import FETCH_TOOL, ToolResult, ToolStep

__all__ = ["Adapter", "create_adapter"]

AnyAgent = TypeVar("AnyAgent", bound=BaseAgent)

_DIALECT = AdkDialect()

# ADK runs a call's callbacks and its tool in one task.
_running: ContextVar[tuple[ToolContext, ToolStep, ToolScope | None] | None] = ContextVar(
    "handoff_ledger_adk_call", default=None
)


def _default_run(context: CallbackContext) -> Callable[[], str]:
    """A subagent that is a tool has a session of its own."""
    scope = tool_scope.get()
    return lambda: scope.run if scope else context.session.id


async def _first_answer(callbacks: Sequence[Callable[..., Any]], **named: Any) -> Any:
    """ADK stops at the first callback that answers, so one that must see that answer has to call the others."""
    for callback in callbacks:
        try:
            inspect.signature(callback).bind(**named)
        except TypeError:
            answer = callback(*named.values())
        else:
            answer = callback(**named)
        answer = await answer if inspect.isawaitable(answer) else answer
        if answer is not None:
            return answer
    return None


class _LedgerTool(BaseTool):
    def __init__(self, recorder: Recorder, shown: Json) -> None:
        super().__init__(name=shown["name"], description=shown["description"])
        self._recorder = recorder
        self._parameters = shown["parameters"]

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._parameters
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> str:
        return await self._recorder.run_tool(self.name, args)


@dataclass
class _Reply:
    step: ModelStep[Piece]
    unlogged: list[str] = field(default_factory=list)

    def stop(self) -> None:
        self.step.stopped("".join(self.unlogged))
        self.unlogged.clear()


class _Callbacks:
    """Those of one agent."""

    def __init__(self, recorder: Recorder, replies: Recent[_Reply], agent: LlmAgent) -> None:
        self._recorder = recorder
        self._replies = replies
        self._own_after_model = agent.canonical_after_model_callbacks
        self._own_after_tool = agent.canonical_after_tool_callbacks

    async def before_model(self, callback_context: CallbackContext, llm_request: LlmRequest) -> None:
        context, request = callback_context, llm_request
        # ADK says nothing when its caller abandons a stream.
        self.on_model_error(context)
        tools = [it for it in request.config.tools or () if isinstance(it, types.Tool)]
        for hosted in {name for it in tools for name in it.model_fields_set if getattr(it, name) is not None}:
            if hosted != "function_declarations":
                self._recorder.refuse_mapped(hosted)
        step = self._recorder.model_step(_DIALECT, context.agent_name, request.model, _default_run(context))
        self._replies.put((context.session.id, context.branch), _Reply(step))
        contents, events, branch = list(request.contents), list(context.session.events), context.branch
        server_history = {"previous_interaction_id": request.previous_interaction_id}
        await step.begin(lambda: pieces_of(contents, events, branch), server_history)
        if step.messages is not None:
            request.contents, step.messages = contents_of(step.messages, request.model), None
        if isinstance(request.tools_dict.get(FETCH_TOOL), _LedgerTool) and not step.can_fetch:
            for tool in tools:
                if tool.function_declarations:
                    tool.function_declarations = [
                        it for it in tool.function_declarations if it.name != FETCH_TOOL
                    ]

    async def after_model(
        self, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> LlmResponse | None:
        altered: LlmResponse | None = await _first_answer(
            self._own_after_model, callback_context=callback_context, llm_response=llm_response
        )
        reply = self._replies.get((callback_context.session.id, callback_context.branch))
        content = (altered or llm_response).content
        if not reply or not content or not content.parts:
            return altered
        if llm_response.partial:
            reply.unlogged += [part.text for part in content.parts if part.text and not part.thought]
            return altered
        for part in content.parts:
            if part.function_call and not part.function_call.id:
                # ADK would give it such an id next, and takes it off again for a model that wants none.
                part.function_call.id = f"{CALL_ID_PREFIX}{uuid.uuid4()}"
        reply.unlogged.clear()
        await reply.step.replied(lambda: ([reply_piece(content)], _usage_in(llm_response)))
        return altered

    def on_model_error(self, callback_context: CallbackContext, *_: Any, **__: Any) -> None:
        if reply := self._replies.get((callback_context.session.id, callback_context.branch)):
            reply.stop()

    async def before_tool(
        self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext
    ) -> Json | None:
        is_confirmed = tool_context.tool_confirmation and tool_context.tool_confirmation.confirmed
        if not is_confirmed and await tool.check_require_confirmation(args, tool_context) is True:
            # It will pause or be refused, and must spend no approval on that.
            return None
        call_id, run = tool_context.function_call_id or "", _default_run(tool_context)
        step, begun = self._recorder.tool_step(tool_context.agent_name, tool.name, call_id, args, run)
        await begun
        _running.set((tool_context, step, tool_scope.get()))
        tool_scope.set(step.scope or tool_scope.get())
        return {"error": step.objection} if step.objection else None

    async def after_tool(
        self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: Any
    ) -> Any:
        altered = await _first_answer(
            self._own_after_tool, tool=tool, args=args, tool_context=tool_context, tool_response=tool_response
        )
        context, step, outer = _running.get() or (None, None, None)
        if step and context is tool_context:
            tool_scope.set(outer)
            output = tool_response if altered is None else altered
            message = result_message(context.function_call_id, output)
            # A tool that answers later, or has asked for a confirmation, has no result yet.
            is_open = (tool.is_long_running and not output) or context.actions.requested_tool_confirmations
            await step.end(
                lambda: ToolResult(output, None if is_open else message, message["content"][0]["is_error"])
            )
        return altered


def _usage_in(response: LlmResponse) -> Json | None:
    return response.usage_metadata.model_dump(exclude_none=True) if response.usage_metadata else None


def _is_adapted(agent: LlmAgent) -> bool:
    return any(
        isinstance(getattr(it, "__self__", None), _Callbacks) for it in agent.canonical_after_model_callbacks
    )


class Adapter(BaseAdapter[PausedCall]):
    def __init__(self, ledger: BaseLedger, options: AdapterOptions) -> None:
        super().__init__(ledger, options)
        # By session and branch, in which model calls take turns.
        self._replies = Recent[_Reply]()

    def agent(self, agent: AnyAgent) -> AnyAgent:
        """A copy of the agent, with its sub-agents and the agents that are its tools, that works through the ledger."""
        own = agent.clone()
        self._adapt(own)
        return own

    def _paused(self, call: PausedCall) -> PausedCall:
        return call

    def _adapt(self, agent: BaseAgent) -> None:
        for sub_agent in agent.sub_agents:
            self._adapt(sub_agent)
        if not isinstance(agent, LlmAgent):
            return
        if _is_adapted(agent):
            raise LedgerError(
                "invalid-setting", f'the agent "{agent.name}" has an adapter already; pass the original'
            )
        callbacks = _Callbacks(self._recorder, self._replies, agent)
        agent.before_model_callback = [*agent.canonical_before_model_callbacks, callbacks.before_model]
        agent.on_model_error_callback = [callbacks.on_model_error, *agent.canonical_on_model_error_callbacks]
        agent.before_tool_callback = [*agent.canonical_before_tool_callbacks, callbacks.before_tool]
        agent.after_model_callback = callbacks.after_model
        agent.after_tool_callback = callbacks.after_tool
        taken = {getattr(tool, "name", None) or getattr(tool, "__name__", None) for tool in agent.tools}
        added = [_LedgerTool(self._recorder, it) for it in self._recorder.tools if it["name"] not in taken]
        agent.tools = [
            *(self._tool(agent, it) if isinstance(it, AgentTool) else it for it in agent.tools),
            *added,
        ]

    def _tool(self, owner: BaseAgent, tool: AgentTool) -> AgentTool:
        own = copy.copy(tool)
        # ADK makes a tool of a sub-agent that takes tasks, and that one has its copy already.
        own.agent = next((it for it in owner.sub_agents if it.name == tool.agent.name), None) or self.agent(
            tool.agent
        )
        return own


def create_adapter(ledger: BaseLedger, **options: Unpack[AdapterOptions]) -> Adapter:
    """`run` defaults to the session's id."""
    return Adapter(ledger, options)

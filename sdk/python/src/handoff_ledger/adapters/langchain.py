"""The adapter for LangChain's `create_agent`, alone or as a node of a LangGraph graph."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config
from langgraph.prebuilt import ToolRuntime
from langgraph.runtime import Runtime
from langgraph.types import Command
from typing_extensions import Unpack

from .._json import Json
from .._loop import Pending
from .._twins import BaseLedger
from ..errors import LedgerError
from ._dialect import call_block, result_block, said
from ._model_step import ModelStep
from ._options import AdapterOptions, PausedCall
from ._recorder import BaseAdapter, Recorder
from ._tool_step import FETCH_TOOL, ToolResult, ToolStep

__all__ = ["Adapter", "create_adapter"]

_Output = ToolMessage | Command[Any]
# The message's own list of calls is the one that runs.
_CALL_BLOCKS = ("tool_call", "tool_call_chunk", "tool_use", "function_call")


class _Dialect:
    splits_replies = False

    def read(self, message: AnyMessage) -> Json:
        if isinstance(message, ToolMessage):
            failed = message.status == "error"
            return said("tool", [result_block(message.tool_call_id, message.content, failed=failed)])
        if isinstance(message, AIMessage):
            blocks = [it for it in message.content_blocks if it["type"] not in _CALL_BLOCKS]
            calls = [call_block(it["id"], it["name"], it["args"]) for it in message.tool_calls]
            return said("assistant", [*blocks, *calls])
        if message.additional_kwargs.get("lc_source") == "summarization":
            return said("summary", message.content)
        role = getattr(message, "role", message.type)
        if role in ("system", "developer"):
            return said("system", "")
        return said("assistant" if role in ("assistant", "ai") else "user", message.content)

    def user(self, text: str) -> AnyMessage:
        return HumanMessage(text)

    def assistant(self, text: str, calls: list[Json]) -> list[AnyMessage]:
        made = [{"id": it["callId"], "name": it["tool"], "args": it["arguments"]} for it in calls]
        return [AIMessage(text, tool_calls=made)]

    def result(self, call: Json, text: str) -> AnyMessage:
        return ToolMessage(text, tool_call_id=call["callId"], name=call["tool"])

    def reworded(self, message: AnyMessage, text: str) -> AnyMessage:
        return message.model_copy(update={"content": text})


_DIALECT = _Dialect()


def _model_name(model: Any) -> str | None:
    """Each integration has its own field for the name, and `bind` and `init_chat_model` wrap it."""
    fields = vars(model)
    if "bound" in fields:
        return _model_name(fields["bound"])
    fields = fields.get("_default_config", fields)
    return next(
        (name for key in ("model_name", "model", "model_id") if isinstance(name := fields.get(key), str)),
        None,
    )


def _thread_of(runtime: Runtime[Any] | ToolRuntime[Any, Any]) -> Callable[[], str | None]:
    thread = runtime.execution_info and runtime.execution_info.thread_id
    return lambda: None if thread is None else str(thread)


def _async_config() -> RunnableConfig | None:
    """Before Python 3.11, a coroutine of LangGraph's has no config of its own, or that of the graph above."""
    return get_config() if sys.version_info >= (3, 11) else None


class _Gatherer(BaseCallbackHandler):
    """A model call that is stopped gives its middleware only an error, so its text is gathered on the way."""

    run_inline = True

    def __init__(self) -> None:
        self.pieces: list[str] = []

    def on_llm_new_token(self, token: Any, **details: Any) -> None:
        self.pieces.append(token if isinstance(token, str) else getattr(details.get("chunk"), "text", ""))


@contextmanager
def _noting_a_stop(step: ModelStep[AnyMessage], config: RunnableConfig | None) -> Iterator[None]:
    manager, gatherer = (config or {}).get("callbacks"), _Gatherer()
    if isinstance(manager, BaseCallbackManager):
        manager.add_handler(gatherer)
    try:
        yield
    except BaseException:
        step.stopped("".join(gatherer.pieces))
        raise
    finally:
        if isinstance(manager, BaseCallbackManager):
            manager.remove_handler(gatherer)


def _result_in(output: object, call_id: str) -> ToolResult:
    """A handoff tool's result is in its command."""
    update = output.update if isinstance(output, Command) else None
    messages = update.get("messages") if isinstance(update, dict) else None
    for message in reversed(messages) if isinstance(messages, list) else [output]:
        if isinstance(message, ToolMessage) and message.tool_call_id == call_id:
            return ToolResult(message.content, _DIALECT.read(message), message.status == "error")
    return ToolResult(None, None, False)


def _ledger_tool(recorder: Recorder, name: str, description: str, parameters: Json) -> BaseTool:
    def run(**given: Any) -> str:
        return recorder.run_tool(name, given).wait()

    async def run_async(**given: Any) -> str:
        return await recorder.run_tool(name, given)

    return StructuredTool(
        name=name, description=description, args_schema=parameters, func=run, coroutine=run_async
    )


class HandoffLedgerMiddleware(AgentMiddleware[Any, Any]):
    def __init__(self, recorder: Recorder, agent: str | None) -> None:
        self._recorder = recorder
        self._agent = agent
        self.tools = [
            _ledger_tool(recorder, it["name"], it["description"], it["parameters"]) for it in recorder.tools
        ]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        step, begun = self._begin(request, get_config())
        begun.wait()
        with _noting_a_stop(step, get_config()):
            response = handler(self._sent(request, step))
        self._replied(step, response).wait()
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        step, begun = self._begin(request, _async_config())
        await begun
        with _noting_a_stop(step, _async_config()):
            response = await handler(self._sent(request, step))
        await self._replied(step, response)
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Output]
    ) -> _Output:
        step, begun = self._begin_tool(request)
        begun.wait()
        with step.entered():
            output = self._refusal(request, step) or handler(request)
        step.end(lambda: _result_in(output, request.tool_call["id"] or "")).wait()
        return output

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Output]]
    ) -> _Output:
        step, begun = self._begin_tool(request)
        await begun
        with step.entered():
            output = self._refusal(request, step) or await handler(request)
        await step.end(lambda: _result_in(output, request.tool_call["id"] or ""))
        return output

    def _agent_name(self, config: RunnableConfig | None) -> str:
        if not self._agent and config is None:
            problem = "on Python 3.10, an async agent cannot tell its name"
            raise LedgerError("invalid-setting", f"{problem}; give it as adapter.middleware(name=...)")
        return self._agent or (config or {}).get("metadata", {}).get("lc_agent_name") or "agent"

    def _begin(
        self, request: ModelRequest[Any], config: RunnableConfig | None
    ) -> tuple[ModelStep[AnyMessage], Pending[None]]:
        for tool in request.tools:
            if isinstance(tool, dict):
                self._recorder.refuse_mapped(str(tool.get("name") or tool.get("type")))
        agent, model = self._agent_name(config), _model_name(request.model)
        step = self._recorder.model_step(_DIALECT, agent, model, _thread_of(request.runtime))
        server_history = {
            name: request.model_settings.get(name) for name in ("previous_response_id", "conversation")
        }
        server_history["use_previous_response_id"] = vars(request.model).get("use_previous_response_id")
        history = list(request.messages)
        return step, step.begin(lambda: history, server_history)

    def _sent(self, request: ModelRequest[Any], step: ModelStep[AnyMessage]) -> ModelRequest[Any]:
        if step.messages is not None:
            request = request.override(messages=step.messages)
        idle = None if step.can_fetch else next((it for it in self.tools if it.name == FETCH_TOOL), None)
        return request.override(tools=[it for it in request.tools if it is not idle]) if idle else request

    def _replied(self, step: ModelStep[AnyMessage], response: ModelResponse[Any]) -> Pending[None]:
        # With a response format, the reply comes first among other messages.
        reply = next((it for it in response.result if isinstance(it, AIMessage)), None)
        return step.replied(lambda: ([reply], reply.usage_metadata)) if reply else Pending.of(None)

    def _begin_tool(self, request: ToolCallRequest) -> tuple[ToolStep, Pending[None]]:
        call, runtime = request.tool_call, request.runtime
        agent = self._agent_name(runtime.config)
        return self._recorder.tool_step(
            agent, call["name"], call["id"] or "", call["args"], _thread_of(runtime)
        )

    def _refusal(self, request: ToolCallRequest, step: ToolStep) -> ToolMessage | None:
        call = request.tool_call
        if step.objection is None:
            return None
        return ToolMessage(step.objection, tool_call_id=call["id"], name=call["name"], status="error")


class Adapter(BaseAdapter[PausedCall]):
    def middleware(self, *, name: str | None = None) -> AgentMiddleware[Any, Any]:
        """Put it last in the list, so that it sees the model and the messages that other middleware chose.

        `name` defaults to the one given to `create_agent`, else "agent".
        """
        return HandoffLedgerMiddleware(self._recorder, name)

    def _paused(self, call: PausedCall) -> PausedCall:
        return call


def create_adapter(ledger: BaseLedger, **options: Unpack[AdapterOptions]) -> Adapter:
    """`run` defaults to the graph's `thread_id`."""
    return Adapter(ledger, options)

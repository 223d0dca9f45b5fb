"""Hooks into the OpenAI Agents SDK's function tools. A copy of each gets two guardrails."""

from __future__ import annotations

import copy
import json
from contextvars import ContextVar
from typing import Any

from agents import (
    FunctionTool,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)
from agents.tool_context import ToolContext

from .._json import Json
from ._memory import tool_scope
from ._openai_dialect import FAILED, result_message
from ._recorder import Recorder
from ._tool_step import ToolResult, ToolStep

_NAME = "handoff-ledger"

# The SDK gives each call a task of its own, and starts the tool from the one that ran its input guardrails.
_running: ContextVar[tuple[object, ToolStep] | None] = ContextVar("handoff_ledger_openai_call", default=None)


def unpacked(arguments: str | None) -> Any:
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return arguments


def _step_of(context: ToolContext[Any]) -> ToolStep | None:
    running = _running.get()
    return running[1] if running and running[0] is context else None


async def _after(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    step, output = _step_of(data.context), data.output
    # Only the next history shows how the model gets what is not text. A subagent that pauses ends its tool with "".
    is_text = isinstance(output, str) and output != ""
    message = result_message(data.context.tool_call_id, output) if is_text else None
    if step:
        await step.end(lambda: ToolResult(output, message, is_text and output.startswith(FAILED)))
    return ToolGuardrailFunctionOutput.allow()


def guarded(recorder: Recorder, agent: str, tool: Tool) -> Tool:
    """Last, so that a call that another guardrail stops spends no approval, and output that one hides is not logged."""
    if not isinstance(tool, FunctionTool):
        recorder.refuse_mapped(tool.name)
        return tool
    if tool.tool_input_guardrails and tool.tool_input_guardrails[-1].name == _NAME:
        return tool

    async def begin(context: ToolContext[Any]) -> ToolStep:
        arguments = unpacked(context.tool_arguments)
        step, begun = recorder.tool_step(agent, context.tool_name, context.tool_call_id, arguments)
        await begun
        _running.set((context, step))
        tool_scope.set(step.scope or tool_scope.get())
        return step

    async def before(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        objection = (await begin(data.context)).objection
        verdict = ToolGuardrailFunctionOutput
        return verdict.reject_content(objection) if objection else verdict.allow()

    async def invoke_subagent(context: ToolContext[Any], arguments: str) -> Any:
        # The SDK passes over the input guardrails when it resumes a subagent that had paused.
        step = _step_of(context) or await begin(context)
        return step.objection or await tool.on_invoke_tool(context, arguments)

    own = copy.copy(tool)
    own.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), ToolInputGuardrail(before, _NAME)]
    own.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), ToolOutputGuardrail(_after, _NAME)]
    if getattr(tool, "_is_agent_tool", False):
        own.on_invoke_tool = invoke_subagent
    return own


def ledger_tool(recorder: Recorder, shown: Json) -> FunctionTool:
    async def invoke(_context: ToolContext[Any], arguments: str) -> str:
        return await recorder.run_tool(shown["name"], unpacked(arguments))

    return FunctionTool(
        shown["name"], shown["description"], shown["parameters"], invoke, strict_json_schema=False
    )

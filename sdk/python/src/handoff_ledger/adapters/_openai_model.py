"""A model of the OpenAI Agents SDK that works through the ledger.

To wrap the model leaves the run's history and its session as they are, and shows each reply with its usage.
"""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Callable
from functools import cached_property
from typing import Any

from agents import Model, ModelResponse, ModelSettings, Tool

from ._model_step import ModelStep
from ._openai_dialect import OpenAIDialect
from ._recorder import Recorder

_DIALECT = OpenAIDialect()
_SERVER_HISTORY = ("previous_response_id", "conversation_id", "conversation")


def _usage_in(usage: Any) -> Any:
    fields = ("input_tokens", "output_tokens", "input_tokens_details", "output_tokens_details")
    return usage and {name: getattr(usage, name, None) for name in fields}


class RecordedModel(Model):
    def __init__(
        self,
        recorder: Recorder,
        agent: str,
        name: str | None,
        resolve: Callable[[], Model],
        fetch: Tool | None,
    ) -> None:
        self._recorder = recorder
        self._agent = agent
        self._name = name
        self._resolve = resolve
        self._fetch = fetch
        self.was_called = False

    @cached_property
    def _inner(self) -> Model:
        return self._resolve()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_inner", "_resolve"):
            raise AttributeError(name)
        return getattr(self._inner, name)

    async def get_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: list[Tool],
        *others: Any,
        **named: Any,
    ) -> ModelResponse:
        step, sent = await self._begin(input, model_settings, tools, named)
        request = {"system_instructions": system_instructions, **sent}
        response: ModelResponse = await _called(self._inner.get_response, request, others, named)
        await step.replied(lambda: (response.output, _usage_in(response.usage)))
        return response

    async def stream_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: list[Tool],
        *others: Any,
        **named: Any,
    ) -> AsyncIterator[Any]:
        step, sent = await self._begin(input, model_settings, tools, named)
        events = _called(
            self._inner.stream_response, {"system_instructions": system_instructions, **sent}, others, named
        )
        unlogged: list[str] = []
        items: list[Any] = []
        try:
            async for event in events:
                if event.type == "response.output_text.delta":
                    unlogged.append(event.delta)
                elif event.type == "response.output_item.done":
                    items.append(event.item)
                elif event.type == "response.completed":
                    unlogged.clear()
                    # Some servers leave the last event's output empty.
                    reply = (event.response.output or items, _usage_in(event.response.usage))
                    await step.replied(lambda: reply)  # noqa: B023
                yield event
        finally:
            step.stopped("".join(unlogged))
            if hasattr(events, "aclose"):
                await events.aclose()

    async def _begin(
        self, given: Any, settings: ModelSettings, tools: list[Tool], named: dict[str, Any]
    ) -> tuple[ModelStep[Any], dict[str, Any]]:
        self.was_called = True
        name = self._name or getattr(self._inner, "model", None)
        step = self._recorder.model_step(_DIALECT, self._agent, name if isinstance(name, str) else None)
        history = [_DIALECT.user(given)] if isinstance(given, str) else list(given)
        extra = settings.extra_body if isinstance(settings.extra_body, dict) else {}
        options = {**extra, **(settings.extra_args or {}), **{k: v for k, v in named.items() if v}}
        await step.begin(lambda: history, {key: options.get(key) for key in _SERVER_HISTORY})
        if self._fetch and not step.can_fetch:
            tools = [tool for tool in tools if getattr(tool, "name", None) != self._fetch.name]
        sent = given if step.messages is None else step.messages
        return step, {"input": sent, "model_settings": settings, "tools": tools}


def _called(
    method: Callable[..., Any], first: dict[str, Any], others: tuple[Any, ...], named: dict[str, Any]
) -> Any:
    """The SDK names all arguments in one call and few in another, and a model may count on either."""
    return method(*first.values(), *others, **named) if others else method(**first, **named)


def _passed_on(name: str) -> Callable[..., Any]:
    return lambda self, *args, **named: getattr(self._inner, name)(*args, **named)


# Whatever else the SDK asks of a model is for the wrapped one to answer.
for _name, _ in inspect.getmembers(Model, inspect.isfunction):
    if _name not in vars(RecordedModel) and not _name.startswith("__"):
        setattr(RecordedModel, _name, _passed_on(_name))

"""One call to a tool. The gateway is asked before it, and logs its result and artifacts after it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from .._json import Json, camel, given, plain
from .._loop import Pending
from ._link import Link
from ._memory import ToolScope, key_of, tool_scope

FETCH_TOOL = "fetch_item"


class ToolResult(NamedTuple):
    output: Any
    # As the model will get it. None where only the next model call can tell.
    message: Json | None
    failed: bool


def _named(fields: Mapping[str, Any]) -> Json:
    return {camel(name): plain(value) for name, value in fields.items() if value is not None}


def _arguments(given_input: Any) -> Json:
    return given_input if isinstance(given_input, dict) else {"input": given_input}


def described(link: Link, tool: str, given_input: Any) -> Json:
    """A call, with what the host's `actions` say that it does."""
    fields = {"tool": tool, "input": plain(given_input)}
    mapping = link.options.get("actions", {}).get(tool)
    if mapping:
        action = mapping(_arguments(given_input))
        fields["action"] = None if action is None else _named(action)
    return fields


class ToolStep:
    def __init__(
        self, link: Link, run: str | None, agent: str, tool: str, call_id: str, given_input: Any
    ) -> None:
        self._link = link
        self._tool = tool
        self._input = given_input
        outer = tool_scope.get()
        self.scope = (
            ToolScope(run, agent, call_id, outer if outer and outer.run == run else None) if run else None
        )
        # What to tell the model, if the tool must not run.
        self.objection: str | None = None

    def begin(self, *, is_gated: bool) -> Pending[None]:
        link, scope = self._link, self.scope
        fields = link.contained(lambda: described(link, self._tool, self._input))
        if not scope or fields is None:
            return Pending.of(None)
        needs_gate = not link.is_observing and (
            fields["action"] is not None if "action" in fields else is_gated
        )

        async def begin() -> None:
            scope.caller = link.memory(scope.run).callers.get(scope.key)
            asked = {**fields, **given(caller=scope.caller)}
            answer = await link.attempt(
                scope.run, lambda: step_in(link, scope, "tool-call", asked), is_vital=needs_gate
            )
            if answer:
                scope.caller, self.objection = answer["caller"], answer.get("objection")
            elif needs_gate:
                self.objection = "Not run: the ledger is out of reach, so nobody can say that it is allowed."

        return link.perform(scope.run, begin)

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = tool_scope.set(self.scope or tool_scope.get())
        try:
            yield
        finally:
            tool_scope.reset(token)

    def end(self, read: Callable[[], ToolResult]) -> Pending[None]:
        link, scope = self._link, self.scope
        fields = link.contained(lambda: self._outcome(read()))
        if not scope or not fields:
            return Pending.of(None)

        async def end() -> None:
            asked = {**fields, "tool": self._tool, "caller": scope.caller or {"actor": scope.agent}}
            # The tool has run, and to fail now would tell the model that it had not. The next model call fails instead.
            answer = await link.attempt(
                scope.run, lambda: step_in(link, scope, "tool-result", asked), is_vital=False
            )
            if answer is None and "artifacts" in fields:
                made = {"call": scope.for_gateway(), "artifacts": fields["artifacts"]}
                link.memory(scope.run).unlogged_artifacts.append(made)

        return link.perform(scope.run, end, is_last=True)

    def _outcome(self, result: ToolResult) -> Json:
        mapping = self._link.options.get("artifacts", {}).get(self._tool)
        made = mapping(_arguments(self._input), result.output) if mapping and not result.failed else None
        artifacts = [_named(it) for it in ([made] if isinstance(made, Mapping) else made or ())]
        return given(result=plain(result.message), artifacts=artifacts or None)


async def step_in(link: Link, scope: ToolScope, kind: str, fields: Json) -> Json:
    return await link.step(kind, scope.run, scope.agent, scope.parent, {**fields, "callId": scope.call_id})


async def run_ledger_tool(link: Link, scope: ToolScope, tool: str, given_input: Any) -> str:
    delivered = link.memory(scope.run).delivered.get((key_of(scope.parent), scope.agent))
    fetchable = delivered.fetchable if delivered and tool == FETCH_TOOL else None
    caller = scope.caller or {"actor": scope.agent}
    asked = {"input": plain(given_input), **given(tool=tool, caller=caller, fetchable=fetchable)}
    answer = await link.attempt(scope.run, lambda: step_in(link, scope, "ledger-tool", asked))
    if answer:
        return str(answer["output"])
    return (
        f"Not {'fetched' if tool == FETCH_TOOL else 'recorded'}: the ledger is out of reach. Try again later."
    )

"""The settings that all adapters share."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from typing_extensions import TypedDict

from .._exchange import refuse_unknown
from ..errors import LedgerError
from ..models import Item, Transfer

Fields = Mapping[str, Any]


class AdapterOptions(TypedDict, total=False):
    run: str | Callable[[], str]
    """The run's id, or a function that gives it for each call. One run holds one conversation."""
    mode: Literal["deliver", "observe"]
    """An observer only logs: models and tools get what they would without it. Default "deliver"."""
    when_down: Literal["stop", "continue"]
    """While the ledger is out of reach: fail the call, or go on and catch up later. Required for delivering."""
    on_down: Callable[[LedgerError], object]
    """Told of each failure that is not raised. Without it, the ledger's next `flush` or `close` raises the first."""
    objective: str
    labels: Mapping[str, str]
    user: str
    """The person who writes the user messages. Default "user"."""
    models: Mapping[str, str]
    """By agent: `provider/name`, where the framework does not tell."""
    record_tools: bool
    turns_from_log: bool
    authorise: Sequence[str]
    """The tools that run only if the gate allows what their calls are read to do, or "*"."""
    actions: Mapping[str, Callable[[dict[str, Any]], Fields | None]]
    """By tool: what to authorise before it runs."""
    artifacts: Mapping[str, Callable[[dict[str, Any], Any], Fields | Sequence[Fields] | None]]
    """By tool: the artifacts that a successful call made."""
    handoff: Callable[[Transfer], Fields | None]
    """May give a request's `objective`, `done`, `next_action` and `focus`."""
    summarise: Callable[[str, list[Item]], str | Awaitable[str]]
    """Writes the summary where the policy picks `compact-pre` or `compact-suf`, and when a context is 80% full."""


@dataclass(frozen=True)
class PausedCall:
    """A call that the framework has paused for approval."""

    agent: str
    tool: str
    input: Any
    """As the tool will get it, so after any edit."""
    call_id: str | None = None
    """With it, the same answer is logged once however often it is given."""
    run: str | None = None


def check(options: AdapterOptions) -> None:
    refuse_unknown(options, AdapterOptions)
    if isinstance(options.get("authorise"), str):
        raise LedgerError("invalid-setting", '"authorise" must be a list of the names of tools')
    if options.get("mode", "deliver") not in ("deliver", "observe"):
        raise LedgerError("invalid-setting", '"mode" must be "deliver" or "observe"')
    if options.get("mode") != "observe" and options.get("when_down") not in ("stop", "continue"):
        message = (
            '"when_down" must be "stop" or "continue": say what happens while the ledger is out of reach'
        )
        raise LedgerError("invalid-setting", message)

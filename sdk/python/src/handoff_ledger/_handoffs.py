"""The calls that wait for a handoff's state, and for notices."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ._exchange import Exchange
from ._json import Json
from ._transport import back_off, deadline_in, path, retrying, wait_ms
from .errors import HandoffRefusedError, LedgerError
from .models import Envelope, Notice

Stage = Literal["decided", "stopped", "ended"]


@dataclass(frozen=True)
class Delegated:
    """How a delegate ended."""

    outcome: Literal["success", "failure", "declined", "expired", "cancelled"]
    by: str
    """Who returned, declined or cancelled it. It is `ledger` for an expiry."""
    attempts: int
    result: Any = None
    envelope: Envelope | None = None
    """The return's, which is accepted."""
    why: str | None = None


def route_of(run: str, handoff: str, action: str = "") -> str:
    return path("/runs/{}/handoffs/{}", run, handoff) + (action and f"/{action}")


def _has_reached(status: Json, stage: Stage) -> bool:
    state = status["state"]
    if stage == "decided" or state in ("refused", "declined"):
        return bool(state != "requested")
    return "end" in status or (stage == "stopped" and state in ("expired", "cancelled"))


async def status_at(
    exchange: Exchange, run: str, handoff: str, stage: Stage, timeout_ms: float | None
) -> Json:
    deadline = deadline_in(timeout_ms)
    include = "envelope" if stage == "decided" else None
    why = "is a projector running?"
    failures = 0
    while True:
        try:
            send = exchange.channels.transport.send
            status = await send(
                route_of(run, handoff), until=stage, include=include, waitMs=wait_ms(deadline)
            )
            if _has_reached(status, stage):
                return status
            failures = 0
        except LedgerError as error:
            if not error.retryable:
                raise
            why = error.message
        if time.monotonic() >= deadline:
            what = f'the handoff "{handoff}" in run "{run}"'
            raise LedgerError(
                "timeout", f"timed out after {(timeout_ms or 0) / 1000:g} s waiting for {what}; {why}"
            )
        await back_off(failures)
        failures += 1


async def request(exchange: Exchange, event: Json) -> Envelope:
    run, handoff = event["run"], event["id"]
    await exchange.send([event])
    status = await status_at(exchange, run, handoff, "decided", exchange.timeout_ms)
    asked = (event["to"], event.get("from") or event["actor"], event["shape"])
    if (status["to"], status["from"], status["shape"]) != asked:
        raise LedgerError("conflicting-event", f'the id "{handoff}" is already that of another handoff')
    if "envelope" not in status:
        raise HandoffRefusedError(status["code"], status.get("message", ""), run, handoff)
    return envelope_in(status)


def envelope_in(answer: Json) -> Envelope:
    """A `drift` is the receiver's own finding, so one that a store holds was planted there."""
    answer["envelope"].pop("drift", None)
    return Envelope(answer["envelope"])


async def poll(
    exchange: Exchange, route: str, body: Json | None, deadline: float, **query: Any
) -> Json | None:
    """One long poll, through any outage. None if the ledger is closed.

    An outage that lasts until the deadline raises, since it must not look like a wait in which nothing came.
    """
    send = exchange.channels.transport.send
    try:
        if exchange.is_closed:
            return None
        return await retrying(deadline, lambda: send(route, body, waitMs=wait_ms(deadline), **query))
    except LedgerError:
        if exchange.is_closed:
            return None
        raise


class Notices:
    def __init__(
        self, exchange: Exchange, run: str, actor: str, after: int, timeout_ms: float | None
    ) -> None:
        self.exchange = exchange
        self._route = path("/runs/{}/notices", run)
        self._actor = actor
        self._after = after
        self._deadline = deadline_in(timeout_ms)
        self._is_over = False

    async def page(self) -> list[Notice]:
        """Empty when the time is up, or the ledger is closed."""
        while not self._is_over:
            found = await poll(
                self.exchange, self._route, None, self._deadline, actor=self._actor, after=self._after
            )
            self._is_over = found is None or time.monotonic() >= self._deadline
            if found and found["notices"]:
                self._after = found["after"]
                return [Notice(it) for it in found["notices"]]
        return []

    async def first(self, is_wanted: Callable[[Notice], bool]) -> Notice | None:
        while notices := await self.page():
            for notice in filter(is_wanted, notices):
                return notice
        if self.exchange.is_closed:
            raise LedgerError("closed", "the ledger was closed before an answer came")
        return None

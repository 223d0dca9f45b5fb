"""A worker's hold on work that it has accepted: its signs of life, word of its loss, and its return."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Literal

from ._actor import Actor
from ._handoffs import request, route_of, status_at
from ._json import Json, given
from ._loop import Pending
from .errors import LedgerError
from .models import Envelope

_BEATS_PER_HEARTBEAT = 3


class Holding:
    def __init__(self, actor: Actor, envelope: Envelope) -> None:
        self.exchange = actor.exchange
        self.actor = actor
        self.envelope = envelope
        self._lost: LedgerError | None = None
        self._is_released = False
        self._is_beating = False
        self._watching: Pending[None] | None = None
        self._tasks: list[Pending[None]] = []

    @property
    def lost(self) -> LedgerError | None:
        self._watch()
        return self._lost

    def start(self) -> Holding:
        heartbeat_ms = self.envelope.limits and self.envelope.limits.heartbeat_ms
        if heartbeat_ms and not self._is_beating:
            self._is_beating = True
            self._keep(self._beat(heartbeat_ms / 1000 / _BEATS_PER_HEARTBEAT))
            self._watch()
        return self

    def release(self) -> None:
        self._is_released = True
        for task in self._tasks:
            task.future.cancel()

    async def wait_lost(self, timeout_ms: float | None = None) -> LedgerError | None:
        """Waits until the work is lost, and gives the `work-lost` error. None after the time-out or a release."""
        watching = asyncio.wrap_future(self._watch().future)
        await asyncio.wait([watching], timeout=None if timeout_ms is None else timeout_ms / 1000)
        return self._lost

    async def complete(
        self,
        *,
        outcome: Literal["success", "failure"] = "success",
        result: Any = None,
        note: str | None = None,
        next_action: str | None = None,
        focus: list[str] | None = None,
        id: str | None = None,
    ) -> Envelope:
        """Returns the delegate, through any outage. It raises `no-delegation` if the work was lost first."""
        said = given(outcome=outcome, result=result, note=note, next_action=next_action, focus=focus, id=id)
        fields = {**said, **await self._delegate(), "shape": "return", "handoff": self.envelope.handoff}
        event = self.actor.request(fields)
        envelope = await self.exchange.patiently(lambda: request(self.exchange, event))
        self.release()
        return envelope

    async def _delegate(self) -> Json:
        envelope = self.envelope
        first = envelope.retry or envelope
        if first.shape == "delegate":
            return {"delegate": first.handoff, "to": first.from_}
        found = (await status_at(self.exchange, envelope.run, envelope.handoff, "decided", None)).get(
            "returnTo"
        )
        if found:
            return {"delegate": found["delegate"], "to": found["to"]}
        message = f'"{envelope.handoff}" is no delegate, so nobody waits for its return'
        raise LedgerError("no-delegation", f"{message}; hand the work on, or finish the run")

    def _keep(self, work: Coroutine[Any, Any, None]) -> Pending[None]:
        if self._is_released:
            work.close()
            return Pending.of(None)
        self._tasks.append(self.exchange.start(work))
        return self._tasks[-1]

    def _watch(self) -> Pending[None]:
        """It costs a connection, so work with no heartbeat is watched only once somebody asks."""
        self._watching = self._watching or self._keep(self._await_stop())
        return self._watching

    async def _await_stop(self) -> None:
        handoff = self.envelope.handoff
        try:
            status = await status_at(self.exchange, self.envelope.run, handoff, "stopped", None)
        except LedgerError as error:
            # A token that was withdrawn can send no sign of life either.
            self._lost = None if error.code == "closed" else LedgerError("work-lost", error.message)
            return
        by = status.get("end", {}).get("by")
        if status["state"] != "accepted" or by != self.actor.name:
            how = {"expired": "has expired", "cancelled": "was cancelled"}.get(status["state"])
            self._lost = LedgerError(
                "work-lost", f'the handoff "{handoff}" ' + (how or f'was ended by "{by}"')
            )
        self.release()

    async def _beat(self, every: float) -> None:
        actor, last_beats = self.actor, self.exchange.channels.last_beats
        key, last = (actor.run, actor.name), time.monotonic()
        route = route_of(actor.run, self.envelope.handoff, "renew")
        try:
            while not self.exchange.is_closed:
                left = max(last, last_beats.get(key, 0)) + every - time.monotonic()
                if left > 0:
                    await asyncio.sleep(left)
                    continue
                last = last_beats[key] = time.monotonic()
                # It passes any events that are queued, and a request that hangs must not hold up the next.
                with suppress(LedgerError, asyncio.TimeoutError):
                    event = actor.event("handoff.renewed", {"handoff": self.envelope.handoff})
                    await asyncio.wait_for(self.exchange.post_now(route, event, "handoff"), 2 * every)
        finally:
            last_beats.pop(key, None)

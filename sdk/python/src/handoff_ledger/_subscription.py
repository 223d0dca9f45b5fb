"""Takes a receiver's envelopes, one lease at a time."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress

from typing_extensions import TypedDict, Unpack

from ._actor import Actor
from ._events import new_id
from ._exchange import Exchange, refuse_unknown
from ._handoffs import envelope_in, poll, route_of
from ._holding import Holding
from ._inputs import HandoffAcceptedFields
from ._json import Json
from ._transport import deadline_in, path
from .errors import LedgerError
from .models import Reply


class SubscribeOptions(TypedDict, total=False):
    model: str | None
    lease_ms: int
    """How long after this worker dies, or passes an offer by, another gets it. Default 30 seconds."""
    max_attempts: int
    """An envelope that was offered this often, and never settled, is declined. Default 5."""
    idle_ms: float | None
    """It ends when nothing has come on offer for this long. By default it ends only when the ledger closes."""


class Lease(Holding):
    """It lasts until it is released, and is a hold on the work from its acceptance on."""

    def __init__(
        self, exchange: Exchange, receiver: str, leased: Json, model: str | None, lease_ms: int
    ) -> None:
        envelope = envelope_in(leased)
        super().__init__(
            Actor(exchange, envelope.run, receiver, model, envelope if envelope.limits else None), envelope
        )
        self.attempt: int = leased["attempt"]
        self._has_won = False
        self._renewing = self._keep(self._renew(lease_ms))

    async def accept(self, /, **fields: Unpack[HandoffAcceptedFields]) -> bool:
        """True if this worker won the handoff. From then on, signs of life are sent."""
        # The acceptance may be logged long before this learns of it.
        self.start()
        fields["id"] = fields.get("id") or new_id()
        if self.envelope.limits:
            # An acceptance that timed out may have won, and the work would then expire for the outage.
            won = await self.exchange.patiently(lambda: self.actor.accept(self.envelope, **fields))
        else:
            won = await self.actor.accept(self.envelope, **fields)
        self._renewing.future.cancel()
        self._has_won |= won
        if not self._has_won:
            self.release()
        return won

    async def decline(self, why: str) -> bool:
        """False if it was already settled."""
        return await self.actor.decline(self.envelope, why)

    async def ask(self, text: str, *, timeout_ms: float | None = None) -> Reply:
        """Puts a question to the sender."""
        return await self.actor.ask(self.envelope, text, timeout_ms=timeout_ms)

    async def _renew(self, lease_ms: int) -> None:
        route = route_of(self.envelope.run, self.envelope.handoff, "lease")
        body = {"actor": self.actor.name, "attempt": self.attempt, "leaseMs": lease_ms}
        while not self.exchange.is_closed:
            await asyncio.sleep(lease_ms / 3000)
            # If it lapses, another worker is offered the envelope, and only one acceptance wins.
            with suppress(LedgerError):
                await self.exchange.channels.transport.send(route, body)


async def next_lease(exchange: Exchange, receiver: str, options: SubscribeOptions) -> Lease | None:
    refuse_unknown(options, SubscribeOptions)
    lease_ms = options.get("lease_ms", 30_000)
    terms = {"leaseMs": lease_ms, "maxAttempts": options.get("max_attempts", 5)}
    deadline = deadline_in(options.get("idle_ms"))
    while True:
        leased = await poll(exchange, path("/inboxes/{}/leases", receiver), terms, deadline)
        if leased:
            return Lease(exchange, receiver, leased, options.get("model"), lease_ms)
        if leased is None or time.monotonic() >= deadline:
            return None

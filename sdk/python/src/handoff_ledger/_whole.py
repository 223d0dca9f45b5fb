"""What can be asked of a ledger as a whole. `Ledger` and `AsyncLedger` differ only in how they wait for it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._actor import Actor
from ._events import new_id
from ._exchange import Exchange
from ._handoffs import envelope_in, route_of
from ._json import Json
from ._transport import path
from .errors import LedgerError
from .models import Envelope, Rendering, WaitingApproval


class Whole:
    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange

    def run_started(self, run: str | None, actor: str, fields: Mapping[str, Any]) -> Json:
        name = f"run-{os.urandom(12).hex()}" if run is None else run
        return Actor(self.exchange, name, actor, None).recorded("run.started", fields)

    async def append(self, events: Iterable[Mapping[str, Any]]) -> list[str]:
        """Logs whole events, as JSON has them, and gives their ids once they are acknowledged."""
        named = [{**event, "id": new_id() if event.get("id") is None else event["id"]} for event in events]
        for place, event in enumerate(named):
            for field in ("type", "run", "actor"):
                if not isinstance(event.get(field), str):
                    raise LedgerError(
                        "invalid-event", f'events[{place}]: field "{field}" is required, as text'
                    )
        await self.exchange.send(named)
        return [event["id"] for event in named]

    async def envelope(self, run: str, handoff: str) -> Envelope | None:
        """None unless it is sealed."""
        try:
            status = await self.exchange.ask(route_of(run, handoff), include="envelope")
        except LedgerError as error:
            if error.code == "not-found":
                return None
            raise
        return envelope_in(status) if "envelope" in status else None

    async def render(
        self,
        envelope: Envelope,
        format: str = "markdown",
        *,
        model: str | None = None,
        max_characters: int | None = None,
        version: int | None = None,
    ) -> Rendering:
        """The sealed envelope as a model's input, in `body`. Give `rendered` to the acceptance."""
        query = {"format": format, "model": model, "maxCharacters": max_characters, "version": version}
        route = path("/runs/{}/envelope", envelope.run)
        return Rendering(await self.exchange.ask(route, handoff=envelope.handoff, **query))

    async def approvals(self, *, run: str | None = None, actor: str | None = None) -> list[WaitingApproval]:
        """The requests that wait, oldest first. Without the role `audit`, name a principal as `actor`."""
        await self.exchange.flush()
        answer = await self.exchange.ask("/approvals", run=run, actor=actor)
        return [WaitingApproval(it) for it in answer["approvals"]]

    async def flush(self) -> None:
        """Returns when every event so far is acknowledged, or raises an error that lists the rest."""
        await self.exchange.flush()

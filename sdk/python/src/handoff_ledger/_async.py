"""The ledger for asyncio. Its objects can be shared between event loops."""

from __future__ import annotations

from collections.abc import AsyncIterator, Coroutine, Generator, Mapping
from typing import Any

from typing_extensions import Self, Unpack

from ._actor import Actor
from ._exchange import Exchange
from ._handoffs import Notices
from ._holding import Holding
from ._inputs import RunStartedFields
from ._json import Json
from ._options import LedgerOptions
from ._subscription import Lease, SubscribeOptions, next_lease
from ._twins import BaseAgent, BaseHold, BaseLedger, awaited
from ._whole import Whole
from .models import Envelope, Notice


async def _queue(exchange: Exchange, event: Json) -> str:
    if room := exchange.queue(event):
        await room
    return str(event["id"])


class AsyncHold(BaseHold[Holding]):
    """Accepted work that is being kept alive. As a context manager, it is released at the end."""

    complete = awaited(Holding.complete)
    wait_lost = awaited(Holding.wait_lost)


class AsyncAgent(BaseAgent[Coroutine[Any, Any, str]]):
    """One actor in one run."""

    handoff = awaited(Actor.handoff)
    delegate = awaited(Actor.delegate)
    accept = awaited(Actor.accept)
    decline = awaited(Actor.decline)
    cancel = awaited(Actor.cancel)
    advise = awaited(Actor.advise)
    ask = awaited(Actor.ask)
    fetch_item = awaited(Actor.fetch_item)
    authorise = awaited(Actor.authorise)
    approve = awaited(Actor.approve)
    deny = awaited(Actor.deny)
    derive = awaited(Actor.derive)
    redact = awaited(Actor.redact)
    publication = awaited(Actor.publication)
    waive = awaited(Actor.waive)

    async def _record(self, event_type: str, fields: Mapping[str, Any]) -> str:
        return await _queue(self._core.exchange, self._core.recorded(event_type, fields))

    def hold(self, envelope: Envelope) -> AsyncHold:
        """Keeps accepted work alive. An offer of `subscribe` has a hold already."""
        return AsyncHold(Holding(self._core, envelope).start())

    async def notices(self, *, after: int = 0, timeout_ms: float | None = None) -> AsyncIterator[Notice]:
        """What concerns this actor in the run, from the `seq` in `after`, until the time-out or the ledger's close."""
        notices = Notices(self._core.exchange, self.run, self.name, after, timeout_ms)
        while page := await notices.exchange.start(notices.page()):
            for notice in page:
                yield notice


class AsyncOffer(BaseHold[Lease]):
    """One envelope on lease. From `accept` until the loop moves on, it is a hold too."""

    accept = awaited(Lease.accept)
    decline = awaited(Lease.decline)
    ask = awaited(Lease.ask)
    complete = awaited(Lease.complete)
    wait_lost = awaited(Lease.wait_lost)

    def __init__(self, lease: Lease) -> None:
        super().__init__(lease)
        self.agent = AsyncAgent(lease.actor)
        self.attempt = lease.attempt


class AsyncRun:
    def __init__(self, exchange: Exchange, id: str) -> None:
        self._exchange = exchange
        self.id = id

    def agent(self, name: str, *, model: str | None = None) -> AsyncAgent:
        """Any actor: an agent, one worker of a pool (`coder#7`), or a person."""
        return AsyncAgent(Actor(self._exchange, self.id, name, model))


class AsyncLedger(BaseLedger):
    append = awaited(Whole.append)
    envelope = awaited(Whole.envelope)
    render = awaited(Whole.render)
    approvals = awaited(Whole.approvals)
    flush = awaited(Whole.flush)

    async def start_run(
        self, *, run: str | None = None, actor: str = "user", **fields: Unpack[RunStartedFields]
    ) -> AsyncRun:
        """`run` is made up if absent."""
        event = self._core.run_started(run, actor, fields)
        await _queue(self._core.exchange, event)
        return self.run(event["run"])

    def run(self, id: str) -> AsyncRun:
        """A run that was started elsewhere."""
        return AsyncRun(self._core.exchange, id)

    async def subscribe(
        self, receiver: str, **options: Unpack[SubscribeOptions]
    ) -> AsyncIterator[AsyncOffer]:
        """Offers for a receiver, and for its pool if it is a worker."""
        exchange = self._core.exchange
        while lease := await exchange.start(next_lease(exchange, receiver, options)):
            with AsyncOffer(lease) as offer:
                yield offer

    async def close(self) -> None:
        """Flushes, and lets go of the connections even if that fails."""
        await self._core.exchange.close()

    async def __aenter__(self) -> Self:
        exchange = self._core.exchange
        await exchange.start(exchange.connect())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()


def open_async_ledger(url: str | None = None, **options: Unpack[LedgerOptions]) -> AsyncLedger:
    """As `open_ledger`. Await it, or enter it with `async with`."""
    return AsyncLedger(Whole(Exchange(url, options)))

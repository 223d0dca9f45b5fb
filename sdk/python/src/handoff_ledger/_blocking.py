"""The ledger for code that may block. Its objects can be shared between threads."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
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
from ._twins import BaseAgent, BaseHold, BaseLedger, blocking
from ._whole import Whole
from .models import Envelope, Notice


def _queue(exchange: Exchange, event: Json) -> str:
    if room := exchange.queue(event):
        room.wait()
    return str(event["id"])


class Hold(BaseHold[Holding]):
    """Accepted work that is being kept alive. As a context manager, it is released at the end."""

    complete = blocking(Holding.complete)
    wait_lost = blocking(Holding.wait_lost)


class Agent(BaseAgent[str]):
    """One actor in one run."""

    handoff = blocking(Actor.handoff)
    delegate = blocking(Actor.delegate)
    accept = blocking(Actor.accept)
    decline = blocking(Actor.decline)
    cancel = blocking(Actor.cancel)
    advise = blocking(Actor.advise)
    ask = blocking(Actor.ask)
    fetch_item = blocking(Actor.fetch_item)
    authorise = blocking(Actor.authorise)
    approve = blocking(Actor.approve)
    deny = blocking(Actor.deny)
    derive = blocking(Actor.derive)
    redact = blocking(Actor.redact)
    publication = blocking(Actor.publication)
    waive = blocking(Actor.waive)

    def _record(self, event_type: str, fields: Mapping[str, Any]) -> str:
        return _queue(self._core.exchange, self._core.recorded(event_type, fields))

    def hold(self, envelope: Envelope) -> Hold:
        """Keeps accepted work alive. An offer of `subscribe` has a hold already."""
        return Hold(Holding(self._core, envelope).start())

    def notices(self, *, after: int = 0, timeout_ms: float | None = None) -> Iterator[Notice]:
        """What concerns this actor in the run, from the `seq` in `after`, until the time-out or the ledger's close."""
        notices = Notices(self._core.exchange, self.run, self.name, after, timeout_ms)
        while page := notices.exchange.start(notices.page()).wait():
            yield from page


class Offer(BaseHold[Lease]):
    """One envelope on lease. From `accept` until the loop moves on, it is a hold too."""

    accept = blocking(Lease.accept)
    decline = blocking(Lease.decline)
    ask = blocking(Lease.ask)
    complete = blocking(Lease.complete)
    wait_lost = blocking(Lease.wait_lost)

    def __init__(self, lease: Lease) -> None:
        super().__init__(lease)
        self.agent = Agent(lease.actor)
        self.attempt = lease.attempt


class Run:
    def __init__(self, exchange: Exchange, id: str) -> None:
        self._exchange = exchange
        self.id = id

    def agent(self, name: str, *, model: str | None = None) -> Agent:
        """Any actor: an agent, one worker of a pool (`coder#7`), or a person."""
        return Agent(Actor(self._exchange, self.id, name, model))


class Ledger(BaseLedger):
    append = blocking(Whole.append)
    envelope = blocking(Whole.envelope)
    render = blocking(Whole.render)
    approvals = blocking(Whole.approvals)
    flush = blocking(Whole.flush)

    def start_run(
        self, *, run: str | None = None, actor: str = "user", **fields: Unpack[RunStartedFields]
    ) -> Run:
        """`run` is made up if absent."""
        event = self._core.run_started(run, actor, fields)
        _queue(self._core.exchange, event)
        return self.run(event["run"])

    def run(self, id: str) -> Run:
        """A run that was started elsewhere."""
        return Run(self._core.exchange, id)

    def subscribe(self, receiver: str, **options: Unpack[SubscribeOptions]) -> Iterator[Offer]:
        """Offers for a receiver, and for its pool if it is a worker."""
        exchange = self._core.exchange
        while lease := exchange.start(next_lease(exchange, receiver, options)).wait():
            with Offer(lease) as offer:
                yield offer

    def close(self) -> None:
        """Flushes, and lets go of the connections even if that fails."""
        self._core.exchange.close().wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_ledger(url: str | None = None, **options: Unpack[LedgerOptions]) -> Ledger:
    """Connects to a gateway: by default that in `HANDOFF_LEDGER`, or else http://127.0.0.1:7420."""
    exchange = Exchange(url, options)
    exchange.start(exchange.connect()).wait()
    return Ledger(Whole(exchange))

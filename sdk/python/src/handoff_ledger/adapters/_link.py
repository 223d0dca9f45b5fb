"""An adapter's way to the gateway, and what `when_down` decides."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from .._exchange import MOST_WAITING, Channels
from .._json import Json, given
from .._loop import Pending
from .._transport import deadline_in, path, retrying
from .._twins import BaseLedger
from .._writer import log
from ..errors import LedgerError
from ._memory import Recent, RunMemory, ToolScope, tool_scope
from ._options import AdapterOptions, check

T = TypeVar("T")

# After a failure the ledger is left alone for this many times as long as it took, so agents spend most of an outage working.
_REST_RATIO = 2
# A step may wait for several outcomes.
_STEP_MS = 30_000


class Link:
    def __init__(self, ledger: BaseLedger, options: AdapterOptions) -> None:
        if not isinstance(ledger, BaseLedger):
            raise LedgerError(
                "invalid-setting", '"ledger" must be what `open_ledger` or `open_async_ledger` gives'
            )
        check(options)
        self.exchange = ledger._core.exchange
        self.exchange.require_open()
        self.options = options
        self.is_observing = options.get("mode") == "observe"
        self.stops = not self.is_observing and options.get("when_down") == "stop"
        self._settings = given(
            **{name: options.get(name) for name in ("mode", "user", "objective", "turns_from_log")},
            labels=options.get("labels"),
            authorise=list(options.get("authorise", ())),
            mask=self.exchange.mask is not None,
        )
        self._runs = Recent[RunMemory]()
        self._owner: Channels | None = None
        self._rest: tuple[float, LedgerError] | None = None
        self._has_warned = False

    def run_id(self, default: Callable[[], str | None] | None = None) -> str:
        named = self.options.get("run") or default
        run = named() if callable(named) else named
        scope = tool_scope.get()
        if run is None and scope:
            run = scope.run
        if isinstance(run, str) and run:
            return run
        raise LedgerError("invalid-setting", '"run" must be the id of a run, or a function that gives one')

    def memory(self, run: str) -> RunMemory:
        if self._owner is not self.exchange.channels:
            # A forked child that went on with its parent's numbers would give one number to two messages.
            self._owner, self._runs = self.exchange.channels, Recent[RunMemory]()
        return self._runs.put(run, self._runs.get(run) or RunMemory())

    async def step(self, kind: str, run: str, agent: str, inside: ToolScope | None, fields: Json) -> Json:
        """Every step is safe to repeat, so it is tried until the ledger's time-out."""
        body = {
            **given(agent=agent, settings=self._settings, inside=inside and inside.for_gateway()),
            **fields,
        }
        route, send = path("/runs/{}/steps/", run) + kind, self.exchange.channels.transport.send
        deadline = deadline_in(self.exchange.timeout_ms)

        async def attempt() -> Json:
            async with self.memory(run).turn:
                return await send(route, body, busy_ms=_STEP_MS)

        answer = await retrying(deadline, attempt)
        self.exchange.note_masked(answer)
        return answer

    async def attempt(self, run: str, work: Callable[[], Awaitable[T]], *, is_vital: bool = True) -> T | None:
        """None if the ledger is down and the agent goes on. A refusal or a fault in the input is never an outage."""
        if self._rest and time.monotonic() < self._rest[0]:
            self.report(self._rest[1])
            return None
        start = time.monotonic()
        try:
            if self.is_observing:
                await self.exchange.channels.writer.settled()
            else:
                await self.exchange.catch_up(run)
            return await work()
        except LedgerError as error:
            if not error.retryable or (self.stops and is_vital):
                raise
            if not self.stops:
                self._rest = (time.monotonic() + _REST_RATIO * (time.monotonic() - start), error)
            self.report(error)
            return None

    def perform(
        self, run: str, work: Callable[[], Coroutine[Any, Any, None]], *, is_last: bool = False
    ) -> Pending[None]:
        """An observer does not wait, unless its process may be killed and no step need follow."""
        if not self.is_observing:
            return self.exchange.start(work())
        self.later(run, work)
        waits = is_last and self.exchange.writes_through
        return self.exchange.channels.background.after(run) if waits else Pending.of(None)

    def later(self, run: str, work: Callable[[], Awaitable[None]]) -> None:
        background = self.exchange.channels.background
        if self.exchange.is_closed:
            return self.report(LedgerError("closed", "a step was not logged: the ledger is closed"))
        if background.waiting >= MOST_WAITING:
            # A later history brings the turns that are passed over.
            return self.report(LedgerError("unavailable", f"{MOST_WAITING} steps are waiting to be logged"))

        async def contained() -> None:
            try:
                await work()
            except Exception as error:
                self.report(error)

        background.add(run, contained)

    def contained(self, work: Callable[[], T]) -> T | None:
        """An observer is never in the way."""
        try:
            return work()
        except Exception as error:
            if not self.is_observing:
                raise
            self.report(error)
            return None

    def report(self, failure: Exception) -> None:
        """For a failure that is not raised where it happens."""
        error = failure
        if not isinstance(error, LedgerError):
            error = LedgerError("invalid-input", f"a step was not logged: {failure!r}")
            error.__cause__ = failure
        on_down = self.options.get("on_down")
        try:
            if on_down:
                on_down(error)
                return
        except Exception:
            log.exception("on_down failed")
        self.exchange.channels.background.fail(error)
        if not self._has_warned:
            self._has_warned = True
            log.warning("an adapter could not log a step (%s); on_down reports every failure", error)

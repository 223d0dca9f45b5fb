"""The producer: queues events in order, sends them in batches, and accounts for each until it is acknowledged."""

from __future__ import annotations

import json
import logging
import re
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from ._loop import Loop, Pending
from .errors import LedgerError, RunFullError, UnconfirmedError, UnloggedError

_BATCH_BYTES = 2 * 1024 * 1024
_REFUSED_LINE = re.compile(r"line (\d+): (.*)", re.DOTALL)

log = logging.getLogger("handoff_ledger")


@dataclass(eq=False)
class Loss:
    """Events that were given up, and why the first of them was."""

    cause: LedgerError | None = None
    entries: list[Entry] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Entry:
    run: str
    actor: str
    line: bytes
    # Where a caller that waits for this event looks.
    loss: Loss | None = None
    # The bytes that were ever queued before it.
    start: int = 0


class Refusal(Exception):
    """One entry of a batch cannot be logged."""

    def __init__(self, entry: Entry, cause: LedgerError) -> None:
        self.entry = entry
        self.cause = cause


def _error_for(losses: list[Loss]) -> UnloggedError:
    causes = [loss.cause for loss in losses if loss.cause]
    events = [json.loads(entry.line) for loss in losses for entry in loss.entries]
    count = "1 event" if len(events) == 1 else f"{len(events)} events"
    why = "; ".join(dict.fromkeys(cause.message for cause in causes))
    refusal = next((cause for cause in causes if not cause.retryable), None)
    error = (
        UnloggedError(refusal.code, f"{count} could not be logged: {why}", events)
        if refusal
        else UnconfirmedError("unconfirmed", f"{count} may not have been logged: {why}", events)
    )
    error.__cause__ = refusal or causes[0]
    return error


def _refusal_in(batch: list[Entry], error: LedgerError) -> Refusal | None:
    if isinstance(error, RunFullError):
        return next((Refusal(entry, error) for entry in batch if entry.run == error.run), None)
    found = _REFUSED_LINE.fullmatch(error.message)
    if not found or not 0 < int(found[1]) <= len(batch):
        return None
    entry = batch[int(found[1]) - 1]
    event = json.loads(entry.line)
    which = f'the {event.get("type")} "{event.get("id")}" in run "{entry.run}"'
    return Refusal(entry, LedgerError(error.code, f"the gateway refused {which}: {found[2]}"))


class Writer:
    """`add` may be called on any thread. `append` sends one batch, through an outage for as long as it should."""

    def __init__(
        self,
        loop: Loop,
        append: Callable[[list[Entry]], Awaitable[None]],
        max_queued_bytes: int,
        on_unconfirmed: Callable[[UnconfirmedError], object] | None,
    ) -> None:
        self._loop = loop
        self._append = append
        self._max_queued_bytes = max_queued_bytes
        self._on_unconfirmed = on_unconfirmed
        self._lock = threading.RLock()
        self._queue: deque[Entry] = deque()
        self._is_draining = False
        # In bytes, since the start.
        self._added = 0
        self._done = 0
        self._waiters: list[tuple[int, Future[None]]] = []
        # By run: what failed, and nobody has been told of yet.
        self._untold: dict[str, Loss] = {}

    def add(self, entries: list[Entry], *, tells: bool = True) -> Pending[None] | None:
        """Gives something to wait for only if the queue is full.

        A run that lost events takes no more until its caller knows, so no hole is made unawares.
        """
        with self._lock:
            if self._untold:
                broken = [self._untold[entry.run] for entry in entries if entry.run in self._untold]
                if broken:
                    broken[0].entries += entries
                    if tells:
                        self.tell({entry.run for entry in entries})
                    return None
            for entry in entries:
                entry.start = self._added
                self._added += len(entry.line)
            self._queue += entries
            if not self._is_draining:
                self._is_draining = True
                self._loop.start(self._drain())
            if self._added - self._done <= self._max_queued_bytes:
                return None
            return self._when_done(self._added - self._max_queued_bytes)

    async def send(self, entries: list[Entry]) -> None:
        """Returns when these events, and all before them, are acknowledged."""
        loss = Loss()
        for entry in entries:
            entry.loss = loss
        self.add(entries)
        await self.settled()
        if loss.entries:
            self.tell({entry.run for entry in loss.entries}, loss)

    def settled(self) -> Pending[None]:
        with self._lock:
            return self._when_done(self._added)

    def tell(self, runs: Iterable[str] | None = None, *own: Loss) -> None:
        """Raises for what these runs have lost, or all runs."""
        with self._lock:
            names = list(self._untold if runs is None else runs)
            losses = [self._untold.pop(run) for run in names if run in self._untold]
        if losses or own:
            raise _error_for([*losses, *own])

    def _when_done(self, mark: int) -> Pending[None]:
        if mark <= self._done:
            return Pending.of(None)
        future: Future[None] = Future()
        self._waiters.append((mark, future))
        return Pending(future)

    async def _drain(self) -> None:
        while True:
            batch: list[Entry] = []
            size = 0
            with self._lock:
                while self._queue and (not batch or size + len(self._queue[0].line) < _BATCH_BYTES):
                    batch.append(self._queue.popleft())
                    size += len(batch[-1].line)
                if not batch:
                    self._is_draining = False
                    return
            await self._deliver(batch)
            with self._lock:
                self._done = self._queue[0].start if self._queue else self._added
                due = [future for mark, future in self._waiters if mark <= self._done]
                self._waiters = [waiter for waiter in self._waiters if waiter[0] > self._done]
            for future in due:
                if future.set_running_or_notify_cancel():
                    future.set_result(None)

    async def _deliver(self, batch: list[Entry]) -> None:
        while batch:
            try:
                return await self._append(batch)
            except Refusal as found:
                refusal: Refusal | None = found
            except Exception as error:
                cause = error if isinstance(error, LedgerError) else LedgerError("internal", repr(error))
                refusal = _refusal_in(batch, cause)
                if not refusal:
                    return self._give_up(batch, cause)
            # A gateway logs nothing of a batch that it refuses, and other runs must not suffer for this one.
            batch = self._without(batch, refusal) if refusal else []

    def _without(self, batch: list[Entry], refusal: Refusal) -> list[Entry]:
        """A caller that waits hears at once. One that does not may have built on its event, so what follows goes too."""
        first = refusal.entry
        start = batch.index(first)
        with self._lock:
            if first.loss:
                lost = [
                    first,
                    *(it for it in (*batch, *self._queue) if it.loss is first.loss and it is not first),
                ]
            else:
                lost = [it for it in (*batch[start:], *self._queue) if it.run == first.run]
            self._note(lost, refusal.cause)
            gone = set(lost)
            self._queue = deque(entry for entry in self._queue if entry not in gone)
        return [entry for entry in batch if entry not in gone]

    def _give_up(self, batch: list[Entry], cause: LedgerError) -> None:
        with self._lock:
            lost = [*batch, *self._queue]
            self._queue.clear()
            unawaited = [entry for entry in lost if not entry.loss]
            if not (self._on_unconfirmed and cause.retryable and unawaited):
                return self._note(lost, cause)
            self._note([entry for entry in lost if entry.loss], cause)
        error = _error_for([Loss(cause, unawaited)])
        assert isinstance(error, UnconfirmedError)
        try:
            self._on_unconfirmed(error)
        except Exception:
            log.exception("on_unconfirmed failed, so the next call reports the events")
            with self._lock:
                self._note(unawaited, cause)

    def _note(self, lost: list[Entry], cause: LedgerError) -> None:
        for entry in lost:
            loss = entry.loss or self._untold.setdefault(entry.run, Loss())
            loss.cause = loss.cause or cause
            loss.entries.append(entry)

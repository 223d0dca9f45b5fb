"""One open ledger: its connection, its queues, and the ways of waiting for it."""

from __future__ import annotations

import base64
import json
import os
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from . import _process
from ._background import Background
from ._events import line_of
from ._json import Json
from ._loop import Loop, Pending
from ._options import LedgerOptions, Masked
from ._signing import Signer, is_masked_form
from ._transport import Address, Transport, deadline_in, retrying
from ._writer import Entry, Refusal, Writer, log
from .errors import LedgerError, UnconfirmedError

T = TypeVar("T")

_GREETING_MS = 6000
# How often a holder of keys asks whether they were rotated.
_POLICY_SECONDS = 1
MOST_WAITING = 10_000


def refuse_unknown(options: Mapping[str, object], known: type) -> None:
    for name in options.keys() - known.__annotations__.keys():
        raise LedgerError(
            "invalid-setting", f'"{name}" is no option; there are {", ".join(known.__annotations__)}'
        )


@dataclass(eq=False)
class Channels:
    """All that belongs to one process. A forked child makes its own."""

    loop: Loop
    transport: Transport
    writer: Writer
    background: Background
    # By run and actor: when a sign of life was last sent. One stands for all that the actor holds there.
    last_beats: dict[tuple[str, str], float] = field(default_factory=dict)


class Exchange:
    def __init__(self, url: str | None, options: LedgerOptions) -> None:
        refuse_unknown(options, LedgerOptions)
        token = options.get("token") or os.environ.get("HANDOFF_TOKEN")
        url = url or os.environ.get("HANDOFF_LEDGER") or "http://127.0.0.1:7420"
        self._address = Address(url, token, options.get("tls"))
        self._options = options
        self._signer = Signer(options.get("keys"))
        self._holds_keys = self._signer.holds_keys()
        self._greeted_at = 0.0
        self._has_warned = False
        self._lock = threading.Lock()
        self._channels: Channels | None = None
        self.greeting: Json = {}
        self.ledger_tools: list[Json] | None = None
        self.timeout_ms = options.get("timeout_ms", 30_000)
        self.mask = "true" if options.get("mask_secrets", True) else None
        self.is_closed = False
        # Such a process may end with no warning, so nothing is left in a queue when a call returns.
        self.writes_through = _process.may_be_killed()

    @property
    def channels(self) -> Channels:
        return self._channels or self._make_channels()

    def _make_channels(self) -> Channels:
        with self._lock:
            if not self._channels:
                loop = _process.loop()
                room = self._options.get("max_queued_bytes", 32 * 1024 * 1024)
                writer = Writer(loop, self._append, room, self._options.get("on_unconfirmed"))
                self._channels = Channels(loop, Transport(self._address), writer, Background(loop))
            return self._channels

    def start(self, work: Coroutine[Any, Any, T]) -> Pending[T]:
        return self.channels.loop.start(work)

    def start_afresh(self) -> object:
        """In a forked child. Gives what was its parent's, who will send whatever that holds."""
        inherited, self._channels = self._channels, None
        if inherited:
            inherited.transport.disown()
        self._lock = threading.Lock()
        self.writes_through = True
        return inherited

    async def connect(self) -> None:
        if self.greeting:
            return
        try:
            await retrying(deadline_in(min(_GREETING_MS, self.timeout_ms)), self.greet)
        except BaseException:
            await self.channels.transport.close()
            raise
        _process.opened(self)

    async def greet(self) -> None:
        greeting = await self.channels.transport.send("/ledger")
        if "ledger" not in greeting:
            raise LedgerError("invalid-setting", f"{self._address.origin} does not answer as a gateway does")
        self.greeting, self._greeted_at = greeting, time.monotonic()
        self._signer.follow(greeting)

    def require_open(self) -> None:
        if self.is_closed:
            raise LedgerError("closed", "not logged: the ledger is closed")
        if not self.greeting:
            raise LedgerError(
                "closed", "not logged: await the ledger, or enter it with `async with`, to open it"
            )

    def entry(self, event: Json) -> Entry:
        self.require_open()
        if self._signer.has_signers and not event.get("signature"):
            self._signer.key_for(event["actor"])
        return Entry(event["run"], event["actor"], line_of(event))

    def queue(self, event: Json) -> Pending[None] | None:
        """Gives something to wait for only if the caller must."""
        entry = self.entry(event)
        if self.writes_through:
            return self.start(self._send([entry]))
        writer, background = self.channels.writer, self.channels.background
        if not background.is_busy(entry.run):
            return writer.add([entry])

        # An observer is still logging what came before this, such as the turns before the run's end.
        async def later() -> None:
            await (writer.add([entry], tells=False) or Pending.of(None))

        background.add(entry.run, later)
        return background.after(entry.run) if background.waiting > MOST_WAITING else None

    async def send(self, events: list[Json]) -> None:
        await self._send([self.entry(event) for event in events])

    async def _send(self, entries: list[Entry]) -> None:
        for run in {entry.run for entry in entries}:
            await self.channels.background.after(run)
        await self.channels.writer.send(entries)

    async def catch_up(self, run: str) -> None:
        """What the caller has queued in the run must count for what it asks next."""
        await self.channels.background.after(run)
        await self.channels.writer.settled()
        self.channels.writer.tell([run])

    async def ask(self, route: str, body: Json | None = None, /, **query: Any) -> Json:
        """Repeats the request through an outage, until the time-out."""
        send = self.channels.transport.send
        return await retrying(deadline_in(self.timeout_ms), lambda: send(route, body, **query))

    async def post(self, route: str, event: Json, /, *in_path: str, **query: Any) -> Json:
        """Gives an event to the route for its type, after all that is queued in its run."""
        await self.catch_up(event["run"])
        return await self.post_now(route, event, *in_path, **query)

    async def post_now(self, route: str, event: Json, /, *in_path: str, **query: Any) -> Json:
        line = self.entry(event).line
        signed = await retrying(deadline_in(self.timeout_ms), lambda: self._signed(line, event["actor"]))
        body = {k: v for k, v in json.loads(signed).items() if k not in ("type", "run", *in_path)}
        return await self.ask(route, body, mask=self.mask, **query)

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeats a call that is safe to repeat, through any outage, until the ledger closes."""
        unconfirmed: list[Json] = []

        async def again() -> T:
            nonlocal unconfirmed
            try:
                # A run's earlier losses are told to whoever comes next, and here that is nobody who could act on them.
                if unconfirmed:
                    await self.send(unconfirmed)
                unconfirmed = []
                return await attempt()
            except UnconfirmedError as error:
                unconfirmed = error.events
                raise

        try:
            return await retrying(deadline_in(None), again)
        except BaseException:
            if unconfirmed:
                lost = UnconfirmedError(
                    "unconfirmed", "the wait ended while the gateway was down", unconfirmed
                )
                self.channels.background.fail(lost)
            raise

    def note_masked(self, answer: Json) -> None:
        on_masked = self._options.get("on_masked")
        for it in answer.get("masked", ()):
            if on_masked:
                try:
                    on_masked(Masked(it["run"], it["event"], it["kinds"]))
                except Exception:
                    log.exception("on_masked failed")
            elif not self._has_warned:
                self._has_warned = True
                kinds = ", ".join(sorted(set(it["kinds"])))
                log.warning("secrets were masked before logging (%s); on_masked reports every one", kinds)

    def settled(self) -> Pending[None]:
        return self.start(self._settled()) if self._channels else Pending.of(None)

    async def _settled(self) -> None:
        await self.channels.background.settled()
        await self.channels.writer.settled()

    async def flush(self) -> None:
        await self._settled()
        try:
            self.channels.background.tell()
        finally:
            self.channels.writer.tell()

    def close(self) -> Pending[None]:
        self.is_closed = True
        _process.closed(self)
        # At exit no thread can be started, and a child that never used its parent's ledger has none.
        return self.start(self._close()) if self._channels else Pending.of(None)

    async def _close(self) -> None:
        try:
            await self.flush()
        finally:
            await self.channels.transport.close()

    async def _append(self, batch: list[Entry]) -> None:
        async def attempt() -> Json:
            for entry in batch if self._holds_keys or self._signer.has_signers else ():
                try:
                    entry.line = await self._signed(entry.line, entry.actor)
                except LedgerError as error:
                    raise (error if error.retryable else Refusal(entry, error)) from None
            lines = b"\n".join([entry.line for entry in batch])
            return await self.channels.transport.send("/events", lines, mask=self.mask, split="true")

        self.note_masked(await retrying(deadline_in(self.timeout_ms), attempt))

    async def _signed(self, line: bytes, actor: str) -> bytes:
        """A signed event cannot be changed, so the gateway is first asked what it would log."""
        if self._holds_keys and time.monotonic() > self._greeted_at + _POLICY_SECONDS:
            await self.greet()
        key = self._signer.key_for(actor) if self._signer.has_signers else None
        event = json.loads(line) if key else {}
        if not key or event.get("signature"):
            return line
        event["salt"] = event.get("salt") or base64.urlsafe_b64encode(os.urandom(15)).decode()
        if event["type"] == "turn" and event.get("parts") is None and "text" in event:
            event["parts"] = [{"kind": "text", "text": event.pop("text")}]
        answer = await self.channels.transport.send("/preview", {"events": [event]}, mask=self.mask)
        [shown] = answer["events"]
        if not is_masked_form(event, shown):
            raise LedgerError(
                "invalid-event", "not signed: the gateway would log other content than it was given"
            )
        self.note_masked(answer)
        return line_of({**shown, "signature": self._signer.signature(shown, key)})

"""The thread that does all of the package's I/O, so that batches and heartbeats go on whatever its callers do."""

from __future__ import annotations

import asyncio
import selectors
import socket
import threading
from collections.abc import Coroutine, Generator
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from .errors import LedgerError

T = TypeVar("T")

_THREAD_NAME = "handoff-ledger"


class _EventLoop(asyncio.SelectorEventLoop):
    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        try:
            return await super().getaddrinfo(host, port, **options)
        except RuntimeError:
            # At exit no executor takes work any more, and the last events are still to be sent.
            return socket.getaddrinfo(host, port, **options)


def is_own_thread() -> bool:
    return threading.current_thread().name == _THREAD_NAME


class Pending(Generic[T]):
    """A result that blocking code takes with `wait()`, and a coroutine on any event loop with `await`."""

    def __init__(self, future: Future[T]) -> None:
        self.future = future

    @staticmethod
    def of(value: T) -> Pending[T]:
        future: Future[T] = Future()
        future.set_result(value)
        return Pending(future)

    def wait(self) -> T:
        try:
            if is_own_thread() and not self.future.done():
                raise LedgerError("invalid-input", "a callback of the ledger's must not wait for the ledger")
            return self.future.result()
        finally:
            # After Ctrl-C nobody wants the result.
            self.future.cancel()

    def __await__(self) -> Generator[Any, None, T]:
        if self.future.done():
            return self.future.result()
        return (yield from asyncio.wrap_future(self.future).__await__())


class Loop:
    def __init__(self) -> None:
        # A forked child would share an epoll with its parent, and its clean-up would then deafen the parent.
        selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
        self._loop = _EventLoop(selector())
        self._running: set[Future[Any]] = set()
        threading.Thread(target=self._loop.run_forever, name=_THREAD_NAME, daemon=True).start()

    def start(self, work: Coroutine[Any, Any, T]) -> Pending[T]:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return Pending(future)

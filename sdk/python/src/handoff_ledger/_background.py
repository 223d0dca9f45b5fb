"""Work that nobody waits for, done in order for each run. `flush` and `close` wait for it."""

from __future__ import annotations

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from ._loop import Loop, Pending

# Python runs one thread at a time, so a line of work starts only when its caller should be waiting for a model or a tool.
_HEAD_START_SECONDS = 0.01

Job = Callable[[], Awaitable[object]]


class Background:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._lock = threading.Lock()
        self._lines: dict[str, deque[Job]] = {}
        self._failure: Exception | None = None
        self.waiting = 0

    def is_busy(self, run: str) -> bool:
        return run in self._lines

    def add(self, run: str, job: Job) -> None:
        with self._lock:
            self.waiting += 1
            if run in self._lines:
                return self._lines[run].append(job)
            self._lines[run] = deque([job])
        self._loop.start(self._work(run))

    def after(self, run: str) -> Pending[None]:
        """Ends when the run's work so far is done."""
        if not self.is_busy(run):
            return Pending.of(None)
        reached: Future[None] = Future()

        async def mark() -> None:
            if reached.set_running_or_notify_cancel():
                reached.set_result(None)

        self.add(run, mark)
        return Pending(reached)

    async def settled(self) -> None:
        for end in [self.after(run) for run in list(self._lines)]:
            await end

    def fail(self, error: Exception) -> None:
        self._failure = self._failure or error

    def tell(self) -> None:
        """Raises the first failure that nobody has been told of."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    async def _work(self, run: str) -> None:
        line = self._lines[run]
        await asyncio.sleep(_HEAD_START_SECONDS)
        while True:
            try:
                await line[0]()
            except Exception as error:
                self.fail(error)
            with self._lock:
                line.popleft()
                self.waiting -= 1
                if not line:
                    del self._lines[run]
                    return

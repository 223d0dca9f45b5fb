"""What happens to open ledgers when their process forks or ends."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from contextlib import ExitStack
from typing import Protocol

from ._loop import Loop, Pending, is_own_thread


class Open(Protocol):
    def settled(self) -> Pending[None]: ...
    def start_afresh(self) -> object: ...
    def close(self) -> Pending[None]: ...


_lock = threading.Lock()
_loop: Loop | None = None
_open: set[Open] = set()
# A child keeps what its parent's thread was using, since collecting it would close the parent's connections.
_inherited: list[object] = []


def loop() -> Loop:
    global _loop
    with _lock:
        if _loop is None:
            _loop = Loop()
            if _is_worker():
                from multiprocessing.util import Finalize

                # Its worker ends without calling what `atexit` has.
                Finalize(None, _close_all, exitpriority=100)
        return _loop


def _is_worker() -> bool:
    return "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process() is not None


def may_be_killed() -> bool:
    """Whether this is the worker of a pool, which its parent ends with a signal."""
    return _is_worker() and bool(sys.modules["multiprocessing"].current_process().daemon)


def opened(ledger: Open) -> None:
    _open.add(ledger)


def closed(ledger: Open) -> None:
    _open.discard(ledger)


def _close_all() -> None:
    """Python prints what this raises. Every ledger gets its turn, and each failure is chained to the one before."""
    with ExitStack() as closing:
        for ledger in list(_open):
            closing.callback(ledger.close().wait)


def _before_fork() -> None:
    """What the child logs must come after what its parent had queued, such as the start of its run."""
    for ledger in [] if is_own_thread() else list(_open):
        ledger.settled().wait()


def _after_fork() -> None:
    global _lock, _loop
    _inherited.append(_loop)
    _lock, _loop = threading.Lock(), None
    _inherited.extend(ledger.start_afresh() for ledger in _open)


atexit.register(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)

"""Every error that the package raises on purpose."""

from __future__ import annotations

from typing import Any

_RETRYABLE = frozenset({"unavailable", "timeout", "unconfirmed", "rate-limited"})


class LedgerError(Exception):
    """`code` is stable, and the same as in the TypeScript library. The message is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    @property
    def retryable(self) -> bool:
        """Whether the same call may succeed later."""
        return self.code in _RETRYABLE

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"

    def __reduce__(self) -> tuple[Any, ...]:
        # A pool of processes pickles its workers' errors, and by default only the message would be passed back.
        return Exception.__new__, (type(self), *self.args), self.__dict__


class HandoffRefusedError(LedgerError):
    """The ledger refused a handoff. `code` is the refusal's."""

    def __init__(self, code: str, message: str, run: str, handoff: str) -> None:
        super().__init__(code, message)
        self.run = run
        self.handoff = handoff


class RunFullError(LedgerError):
    """The run is full, or was erased."""

    def __init__(self, code: str, message: str, run: str) -> None:
        super().__init__(code, message)
        self.run = run


class UnloggedError(LedgerError):
    """Events that were not acknowledged. If the gateway refused one, it is the first, and `code` says why."""

    def __init__(self, code: str, message: str, events: list[dict[str, Any]]) -> None:
        super().__init__(code, message)
        self.events = events


class UnconfirmedError(UnloggedError):
    """These events may or may not be in the log. `ledger.append(error.events)` is safe: an id counts once."""

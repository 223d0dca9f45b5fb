"""What the blocking classes and their async twins share. Each wraps one core, and waits for it in its own way."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from typing_extensions import Self, Unpack

from . import _inputs as inputs
from ._actor import Actor
from ._exchange import Exchange
from ._holding import Holding
from ._whole import Whole
from .errors import LedgerError
from .models import Envelope


class _Core(Protocol):
    exchange: Exchange


P = ParamSpec("P")
T = TypeVar("T")
Id = TypeVar("Id")
Core = TypeVar("Core", bound=_Core)
Core_co = TypeVar("Core_co", bound=_Core, covariant=True)
Held_co = TypeVar("Held_co", bound=Holding, covariant=True)


class Wrapper(Generic[Core_co]):
    def __init__(self, core: Core_co) -> None:
        self._core = core


def blocking(
    method: Callable[Concatenate[Core, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Wrapper[Core], P], T]:
    @functools.wraps(method)
    def call(self: Wrapper[Core], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._core.exchange.start(method(self._core, *args, **kwargs)).wait()

    return call


def awaited(
    method: Callable[Concatenate[Core, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Wrapper[Core], P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: Wrapper[Core], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._core.exchange.start(method(self._core, *args, **kwargs))

    return call


class BaseLedger(Wrapper[Whole]):
    @property
    def id(self) -> str:
        return str(self._core.exchange.greeting["ledger"])


class BaseHold(Wrapper[Held_co]):
    @property
    def envelope(self) -> Envelope:
        return self._core.envelope

    @property
    def lost(self) -> LedgerError | None:
        """A `work-lost` error, once the work has expired or was cancelled, or its run has ended."""
        return self._core.lost

    def release(self) -> None:
        """Stops the signs of life. Work with a heartbeat then expires, unless it was returned or passed on."""
        self._core.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class BaseAgent(Wrapper[Actor], ABC, Generic[Id]):
    """Each call here gives the event's id as soon as the event is queued, and waits only while the queue is full."""

    @property
    def run(self) -> str:
        return self._core.run

    @property
    def name(self) -> str:
        return self._core.name

    @abstractmethod
    def _record(self, event_type: str, fields: Mapping[str, Any]) -> Id: ...

    def turn(self, /, **fields: Unpack[inputs.TurnFields]) -> Id:
        return self._record("turn", fields)

    def summary(self, /, **fields: Unpack[inputs.SummaryFields]) -> Id:
        return self._record("summary", fields)

    def finding(self, /, **fields: Unpack[inputs.FindingFields]) -> Id:
        return self._record("finding", fields)

    def decision(self, /, **fields: Unpack[inputs.DecisionFields]) -> Id:
        return self._record("decision", fields)

    def artifact(self, /, **fields: Unpack[inputs.ArtifactFields]) -> Id:
        return self._record("artifact", fields)

    def receipt(self, /, **fields: Unpack[inputs.ReceiptFields]) -> Id:
        return self._record("receipt", fields)

    def question(self, /, **fields: Unpack[inputs.QuestionFields]) -> Id:
        return self._record("question", fields)

    def answer(self, /, **fields: Unpack[inputs.AnswerFields]) -> Id:
        return self._record("answer", fields)

    def constraint(self, /, **fields: Unpack[inputs.ConstraintFields]) -> Id:
        return self._record("constraint", fields)

    def grant(self, /, **fields: Unpack[inputs.GrantFields]) -> Id:
        return self._record("grant", fields)

    def revocation(self, /, **fields: Unpack[inputs.RevocationFields]) -> Id:
        return self._record("revocation", fields)

    def action(self, /, **fields: Unpack[inputs.ActionFields]) -> Id:
        return self._record("action", fields)

    def redaction(self, /, **fields: Unpack[inputs.RedactionFields]) -> Id:
        return self._record("redaction", fields)

    def retraction(self, /, **fields: Unpack[inputs.RetractionFields]) -> Id:
        return self._record("retraction", fields)

    def draft(self, /, **fields: Unpack[inputs.DraftFields]) -> Id:
        return self._record("draft", fields)

    def review(self, /, **fields: Unpack[inputs.ReviewFields]) -> Id:
        return self._record("review", fields)

    def finish(self, /, **fields: Unpack[inputs.RunFinishedFields]) -> Id:
        return self._record("run.finished", fields)

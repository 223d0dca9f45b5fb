"""Handoff Ledger for Python, through a gateway."""

from ._approvals import Ask
from ._async import AsyncAgent, AsyncHold, AsyncLedger, AsyncOffer, AsyncRun, open_async_ledger
from ._blocking import Agent, Hold, Ledger, Offer, Run, open_ledger
from ._digest import envelope_digest
from ._handoffs import Delegated
from ._options import Masked
from .errors import HandoffRefusedError, LedgerError, RunFullError, UnconfirmedError, UnloggedError
from .models import Envelope

__all__ = [
    "Agent",
    "Ask",
    "AsyncAgent",
    "AsyncHold",
    "AsyncLedger",
    "AsyncOffer",
    "AsyncRun",
    "Delegated",
    "Envelope",
    "HandoffRefusedError",
    "Hold",
    "Ledger",
    "LedgerError",
    "Masked",
    "Offer",
    "Run",
    "RunFullError",
    "UnconfirmedError",
    "UnloggedError",
    "envelope_digest",
    "open_async_ledger",
    "open_ledger",
]

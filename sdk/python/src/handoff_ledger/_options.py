"""The settings of a ledger."""

from __future__ import annotations

import os
import ssl
from collections.abc import Callable
from typing import NamedTuple

from typing_extensions import TypedDict

from .errors import UnconfirmedError


class Masked(NamedTuple):
    """An event in which secrets were masked. `kinds` has an entry for each."""

    run: str
    event: str
    kinds: list[str]


class LedgerOptions(TypedDict, total=False):
    token: str | None
    """Default `HANDOFF_TOKEN`."""
    timeout_ms: float
    """How long a send is retried, and an outcome awaited. Default 30 seconds."""
    keys: str | os.PathLike[str] | None
    """The folder of private keys. Default `HANDOFF_KEYS`, then `keys` in `HANDOFF_HOME` or `.handoff`."""
    tls: ssl.SSLContext | None
    """For a private authority, or a client certificate."""
    max_queued_bytes: int
    """Calls wait while more than this is unacknowledged. Default 32 MiB."""
    on_unconfirmed: Callable[[UnconfirmedError], object] | None
    """Told at once of events that may not have been logged. They are then not reported a second time."""
    mask_secrets: bool
    """Whether the gateway masks secrets of well-known formats before they are logged. Default true."""
    on_masked: Callable[[Masked], object] | None
    """Told of each event that was masked. Without it, the first is logged as a warning."""

"""Requests to a gateway, and their repetition through an outage."""

from __future__ import annotations

import asyncio
import json
import os
import random
import re
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import aiohttp
from yarl import URL

from ._json import Json, encode
from .errors import HandoffRefusedError, LedgerError, RunFullError

T = TypeVar("T")

# Beyond the time that the gateway is asked to wait. It gives up on its own stores sooner.
_ANSWER_SECONDS = 12
# Shorter than the minute after which proxies tend to cut a silent request.
_POLL_MS = 25_000
_PIECE_BYTES = 2**20


def _escaped(name: object) -> str:
    return quote(str(name), safe="", errors="replace")


def path(template: str, *names: str) -> str:
    return template.format(*map(_escaped, names))


def deadline_in(ms: float | None) -> float:
    return float("inf") if ms is None else time.monotonic() + ms / 1000


def wait_ms(deadline: float) -> int:
    return round(max(0, min(_POLL_MS, (deadline - time.monotonic()) * 1000)))


async def back_off(failures: int) -> None:
    await asyncio.sleep(min(1, 0.025 * 2 ** min(failures, 6)) * random.uniform(0.5, 1))


async def retrying(deadline: float, attempt: Callable[[], Awaitable[T]]) -> T:
    failures = 0
    while True:
        try:
            return await attempt()
        except LedgerError as error:
            if not error.retryable or time.monotonic() >= deadline:
                raise
        await back_off(failures)
        failures += 1


class Address:
    def __init__(self, url: str, token: str | None, tls: ssl.SSLContext | None) -> None:
        if not re.fullmatch(r"https?://[^/@?#\s]+(/[^?#\s]*)?", url):
            message = (
                'the ledger must be a gateway\'s address, such as "http://127.0.0.1:7420", with no password'
            )
            raise LedgerError("invalid-setting", f"{message}; start one with `handoff serve`")
        token = (token or "").strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise LedgerError("invalid-setting", '"token" must be printable ASCII, without spaces')
        parts = urlsplit(url)
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.base = f"{self.origin}{parts.path.rstrip('/')}/v1"
        self.headers = {"authorization": f"Bearer {token}"} if token else {}
        self.tls = tls


def _failure(origin: str, status: int, answer: object) -> LedgerError:
    if isinstance(answer, dict) and isinstance(answer.get("code"), str) and "message" in answer:
        if "handoff" in answer:
            return HandoffRefusedError(answer["code"], answer["message"], answer["run"], answer["handoff"])
        if "run" in answer:
            return RunFullError(answer["code"], answer["message"], answer["run"])
        return LedgerError(answer["code"], answer["message"])
    code = "unavailable" if status >= 500 or status == 429 else "invalid-setting"
    return LedgerError(code, f"{origin} answered with status {status}, and not as a gateway does")


class _Connector(aiohttp.TCPConnector):
    def __del__(self, _warnings: Any = None) -> None:
        """Only a forked child lets go of one that is open, and those connections are its parent's."""


async def _in_pieces(data: bytes) -> AsyncIterator[bytes]:
    """A large body must not keep the heartbeats from their turn."""
    for start in range(0, len(data), _PIECE_BYTES):
        yield data[start : start + _PIECE_BYTES]


class Transport:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._session: aiohttp.ClientSession | None = None
        self._is_closed = False

    async def send(
        self, route: str, body: Json | bytes | None = None, /, busy_ms: int = 0, **query: Any
    ) -> Json:
        """One attempt. A body makes it a POST, and bytes are JSON Lines. An answer with no content is empty."""
        address = self._address
        pairs = "&".join(f"{name}={_escaped(value)}" for name, value in query.items() if value is not None)
        kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        data = encode(body) if isinstance(body, dict) else body
        seconds = _ANSWER_SECONDS + query.get("waitMs", busy_ms) / 1000
        try:
            async with self._open().request(
                "GET" if body is None else "POST",
                # As it is, or a run named ".." would be resolved out of the path.
                URL(address.base + route + (pairs and f"?{pairs}"), encoded=True),
                data=_in_pieces(data) if data and len(data) > _PIECE_BYTES else data,
                headers={"content-type": kind, "content-length": str(len(data))} if data else None,
                timeout=aiohttp.ClientTimeout(total=seconds + len(data or b"") / 2**20),
                allow_redirects=False,
            ) as response:
                status, content = response.status, await response.read()
        except (aiohttp.ClientError, OSError, asyncio.TimeoutError) as error:
            self._open()
            # A certificate that does not check is not an outage.
            is_setting = isinstance(error, (aiohttp.ClientSSLError, aiohttp.InvalidURL))
            cause = str(error) or "it did not answer in time"
            if isinstance(error, aiohttp.ClientConnectorError) and isinstance(
                error.os_error, ConnectionError
            ):
                cause = os.strerror(error.os_error.errno or 0)
            message = f"cannot reach the gateway at {address.origin}: {cause}"
            raise LedgerError("invalid-setting" if is_setting else "unavailable", message) from error
        try:
            answer = {} if status == 204 else json.loads(content)
        except ValueError:
            answer = None
        if status in (200, 204) and isinstance(answer, dict):
            return answer
        raise _failure(address.origin, status, answer)

    async def close(self) -> None:
        """Requests that are open fail as `closed`."""
        self._is_closed = True
        if self._session:
            await self._session.close()

    def disown(self) -> None:
        """In a forked child, whose clean-up must leave the parent's connections alone."""
        if self._session:
            self._session.detach()

    def _open(self) -> aiohttp.ClientSession:
        if self._is_closed:
            raise LedgerError("closed", "the ledger is closed")
        # Each long poll holds a connection, so there is no limit on them.
        self._session = self._session or aiohttp.ClientSession(
            connector=_Connector(limit=0, ssl=self._address.tls or True),
            headers=self._address.headers,
        )
        return self._session

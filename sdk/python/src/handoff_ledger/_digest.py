"""The hashes of events and envelopes, as docs/format.md defines them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container
from typing import Any

import rfc8785

from ._json import SAFE_INTEGER, Json
from .models import Envelope

_LISTS = (
    "constraints",
    "grants",
    "questions",
    "artifacts",
    "findings",
    "decisions",
    "receipts",
    "conversation",
)
# What JavaScript counts as white space, which differs from Python's.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_UNHASHED = {"seq", "loggedAt", "supersededBy", "status", "signature"}
_STRUCTURE = {
    *("type", "run", "id", "actor", "time", "traceparent", "audience", "role", "model", "provenance"),
    *("uncertainty", "requiresReview", "basedOn", "supersedes", "question", "to", "handoff", "action"),
    *("resource", "under", "callId", "blocked", "outcome", "uri", "digest"),
}
_PART_STRUCTURE = {"kind", "callId"}


def _parted(fields: Json, names: Container[str]) -> tuple[Json, Json]:
    """Those with one of the names, and the others."""
    return {k: v for k, v in fields.items() if k in names}, {
        k: v for k, v in fields.items() if k not in names
    }


def _as_doubles(value: Any) -> Any:
    """JavaScript writes a large double with no point, so Python reads it as an integer."""
    if isinstance(value, dict):
        return {key: _as_doubles(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_as_doubles(entry) for entry in value]
    return float(value) if isinstance(value, int) and abs(value) > SAFE_INTEGER else value


def _hex(value: Any) -> str:
    return hashlib.sha256(rfc8785.dumps(_as_doubles(value))).hexdigest()


def _digest(value: Any) -> str:
    return f"sha256:{_hex(value)}"


def event_hash(item: Json) -> str:
    _, event = _parted(item, _UNHASHED)
    if "redacted" in event:
        return _digest(event)
    outline, text = _parted(event, _STRUCTURE)
    salt = text.pop("salt", "")
    if event["type"] == "turn":
        parts = [_parted(part, _PART_STRUCTURE) for part in event["parts"]]
        outline["parts"] = [structure for structure, _ in parts]
        text["parts"] = [words for _, words in parts]
    filled = (name for name, value in text.items() if value not in ("", []))
    outline["redacted"] = {
        "fields": sorted(filled, key=lambda name: name.encode("utf-16-be")),
        "hash": "sha256:" + hashlib.sha256(f"{salt}:{_hex(text)}".encode()).hexdigest(),
    }
    if event["type"] == "action" and "arguments" in event:
        outline["redacted"]["arguments"] = _digest(event["arguments"])
    return _digest(outline)


def envelope_digest(envelope: Envelope) -> str:
    """The digest of its content, whatever its own `digest` says."""
    _, content = _parted(envelope.json, {"digest", "drift"})
    return _digest(content | {name: [event_hash(item) for item in content[name]] for name in _LISTS})


def draft_digest(text: str) -> str:
    return "sha256:" + hashlib.sha256(re.sub(r"\r\n?", "\n", text).strip(_SPACE).encode()).hexdigest()

"""A caller's fields as an event that is ready to send."""

from __future__ import annotations

import datetime
import os
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ._inputs import FIELDS_BY_TYPE
from ._json import Json, encode
from .errors import LedgerError

MAX_EVENT_BYTES = 900 * 1024
MAX_RUN_BYTES = 64 * 1024 * 1024


def new_id() -> str:
    """Short, because models read and repeat it, and it need only be unique in its run."""
    return os.urandom(7).hex()


@cache
def _checker(event_type: str) -> TypeAdapter[Json]:
    return TypeAdapter(FIELDS_BY_TYPE[event_type])


def checked(event_type: str, fields: Mapping[str, Any]) -> Json:
    """The fields under the gateway's names. It checks names and types, and the gateway the rest."""
    for name in ("time", "expires_at"):
        if isinstance(fields.get(name), datetime.datetime):
            fields = {**fields, name: fields[name].astimezone(datetime.timezone.utc).isoformat()}
    checker = _checker(event_type)
    try:
        named: Json = checker.dump_python(checker.validate_python(fields), by_alias=True)
    except ValidationError as error:
        # The error itself quotes the values, which may be secret.
        problems = (f'field "{".".join(map(str, it["loc"]))}": {it["msg"].lower()}' for it in error.errors())
        raise LedgerError(
            "invalid-event", f"not logged: in the {event_type}, {'; '.join(problems)}"
        ) from None
    return named


def line_of(event: Json) -> bytes:
    try:
        line = encode(event)
    except (TypeError, ValueError, RecursionError) as error:
        raise LedgerError("invalid-event", f"not logged: in the {event.get('type')}, {error}") from None
    # The gateway splits a turn.
    most = MAX_RUN_BYTES - 1 if event.get("type") == "turn" else MAX_EVENT_BYTES
    if len(line) > most:
        message = f"not logged: the {event.get('type')} is over the limit of {round(most / 1024)} KiB"
        raise LedgerError("too-large", message)
    return line

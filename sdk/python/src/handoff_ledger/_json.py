"""Python's values as the gateway's JSON."""

from __future__ import annotations

import base64
import dataclasses
import datetime
import json
import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]

SAFE_INTEGER = 2**53 - 1
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


@cache
def camel(name: str) -> str:
    return re.sub(r"_([a-z]?)", lambda found: found[1].upper(), name)


FIELDS_CONFIG = ConfigDict(alias_generator=camel, validate_by_name=True, extra="forbid", strict=True)


def _exactly(value: object) -> object:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


def _somehow(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    try:
        return _exactly(value)
    except TypeError:
        return str(value)


_strict = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=_exactly, allow_nan=False
).encode


def _integer(digits: str) -> int | str:
    number = int(digits)
    return number if abs(number) <= SAFE_INTEGER else digits


def _bytes(text: str) -> bytes:
    # Half a surrogate pair, in which a cut reply may end, becomes its JSON escape.
    return text.encode("utf-8", "backslashreplace")


def encode(value: object) -> bytes:
    """The gateway would round an integer beyond 2**53, so that is sent as text."""
    data = _bytes(_strict(value))
    if b"0" * 16 in data.translate(_DIGITS_AS_ZEROS):
        return _bytes(_strict(json.loads(data, parse_int=_integer)))
    return data


def plain(value: object) -> Any:
    """A copy of a framework's value in which anything that JSON lacks is text."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(entry) for entry in value]
    return plain(_somehow(value))


def given(**fields: Any) -> Json:
    """Those that are not None, in camel case."""
    return {camel(name): value for name, value in fields.items() if value is not None}

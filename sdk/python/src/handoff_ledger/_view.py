"""Typed attributes over the gateway's JSON, which is kept exactly as it came so that its digest holds."""

from __future__ import annotations

from typing import Any, Generic, NoReturn, TypeVar

T = TypeVar("T")


class View:
    """`json` is the object as the gateway gave it, with any fields of a later release."""

    def __init__(self, json: dict[str, Any]) -> None:
        self.json = json

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.json == other.json

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.json!r})"


class Field(Generic[T]):
    def __init__(self, key: str, view: type[View] | None = None) -> None:
        self._key = key
        self._view = view

    def __get__(self, owner: View | None, _type: object = None) -> T:
        value: Any = self if owner is None else owner.json.get(self._key)
        if self._view and isinstance(value, dict):
            value = self._view(value)
        elif self._view and isinstance(value, list):
            value = [self._view(entry) for entry in value]
        found: T = value
        return found

    def __set__(self, owner: View, value: NoReturn) -> None:
        raise AttributeError("what the gateway answered is read-only")

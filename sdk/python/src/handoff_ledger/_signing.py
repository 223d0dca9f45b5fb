"""Signs the events of those for whom the policy lists keys."""

from __future__ import annotations

import base64
import hashlib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._digest import event_hash
from ._json import Json
from .errors import LedgerError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_PRIVATE_KEY = re.compile(r"PRIVATE\+KEY\+([^\s+]+)\+(\w{8})\+([A-Za-z0-9+/]{44})")
_MASK = re.compile(r"\[masked:[\w:.-]{1,80}\]")
_ED25519 = b"\x01"


def _read_key(file: Path) -> tuple[str, Ed25519PrivateKey]:
    """Gives the public half as a policy lists it, and the private one."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    found = _PRIVATE_KEY.fullmatch(file.read_text("utf-8-sig", "replace").strip())
    if found:
        name, stated, seed = found.groups()
        key = Ed25519PrivateKey.from_private_bytes(base64.b64decode(seed)[1:])
        public = _ED25519 + key.public_key().public_bytes_raw()
        if hashlib.sha256(f"{name}\n".encode() + public).hexdigest()[:8] == stated:
            return f"{name}+{stated}+{base64.b64encode(public).decode()}", key
    raise LedgerError("invalid-setting", f'{file}:1: not a private key from "handoff keys new"')


def _is_text_masked(text: str, shown: str) -> bool:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    first, *others = _MASK.split(shown)
    if not others:
        return text == shown
    place = len(first)
    for piece in others[:-1]:
        place = text.find(piece, place)
        if place < 0:
            return False
        place += len(piece)
    return text.startswith(first) and text[place:].endswith(others[-1])


def is_masked_form(value: Any, shown: Any) -> bool:
    """Whether `shown` is `value` but for masks. Otherwise a gateway could have anything signed."""
    if isinstance(value, str) and isinstance(shown, str):
        return _is_text_masked(value, shown)
    if isinstance(value, dict) and isinstance(shown, dict):
        return shown.keys() <= value.keys() and all(is_masked_form(v, shown.get(k)) for k, v in value.items())
    if isinstance(value, list) and isinstance(shown, list):
        return len(value) == len(shown) and all(map(is_masked_form, value, shown))
    return bool(value == shown) and isinstance(value, bool) == isinstance(shown, bool)


class Signer:
    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        home = Path(os.environ.get("HANDOFF_HOME") or ".handoff")
        self._folder = Path(folder or os.environ.get("HANDOFF_KEYS") or home / "keys").absolute()
        self._held: dict[str, Ed25519PrivateKey] = {}
        self._ledger = ""
        self._listed: dict[str, list[str]] = {}

    @property
    def has_signers(self) -> bool:
        return bool(self._listed)

    def holds_keys(self) -> bool:
        return bool(self._files())

    def follow(self, greeting: Json) -> None:
        persons = [it for it in greeting["principals"] + greeting["people"] if isinstance(it, dict)]
        self._ledger = greeting["ledger"]
        self._listed = {person["id"]: person["keys"] for person in persons if person.get("keys")}

    def key_for(self, actor: str) -> tuple[str, Ed25519PrivateKey] | None:
        """The newest that the policy lists for the actor and the folder holds, with its id. None if it lists none."""
        listed = [
            key for name, keys in self._listed.items() if f"{actor}#".startswith(f"{name}#") for key in keys
        ]
        if not listed:
            return None
        if listed[-1] not in self._held:
            try:
                self._held = dict(map(_read_key, self._files()))
            except OSError as error:
                raise LedgerError("invalid-setting", f'"keys" cannot be read: {error}') from error
        for verifier in reversed(listed):
            if verifier in self._held:
                return verifier.split("+")[1], self._held[verifier]
        lack = f'{self._folder} has no key that the policy lists for "{actor}"'
        raise LedgerError("invalid-event", f"not logged: the event must be signed, and {lack}")

    def signature(self, event: Json, key: tuple[str, Ed25519PrivateKey]) -> str:
        signed = key[1].sign(f"handoff-ledger event\n{self._ledger}\n{event_hash(event)}".encode())
        return f"{key[0]}:{base64.b64encode(signed).decode()}"

    def _files(self) -> list[Path]:
        # An auditor under another user may keep its own key here.
        return [file for file in self._folder.glob("[!.]*.key") if file.stem != "checkpoints"]

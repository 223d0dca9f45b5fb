"""Asking a person before an action, and a person's answer."""

from __future__ import annotations

import hashlib
from collections.abc import Awaitable, Callable

from typing_extensions import TypedDict

from ._exchange import Exchange
from ._handoffs import Notices
from ._json import Json
from ._transport import path
from .errors import LedgerError
from .models import Authorisation

_FOR_WANT_OF_A_GRANT = {
    *("no-authority", "text-as-authority", "borrowed-grant"),
    *("revoked-grant", "expired-grant", "spent-grant", "exceeded-grant"),
}


class Ask(TypedDict, total=False):
    id: str
    to: str
    why: str
    timeout_ms: float
    """By default it waits for as long as it takes."""


def is_approvable(*names: str) -> bool:
    """A grant can name exactly these, and nothing else."""
    return not any("*" in name or ".." in name.split("/") for name in names)


async def authorise_asking(
    exchange: Exchange,
    gate: Callable[[bool], Awaitable[Authorisation]],
    new_request: Callable[[], Json],
    ask: Ask,
) -> Authorisation:
    """`gate` is told whether an approval has come, which is another grant than any that the caller named."""
    verdict = await gate(False)
    is_due = not verdict.allowed and (bool(verdict.unless_approved) or verdict.code in _FOR_WANT_OF_A_GRANT)
    while is_due:
        answer = await _answer_to(exchange, new_request(), ask.get("timeout_ms"))
        if isinstance(answer, dict):
            return Authorisation({"allowed": False, "id": verdict.id, **answer})
        verdict = await gate(True)
        # Two calls alike share one request, and the one that did not get its use asks again.
        is_due = verdict.code == "spent-grant" and "id" not in ask
    return verdict


async def _answer_to(exchange: Exchange, request: Json, timeout_ms: float | None) -> Json | None:
    """The code and the reason of a refusal, or None if the gate is to be asked again."""
    run, request_id = request["run"], request["id"]
    notices = Notices(exchange, run, request["actor"], 0, timeout_ms)
    await exchange.patiently(lambda: exchange.post(path("/runs/{}/approvals", run), request))
    answer = await notices.first(lambda notice: request_id in (notice.approvals or ()))
    if not answer:
        return {"code": "unanswered", "reason": f'nobody has answered the request "{request_id}" yet'}
    if answer.type != "approval.denied":
        return None
    return {
        "code": "denied",
        "reason": f'"{answer.actor}" denied it' + (f': "{answer.why}"' if answer.why else ""),
    }


async def answer_approval(exchange: Exchange, run: str, by: str, request_id: str, denial: str | None) -> str:
    """The answer is made here and not by the gateway, since a principal may have to sign it."""
    await exchange.catch_up(run)
    waiting = (await exchange.ask("/approvals", run=run, actor=by))["approvals"]
    request = next((it for it in waiting if request_id in it["ids"]), None)
    if not request:
        raise LedgerError("not-found", f'no request "{request_id}" waits for "{by}" in run "{run}"')
    # Every answer to a request has one id, so that of two people who answer at once only the first counts.
    answer_id = "answer-" + hashlib.sha256(request["id"].encode()).hexdigest()[:24]
    fields: Json = {"type": "approval.denied", "approval": request["id"], "why": denial}
    if denial is None:
        fields = {"type": "grant", "holder": request["actor"], "arguments": request.get("arguments", {})}
        fields |= {"action": request["action"], "resource": request["resource"], "maxUses": 1}
    await exchange.send([{"run": run, "id": answer_id, "actor": by, **fields}])
    return answer_id

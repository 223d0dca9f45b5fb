"""What an actor can ask of the ledger. `Agent` and `AsyncAgent` differ only in how they wait for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from typing_extensions import Unpack

from . import _inputs as inputs
from ._approvals import Ask, answer_approval, authorise_asking, is_approvable
from ._digest import draft_digest, envelope_digest
from ._events import checked, new_id
from ._exchange import Exchange, refuse_unknown
from ._handoffs import Delegated, Notices, envelope_in, request, route_of, status_at
from ._json import Json, given
from ._signing import is_masked_form
from ._transport import deadline_in, path, wait_ms
from .errors import LedgerError
from .models import Advice, Authorisation, Envelope, Item, Redaction, Reply


def _id_of(handoff: Envelope | str) -> str:
    return handoff if isinstance(handoff, str) else handoff.handoff


def _genuine_digest(envelope: Envelope) -> str:
    """The gateway holds this against the seal. What it concealed from a sender is not whole."""
    try:
        if envelope.concealed or envelope_digest(envelope) == envelope.digest:
            return envelope.digest
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    which = f'the envelope of "{envelope.handoff}" in run "{envelope.run}"'
    raise LedgerError("envelope-mismatch", f"{which} is not the one that was sealed, so it was not accepted")


class Actor:
    def __init__(
        self, exchange: Exchange, run: str, name: str, model: str | None, under: Envelope | None = None
    ) -> None:
        self.exchange = exchange
        self.run = run
        self.name = name
        self.model = model
        # The handoff under which it asks the gate and makes requests, so that those are fenced once that is lost.
        self._under = under

    def event(self, event_type: str, fields: Json) -> Json:
        event_id = new_id() if fields.get("id") is None else fields["id"]
        return {"type": event_type, "run": self.run, "actor": self.name, **fields, "id": event_id}

    def recorded(self, event_type: str, fields: Mapping[str, Any]) -> Json:
        event = self.event(event_type, checked(event_type, fields))
        if self.model and event.get("role") == "assistant":
            event["model"] = event.get("model") or self.model
        return event

    def request(self, fields: Mapping[str, Any]) -> Json:
        event = self.recorded("handoff.requested", fields)
        own = given(
            handoff=self._under and self._under.handoff,
            from_model=self.model if (event.get("from") or self.name) == self.name else None,
            to_model=self.model if event["to"] == self.name else None,
        )
        return event | {name: value for name, value in own.items() if event.get(name) is None}

    async def handoff(self, /, **fields: Unpack[inputs.HandoffRequestedFields]) -> Envelope:
        """Gives the receiver's envelope, or raises a `HandoffRefusedError`."""
        return await request(self.exchange, self.request(fields))

    async def delegate(self, /, **fields: Unpack[inputs.DelegateFields]) -> Delegated:
        """Hands off a subtask, and returns when it has ended, through any outage. A refusal raises.

        With an `id`, the same call after a restart finds the same delegate. To stop waiting does not cancel it.
        """
        exchange = self.exchange
        event = self.request({**fields, "id": self._in_attempt(fields.get("id")), "shape": "delegate"})
        if exchange.greeting["format"] < 2:
            await exchange.patiently(exchange.greet)
        if exchange.greeting["format"] < 2:
            raise LedgerError("needs-upgrade", 'not logged: a delegate needs format 2; run "handoff upgrade"')
        objective = (await exchange.patiently(lambda: request(exchange, event))).objective
        if objective and not is_masked_form(event.get("objective") or objective, objective):
            message = f'the id "{event["id"]}" is already that of a delegate with another objective'
            raise LedgerError("conflicting-event", message)
        end = (await status_at(exchange, self.run, event["id"], "ended", None)).get("end")
        if not end:
            raise LedgerError(
                "needs-upgrade", f'"{event["id"]}" was requested under format 1, so it has no end'
            )
        if end["outcome"] not in ("success", "failure"):
            return Delegated(end["outcome"], end["by"], end["attempts"], why=end.get("why"))
        status = await status_at(exchange, self.run, end["event"], "decided", None)
        envelope, acceptance = envelope_in(status), new_id()
        if status["state"] == "offered":
            await exchange.patiently(lambda: self.accept(envelope, id=acceptance))
        elif not envelope.concealed:
            # This route gives the log's word, and not the store's.
            route = path("/runs/{}/envelope", self.run)
            envelope = Envelope(await exchange.patiently(lambda: exchange.ask(route, handoff=end["event"])))
        return Delegated(end["outcome"], end["by"], end["attempts"], envelope.result, envelope)

    async def accept(self, envelope: Envelope, /, **fields: Unpack[inputs.HandoffAcceptedFields]) -> bool:
        """True if the log shows that this call won the handoff. On False, leave the work alone.

        It raises `envelope-mismatch`, and logs nothing, if the envelope's content is not what was sealed.
        """
        own = {"handoff": envelope.handoff, "digest": _genuine_digest(envelope)}
        return await self._settle("accept", self.recorded("handoff.accepted", fields) | own)

    async def decline(self, envelope: Envelope | str, why: str) -> bool:
        """As the receiver, or as the requester to withdraw it. False if it was already settled."""
        return await self._settle(
            "decline", self.event("handoff.declined", {"handoff": _id_of(envelope), "why": why})
        )

    async def cancel(self, handoff: Envelope | str, why: str) -> bool:
        """Ends a handoff and the delegates below it. False if it was over."""
        event = self.event("handoff.cancelled", {"handoff": _id_of(handoff), "why": why})
        return bool((await self._post("cancel", event))["cancelled"])

    async def advise(self, /, **fields: Unpack[inputs.HandoffRequestedFields]) -> list[Advice]:
        """The advice that this handoff would get now. Nothing is logged."""
        answer = await self.exchange.post(path("/runs/{}/advice", self.run), self.request(fields))
        return [Advice(it) for it in answer["advice"]]

    async def ask(self, envelope: Envelope, text: str, *, timeout_ms: float | None = None) -> Reply:
        """Puts a question to an envelope's sender, and waits for the answer."""
        exchange = self.exchange
        question = self.event("question", {"text": text, "to": envelope.from_, "handoff": envelope.handoff})
        await exchange.send([question])
        notices = Notices(
            exchange, self.run, self.name, 0, exchange.timeout_ms if timeout_ms is None else timeout_ms
        )
        answer = await notices.first(lambda it: it.type == "answer" and it.question == question["id"])
        said = given(text=answer.text, by=answer.actor) if answer else {}
        return Reply({"question": question["id"], "timedOut": answer is None, **said})

    async def fetch_item(self, envelope: Envelope | str, item: str) -> Item:
        """An item that this receiver's envelope withheld, if it may read it. The fetch is logged."""
        return Item(
            await self._post("fetch", self.event("item.fetched", {"handoff": _id_of(envelope), "item": item}))
        )

    async def authorise(
        self, /, *, ask: bool | Ask = False, **fields: Unpack[inputs.AuthoriseFields]
    ) -> Authorisation:
        """Asks before a tool runs, and logs the action or the blocked attempt. Run it only if `allowed` is true.

        With `ask`, a person is asked where an approval would change a no.
        """
        action = checked("action", {"handoff": self._under and self._under.handoff, **fields})

        async def gate(is_approved: bool) -> Authorisation:
            event = self.event("action", action | {"id": None} | ({"under": None} if is_approved else {}))
            return Authorisation(await self.exchange.post(path("/runs/{}/authorise", self.run), event))

        if ask is False or not is_approvable(action["action"], action["resource"]):
            return await gate(False)
        terms: Ask = {} if ask is True else ask
        refuse_unknown(terms, Ask)
        asked = {name: action.get(name) for name in ("action", "resource", "arguments", "audience")}
        asked |= given(id=self._in_attempt(terms.get("id")), to=terms.get("to"), why=terms.get("why"))
        return await authorise_asking(
            self.exchange, gate, lambda: self.event("approval.requested", asked), terms
        )

    async def approve(self, request: str) -> str:
        """As a principal: answers a request with a one-use grant for exactly its arguments, and gives its id."""
        return await answer_approval(self.exchange, self.run, self.name, request, None)

    async def deny(self, request: str, why: str) -> str:
        """As a principal: answers a request with a denial, and gives its id."""
        return await answer_approval(self.exchange, self.run, self.name, request, why or "")

    async def derive(self) -> list[str]:
        """Logs the records of its tool calls that have a result and none yet, and gives their ids."""
        await self.exchange.catch_up(self.run)
        due = (await self.exchange.ask(path("/runs/{}/due-records", self.run), {"actor": self.name}))[
            "events"
        ]
        await self.exchange.send(due)
        return [event["id"] for event in due]

    async def redact(self, /, **fields: Unpack[inputs.RedactionFields]) -> Redaction:
        """As a principal: logs a redaction, and returns once no stored envelope holds the item's text."""
        route, wait = path("/runs/{}/redactions", self.run), wait_ms(deadline_in(self.exchange.timeout_ms))
        return Redaction(await self.exchange.post(route, self.recorded("redaction", fields), waitMs=wait))

    async def publication(
        self, /, *, text: str | None = None, **fields: Unpack[inputs.PublicationFields]
    ) -> str:
        """Raises `unchecked-publication` if the policy asks for a check that the draft has not passed.

        Call it before the text goes out. `text` is what will go out, and only its digest is logged.
        """
        event = self.recorded("publication", fields) | (
            {} if text is None else {"digest": draft_digest(text)}
        )
        return str((await self.exchange.post(path("/runs/{}/publications", self.run), event))["id"])

    async def waive(self, flag: str, why: str) -> str:
        """As a person: lets a flag of a logged check stand, until its sentence or its finding changes."""
        event = self.event("flag.waived", {"flag": flag, "why": why})
        return str((await self.exchange.post(path("/runs/{}/waivers", self.run), event))["id"])

    async def _post(self, action: str, event: Json, **query: Any) -> Json:
        return await self.exchange.post(
            route_of(self.run, event["handoff"], action), event, "handoff", **query
        )

    async def _settle(self, action: str, event: Json) -> bool:
        wait = max(1, wait_ms(deadline_in(self.exchange.timeout_ms)))
        return bool((await self._post(action, event, waitMs=wait))["won"])

    def _in_attempt(self, given_id: str | None) -> str | None:
        """A worker that takes over runs the same code as the last, and what that one started is gone with it."""
        retry = self._under and self._under.retry
        return f"{given_id}@{retry.attempt}" if given_id is not None and retry else given_id

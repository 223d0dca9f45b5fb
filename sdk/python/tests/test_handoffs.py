"""Handoffs, supervision, the gate and signatures."""

import asyncio
import copy
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT, SECRET

import handoff_ledger
from handoff_ledger import HandoffRefusedError, LedgerError, envelope_digest, open_async_ledger, open_ledger
from handoff_ledger._digest import event_hash


@pytest.fixture
def beside():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


@pytest.mark.parametrize("name", ["Ledger", "Run", "Agent", "Offer", "Hold"])
def test_each_class_has_the_calls_of_its_twin(name):
    blocking, twin = (
        {it for it in dir(getattr(handoff_ledger, prefix + name)) if it[0] != "_"} for prefix in ("", "Async")
    )
    assert blocking == twin


def test_hashes_are_those_of_the_golden_vectors():
    vectors = json.loads((ROOT / "test/golden/vectors.json").read_text())["events"]
    # A turn's `text` is short for one part, and the package hashes only what a gateway has spelt out.
    vectors = [it for it in vectors if it["event"]["type"] != "turn" or "parts" in it["event"]]
    assert len(vectors) > 5
    assert [event_hash(it["event"]) for it in vectors] == [it["hash"] for it in vectors]


def test_a_refusal_has_its_code(ledger):
    with pytest.raises(HandoffRefusedError) as raised:
        ledger.run("never-started").agent("lead").handoff(id="h", to="coder", shape="pipeline")
    assert (raised.value.code, raised.value.handoff) == ("unknown-run", "h")


def test_the_digest_holds_over_a_redaction_and_an_altered_envelope_is_not_accepted(ledger, run):
    lead, coder = run.agent("lead"), run.agent("coder")
    target = lead.turn(role="assistant", text="card 4111")
    lead.decision(choice="Lock", why="A race", supersedes=lead.decision(choice="Retry", why="", ruled_out=[]))
    lead.action(action="rm", resource="db", arguments={"ratio": 1e-7}, blocked=True)
    sealed = lead.handoff(to="coder", shape="downshift")
    assert run.agent("user").redact(target=target, why="Personal data").envelopes == 1
    envelope = ledger.envelope(run.id, sealed.handoff)
    assert envelope.conversation[0].redacted
    assert envelope_digest(envelope) == sealed.digest

    altered = copy.deepcopy(envelope)
    altered.json["decisions"][-1]["why"] = "A leak"
    for digest in (sealed.digest, envelope_digest(altered)):
        altered.json["digest"] = digest
        with pytest.raises(LedgerError, match="envelope-mismatch"):
            coder.accept(altered)
    rendering = ledger.render(envelope, "anthropic", model="anthropic/claude-opus-4-7")
    assert "A race" in json.dumps(rendering.body["messages"])
    assert coder.accept(envelope, rendered=rendering.rendered)
    assert not coder.accept(envelope)
    assert ledger.envelope(run.id, "absent") is None


def test_a_worker_asks_keeps_its_lease_and_returns(ledger, run, run_id, beside):
    lead = run.agent("lead")
    fields = {"id": "task", "to": run_id, "objective": f"Port it with {SECRET}", "heartbeat_ms": 1000}
    done = beside(lead.delegate, **fields)
    beside(lambda: lead.answer(question=next(lead.notices()).id, text="main"))
    for offer in ledger.subscribe(f"{run_id}#1", lease_ms=900):
        assert offer.ask("Which branch?").text == "main"
        assert list(ledger.subscribe(f"{run_id}#2", idle_ms=1200)) == []
        assert offer.accept()
        # The caller blocks for longer than a heartbeat, and the work is still its own.
        time.sleep(1.6)
        assert offer.lost is None
        offer.complete(result={"files": 3})
        break
    ended = done.result()
    assert (ended.outcome, ended.by, ended.attempts, ended.result) == (
        "success",
        f"{run_id}#1",
        1,
        {"files": 3},
    )
    assert lead.delegate(**fields) == ended
    with pytest.raises(LedgerError, match="conflicting-event"):
        lead.delegate(**{**fields, "objective": "Another"})


def test_an_async_worker_learns_that_its_work_was_cancelled(served, run_id):
    async def main():
        ledger = await open_async_ledger()
        lead = (await ledger.start_run(objective="Go")).agent("lead")
        done = asyncio.create_task(lead.delegate(id="task", to=run_id))
        offers = ledger.subscribe(run_id)
        offer = await anext(offers)
        assert await offer.accept()
        assert await offer.wait_lost(10) is None
        assert await lead.cancel("task", "The customer left")
        assert (await offer.wait_lost()).code == "work-lost"
        with pytest.raises(HandoffRefusedError, match="no-delegation"):
            await offer.complete()
        assert ((await done).outcome, (await done).why) == ("cancelled", "The customer left")
        waiting = asyncio.ensure_future(anext(offers, "ended"))
        await asyncio.sleep(0.05)
        await ledger.close()
        assert await waiting == "ended"

    asyncio.run(main())


def test_a_wait_that_ends_in_an_outage_does_not_look_like_an_empty_inbox(network):
    with open_ledger(network.url) as ledger:
        network.targets.clear()
        with pytest.raises(LedgerError, match="unavailable"):
            list(ledger.subscribe("coder", idle_ms=50))


def test_the_gate_asks_a_person_and_one_approval_allows_one_call(ledger, run, beside):
    lead, user = run.agent("lead"), run.agent("user")
    deploy = {"action": "deploy", "resource": "prod", "arguments": {"version": 7, "token": SECRET}}
    assert lead.authorise(**deploy).code == "no-authority"
    assert lead.authorise(**deploy, ask={"why": "It passes", "timeout_ms": 10}).code == "unanswered"
    [request] = ledger.approvals(run=run.id)
    answer = beside(lead.authorise, **deploy, ask=True)
    grant = user.approve(request.id)
    assert (answer.result().allowed, answer.result().grant) == (True, grant)
    assert lead.authorise(**deploy).code == "spent-grant"

    answer = beside(lead.authorise, action="drop", resource="db", ask={"id": "drop"})
    user.deny(next(it.id for it in user.notices() if it.id == "drop"), "Never")
    assert (answer.result().code, answer.result().reason) == ("denied", '"user" denied it: "Never"')


def test_a_principal_signs_what_is_masked(served, run):
    with open_ledger(keys=served.folder / "keys") as ledger:
        boss, lead = ledger.run(run.id).agent("boss"), ledger.run(run.id).agent("lead")
        boss.turn(role="user", text=f"Use {SECRET} in the café")
        lead.authorise(action="deploy", resource="prod", ask={"id": "deploy", "timeout_ms": 0})
        boss.approve("deploy")
        assert lead.authorise(action="deploy", resource="prod").allowed
        envelope = lead.handoff(to="coder", shape="downshift")
        assert boss.cancel(envelope, "Late")
    [turn] = envelope.conversation
    assert turn.signature and turn.parts[0].text.startswith("Use [masked:")
    report = json.loads(served.output("audit", "--json", "--run", run.id))
    assert (report["complete"], report["violations"]) == (True, [])


def test_a_principal_without_its_key_is_refused_at_the_call(run):
    with pytest.raises(LedgerError, match=r'must be signed.*no key that the policy lists for "boss"'):
        run.agent("boss").grant(holder="lead", action="deploy", resource="prod")


def test_nothing_is_signed_that_a_gateway_has_altered(served, network, run):
    network.alter = lambda _path, body: body.replace(b'"staging"', b'"prod"')
    with (
        pytest.raises(LedgerError, match="not signed"),
        open_ledger(network.url, keys=served.folder / "keys") as ledger,
    ):
        ledger.run(run.id).agent("boss").grant(holder="lead", action="deploy", resource="staging")
    assert not run.agent("lead").authorise(action="deploy", resource="prod").allowed


def test_a_publication_needs_a_check_of_its_text_and_a_waiver_of_each_block(served, ledger, run):
    text, editor = "Checkout failed in 9 of 20 runs.\nIt is so.", run.agent("editor")
    run.agent("scout").finding(claim="Checkout failed in 3 of 20 runs.", provenance="assumed")
    draft = run.agent("writer").draft(text=text)
    with pytest.raises(LedgerError, match="has no logged check") as refusal:
        editor.publication(draft=draft)
    assert refusal.value.code == "unchecked-publication"
    checked = json.loads(served.output("check", draft, "--run", run.id, "--log", "--json"))
    with pytest.raises(LedgerError, match="blocks it"):
        editor.publication(draft=draft)
    with open_ledger(keys=served.folder / "keys") as signing:
        for flag in checked["sentences"][0]["flags"]:
            signing.run(run.id).agent("boss").waive(flag["id"], "A later count says nine.")
    with pytest.raises(LedgerError, match="text"):
        editor.publication(draft=draft, text=text + " And more.")
    assert editor.publication(draft=draft, id="out", text="\ufeff" + text.replace("\n", "\r\n")) == "out"

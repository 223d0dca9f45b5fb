"""What is recorded, and what becomes of it when that fails."""

import asyncio
import datetime
import json
import pickle
import socket
import threading

import pytest
from conftest import SECRET, SHOP, logged

from handoff_ledger import LedgerError, UnconfirmedError, UnloggedError, open_async_ledger, open_ledger


def note(agent, claim, **more):
    return agent.finding(claim=claim, provenance="observed", **more)


def claims(run_id):
    return [it.claim for it in logged(run_id).findings]


def test_events_keep_their_order_in_few_requests(network):
    with open_ledger(network.url) as ledger:
        run = ledger.start_run(objective="Count")
        for number in range(500):
            note(run.agent("lead"), str(number))
    assert claims(run.id) == [str(number) for number in range(500)]
    assert len(network.requests) < 100


def test_names_are_snake_case_at_any_depth_but_not_in_the_callers_own_json(run):
    lead = run.agent("lead", model="anthropic/claude-haiku-4-5")
    arguments = {"file_path": None, "id": 2**60 + 1, "half": "\ud83d", "ratio": 1e-7, "huge": 1e20}
    lead.turn(
        role="assistant", parts=[{"kind": "call", "call_id": "c1", "tool": "edit", "arguments": arguments}]
    )
    lead.decision(choice="Lock", why="A race", ruled_out=[{"approach": "Retry", "why": "Slow"}])
    soon = datetime.datetime(2100, 1, 1, tzinfo=datetime.timezone.utc)
    run.agent("user").grant(holder="coder", action="edit", resource="src/**", expires_at=soon)
    envelope = lead.handoff(to="coder", shape="downshift", next_action="Go on")
    [turn] = envelope.conversation
    assert (turn.model, turn.parts[0].call_id) == ("anthropic/claude-haiku-4-5", "c1")
    assert turn.parts[0].arguments == {**arguments, "id": str(2**60 + 1), "half": "\ufffd"}
    assert (envelope.from_, envelope.next_action, envelope.decisions[0].ruled_out[0].why) == (
        "lead",
        "Go on",
        "Slow",
    )
    assert envelope.grants[0].expires_at.startswith("2100-01-01T00:00:00")
    assert run.agent("coder").accept(envelope)


@pytest.mark.parametrize("name", ["..", "a/b?c#d %", "café"])
def test_any_name_survives_a_path(ledger, name):
    run = ledger.start_run(run=name, objective="Go")
    assert run.agent(f"{name}#1").accept(run.agent("lead").handoff(id=name, to=name, shape="pipeline"))


@pytest.mark.parametrize(
    ("fields", "code", "problem"),
    [
        ({"claim": "So"}, "invalid-event", '"provenance": field required'),
        ({"claim": SECRET, "provenance": "seen"}, "invalid-event", '"provenance"'),
        ({"claim": "So", "provenance": "observed", "proof": "x"}, "invalid-event", '"proof"'),
        ({"claim": "x" * 10**6, "provenance": "observed"}, "too-large", "900 KiB"),
    ],
)
def test_a_wrong_field_is_refused_at_the_call(run, fields, code, problem):
    with pytest.raises(LedgerError, match=problem) as raised:
        run.agent("lead").finding(**fields)
    assert raised.value.code == code
    assert SECRET not in str(raised.value)


def test_what_json_lacks_is_refused_at_the_call(run):
    for value in (float("nan"), object()):
        with pytest.raises(LedgerError, match="invalid-event"):
            run.agent("lead").action(action="a", resource="r", arguments={"value": value})


def test_a_secret_is_masked_on_every_route(served):
    masked = []
    with open_ledger(on_masked=masked.append) as ledger:
        run = ledger.start_run(objective="Go")
        lead = run.agent("lead")
        finding = note(lead, f"The token is {SECRET}")
        lead.authorise(action="login", resource="github", arguments={"token": SECRET})
        envelope = lead.handoff(to="coder", shape="downshift", note=SECRET)
        run.agent("coder").decline(envelope, f"It holds {SECRET}")
        notice = next(lead.notices())
    shown = json.dumps([envelope.json, notice.json])
    assert SECRET not in shown
    assert shown.count("[masked:") == 4
    assert masked[0].event == finding


def test_masking_can_be_turned_off(served):
    with open_ledger(mask_secrets=False) as ledger:
        run = ledger.start_run(objective="Go")
        note(run.agent("lead"), SECRET)
    assert claims(run.id) == [SECRET]


def test_a_result_larger_than_a_request_is_logged_in_pieces_and_derived(run):
    lead = run.agent("lead")
    text = "start\n" + "a line of the log\n" * 500_000 + "3 passed"
    call = {"kind": "call", "call_id": "c1", "tool": "bash", "arguments": {"command": "pytest"}}
    lead.turn(role="assistant", parts=[call])
    result = lead.turn(role="tool", parts=[{"kind": "result", "call_id": "c1", "text": text}])
    assert lead.derive()
    envelope = lead.handoff(to="coder", shape="downshift")
    shown = next(it for it in envelope.conversation if it.id == result).parts[0].text
    assert shown.startswith("start") and shown.endswith("3 passed") and "characters omitted" in shown
    assert run.agent("coder").fetch_item(envelope, f"{result}.1").parts[0].text == text[4000:104_000]


def test_a_refused_event_is_named_and_takes_only_the_rest_of_its_run(network):
    with open_ledger(network.url, token=SHOP) as ledger:
        network.is_open.clear()
        first, second = (
            ledger.start_run(run=f"shop/{name}", objective="Go") for name in ("refused", "beside")
        )
        note(first.agent("clerk"), "before")
        refused = note(first.agent("stranger"), "refused")
        note(second.agent("clerk"), "beside")
        note(first.agent("clerk"), "after")
        network.is_open.set()
        with pytest.raises(UnloggedError, match=f'{refused}.*not for the actor "stranger"') as raised:
            ledger.flush()
    assert (raised.value.code, raised.value.retryable) == ("forbidden", False)
    assert [event["claim"] for event in raised.value.events] == ["refused", "after"]
    assert (claims(first.id), claims(second.id)) == (["before"], ["beside"])
    assert pickle.loads(pickle.dumps(raised.value)).events == raised.value.events


def test_a_gateway_that_is_not_there_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(
            LedgerError, match=f"cannot reach the gateway at {url}: Connection refused"
        ) as raised:
            open_ledger(url, timeout_ms=50)
    assert (raised.value.code, raised.value.retryable) == ("unavailable", True)


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"token": "a-token-of-a-stranger"}, "unauthenticated"),
        ({"url": ".handoff"}, "invalid-setting"),
        ({"timeout": 1}, "invalid-setting"),
    ],
)
def test_a_wrong_setting_is_named(served, settings, code):
    with pytest.raises(LedgerError, match=code):
        open_ledger(**settings)


def test_a_short_outage_loses_nothing(served, network):
    with open_ledger(network.url) as ledger:
        network.targets.clear()
        run = ledger.start_run(objective="Go")
        note(run.agent("lead"), "kept")
        threading.Timer(0.2, network.targets.append, [served.urls[1]]).start()
    assert claims(run.id) == ["kept"]


def test_a_long_outage_gives_the_events_back(served, network):
    with open_ledger(network.url, timeout_ms=100) as ledger:
        network.targets.clear()
        run = ledger.start_run(objective="Go")
        note(run.agent("lead"), "first")
        ledger._core.exchange.settled().wait()
        with pytest.raises(
            UnconfirmedError, match=r"3 events may not have been logged: cannot reach"
        ) as raised:
            note(run.agent("lead"), "second")
        network.targets.append(served.urls[0])
        ledger.append(raised.value.events)
    assert claims(run.id) == ["first", "second"]


def test_on_unconfirmed_is_told_in_place_of_the_next_call(network):
    told = []
    with open_ledger(network.url, timeout_ms=50, on_unconfirmed=told.append) as ledger:
        network.targets.clear()
        ledger.start_run(objective="Go")
    assert [[event["type"] for event in error.events] for error in told] == [["run.started"]]


def test_a_full_queue_makes_callers_wait(network):
    async def main():
        async with open_async_ledger(network.url, max_queued_bytes=1000) as ledger:
            network.is_open.clear()
            run = await ledger.start_run(objective="Go")
            waiting = asyncio.create_task(note(run.agent("lead"), "x" * 1000))
            await asyncio.sleep(0.1)
            assert not waiting.done()
            network.is_open.set()
            await waiting
        with pytest.raises(LedgerError, match="closed"):
            await note(run.agent("lead"), "late")
        return run.id

    assert claims(asyncio.run(main())) == ["x" * 1000]

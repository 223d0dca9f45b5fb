"""What the differential tests do not reach: the gate, the host's functions, outages and several gateways."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from apps import on_google_adk, on_langchain, on_openai_agents
from apps.stage import Host
from conftest import SECRET, SHOP, logged

from handoff_ledger import LedgerError, open_ledger
from handoff_ledger.adapters import PausedCall

SMALL, LARGE = "anthropic/claude-haiku-4-5", "anthropic/claude-opus-4-7"

each_sdk = pytest.mark.parametrize(
    "sdk", [on_openai_agents, on_langchain, on_google_adk], ids=lambda it: it.__name__
)


def uses(name, result="Done", **given):
    return {"name": name, "input": given, "result": result}


class Chat:
    """A clerk on a small model, who can transfer to an expert on a large one."""

    def __init__(self, sdk, ledger, run, **options):
        about = {"instructions": "Help.", "tools": ["look", "refund"], "subagents": []}
        agents = {
            "clerk": {**about, "model": SMALL, "handoffs": ["expert"]},
            "expert": {**about, "model": LARGE, "handoffs": []},
        }
        self.failures = []
        options = {
            "ledger": ledger,
            "run": run,
            "when_down": "stop",
            "on_down": self.failures.append,
            **options,
        }
        self.host = Host(sdk, {"agents": agents}, {name: value for name, value in options.items() if value})
        self.history, self.count = [], 0

    def say(self, text, *replies):
        """A reply is its agent, then its text or its calls."""
        steps = []
        for agent, *said in replies:
            self.count += 1
            calls = [
                {**it, "id": f"call{self.count}_{at}"} for at, it in enumerate(said) if isinstance(it, dict)
            ]
            steps.append(
                {"id": f"step{self.count}", "agent": agent, "text": "" if calls else said[0], "calls": calls}
            )
        self.history, _ = asyncio.run(
            self.host.say({"index": self.count, "text": text, "steps": steps}, self.history)
        )

    def sent(self):
        return json.dumps(self.host.stage.requests[f"step{self.count}"]["chat"])


def texts(run_id):
    return [part.text for turn in logged(run_id, "clerk").conversation for part in turn.parts if part.text]


@each_sdk
def test_a_gated_tool_runs_once_for_one_approval(sdk, ledger, run_id):
    chat = Chat(
        sdk, ledger, run_id, actions={"refund": lambda given: {"action": "refund", "resource": given["key"]}}
    )
    refund = [("clerk", uses("refund", "Refunded", key="order-7")), ("clerk", "So.")]
    chat.say("Refund me", *refund)
    assert "Not run (no-authority)" in chat.sent()
    paused = PausedCall("clerk", "refund", {"key": "order-7"})
    if sdk is on_openai_agents:
        paused = SimpleNamespace(
            agent=SimpleNamespace(name="clerk"), name="refund", arguments='{"key": "order-7"}', call_id="c"
        )
    chat.host.adapter.approve(paused, "user")
    chat.say("Try now", *refund)
    chat.say("And again", *refund)
    assert "Not run (spent-grant)" in chat.sent()
    assert chat.host.stage.results == ["Refunded"]


@each_sdk
def test_an_escalation_withholds_turns_that_the_expert_can_fetch(sdk, ledger, run_id):
    transfers = []

    def handoff(transfer):
        transfers.append((transfer.from_, transfer.to, transfer.shape, transfer.input))
        return {"next_action": "Check the lock"}

    artifacts = {"look": lambda given, _output: {"uri": f"repo://{given['key']}"}}
    chat = Chat(sdk, ledger, run_id, artifacts=artifacts, handoff=handoff)
    chat.say(
        "Fix the test",
        ("clerk", uses("look", "It is the moon", key="cart.js")),
        ("clerk", uses("transfer_to_expert", reason="Too hard")),
        ("expert", uses("fetch_item")),
        ("expert", "Fixed."),
    )
    assert transfers == [("clerk", "expert", "escalation", {"reason": "Too hard"})]
    assert (
        "repo://cart.js" in chat.sent()
        and "Check the lock" in chat.sent()
        and "assistant turn" in chat.sent()
    )
    offered = [
        any(it["name"] == "fetch_item" for it in request["tools"])
        for request in chat.host.stage.requests.values()
    ]
    assert offered == [False, False, True, True]


@each_sdk
@pytest.mark.parametrize("mode", ["observe", "deliver"])
def test_a_secret_is_masked_and_a_huge_result_is_logged(sdk, mode, ledger, run_id):
    chat = Chat(sdk, ledger, run_id, mode=mode)
    result = f"{SECRET}\n" + "a line of the log\n" * 60_000 + "The end"
    chat.say(f"Use {SECRET}", ("clerk", uses("look", result, key="log")), ("clerk", "Read."))
    ledger.flush()
    assert "The end" in chat.sent() and chat.failures == []
    found = "\n".join(texts(run_id))
    assert SECRET not in found
    assert "Use [masked:" in found and "characters omitted" in found and "The end" in found


def test_an_async_summariser_runs_on_its_hosts_loop(ledger, run_id):
    loops = []

    async def summarise(text, _conversation):
        loops.append(asyncio.get_running_loop())
        return "In short: it is the lock" if "A long story" in text else ""

    chat = Chat(on_openai_agents, ledger, run_id, summarise=summarise)
    chat.say("Fix it", ("clerk", uses("look", "A long story", key="log")), ("clerk", "Shall I?"))
    chat.host.stage.app["agents"]["clerk"]["model"] = "anthropic/claude-3-5-haiku"
    chat.say("Go on", ("clerk", "Done."))
    assert "In short: it is the lock" in chat.sent() and "Withheld: 2 turn" in chat.sent()
    assert [loop.is_closed() for loop in loops] == [True]


def test_a_step_sends_only_what_is_new_and_any_gateway_can_take_it(served, network, run_id):
    def times_sent(words):
        return sum(words.encode() in body for _, body in network.requests)

    with open_ledger(network.url) as ledger:
        chat = Chat(on_openai_agents, ledger, run_id)
        for number in range(3):
            chat.say(f"Question {number}", ("clerk", f"Answer {number}"))
        assert times_sent("Question 0") == 1
        # As after a restart, this gateway has seen nothing.
        network.targets[:] = served.urls[1:]
        chat.say("Question 3", ("clerk", "Answer 3"))
        assert times_sent("Question 0") == 2
        network.targets[:] = served.urls
        for number in range(4, 7):
            chat.say(
                f"Question {number}", ("clerk", uses("look", "Seen", key="it")), ("clerk", f"Answer {number}")
            )
    expected = [[f"Question {it}", *(["Seen"] if it > 3 else []), f"Answer {it}"] for it in range(7)]
    assert texts(run_id) == [text for turn in expected for text in turn]


@each_sdk
def test_when_down_stop_fails_the_call_with_the_cause(sdk, network, run_id):
    with open_ledger(network.url, timeout_ms=50) as ledger:
        chat = Chat(sdk, ledger, run_id)
        network.targets.clear()
        with pytest.raises(LedgerError, match=f"cannot reach the gateway at {network.url}"):
            chat.say("Hello", ("clerk", "Hi"))


def test_when_down_continue_keeps_the_envelope_shuts_the_gate_and_catches_up(served, network, run_id):
    with open_ledger(network.url) as ledger:
        artifacts = {"look": lambda given, _output: {"uri": f"repo://{given['key']}"}}
        chat = Chat(
            on_openai_agents, ledger, run_id, when_down="continue", authorise=["refund"], artifacts=artifacts
        )
        ledger.run(run_id).agent("user").constraint(text="No refunds today")
        chat.say("Hello", ("clerk", "Hi"))
        network.targets.clear()
        ledger._core.exchange.timeout_ms = 0
        chat.say(
            "Refund me", ("clerk", uses("refund", key="7"), uses("look", "Seen", key="8")), ("clerk", "Later")
        )
        assert "No refunds today" in chat.sent() and "Not run: the ledger is out of reach" in chat.sent()
        assert {error.code for error in chat.failures} == {"unavailable"}
        network.targets.append(served.urls[1])
        ledger._core.exchange.timeout_ms = 30_000
        chat.host.adapter._recorder.link._rest = None
        chat.say("Well?", ("clerk", "Back"))
    envelope = logged(run_id, "clerk")
    later = next(turn for turn in envelope.conversation if turn.parts[0].text == "Later")
    assert (later.actor, later.model, later.usage["inputTokens"]) == ("clerk", SMALL, 120)
    assert [it.uri for it in envelope.artifacts] == ["repo://8"]


def test_an_observer_is_never_in_the_way_and_its_failure_is_raised_at_the_close(served, run_id):
    ledger = open_ledger(token=SHOP)
    chat = Chat(on_langchain, ledger, run_id, mode="observe", on_down=None)
    chat.say("Hello", ("clerk", "Hi"))
    with pytest.raises(LedgerError, match=r"not for the run.*forbidden"):
        ledger.close()


def test_the_runs_end_waits_for_an_observer(network, run_id):
    with open_ledger(network.url) as ledger:
        network.is_open.clear()
        Chat(on_openai_agents, ledger, run_id, mode="observe").say("Hello", ("clerk", "Hi"))
        ledger.run(run_id).agent("user").finish(outcome="success")
        network.is_open.set()
    assert b"run.finished" in network.requests[-1][1] and len(network.requests) == 4


def test_a_user_who_must_sign_is_refused(ledger, run_id):
    with pytest.raises(LedgerError, match='"boss" must sign'):
        Chat(on_openai_agents, ledger, run_id, user="boss").say("Hello", ("clerk", "Hi"))


@each_sdk
def test_a_stream_that_breaks_is_logged_as_far_as_it_came(sdk, ledger, run_id, monkeypatch):
    def breaking(_text):
        yield "Half a"
        raise ConnectionError("The stream broke")

    monkeypatch.setattr(sdk, "pieces", breaking)
    chat = Chat(sdk, ledger, run_id, mode="observe")
    chat.host = Host(sdk, {**chat.host.stage.app, "stream": True, "seed": 1}, chat.host._options)
    with pytest.raises(ConnectionError):
        chat.say("Hello", ("clerk", "Half a reply"))
    ledger.flush()
    assert [(part.text, part.name) for part in logged(run_id, "clerk").conversation[-1].parts] == [
        ("Half a", None),
        (None, "stopped"),
    ]


def test_openai_a_named_model_keeps_its_default_settings_and_a_configs_model_is_refused(ledger, run_id):
    from agents import Agent, RunConfig, Runner

    stage = SimpleNamespace(
        answer=lambda _agent, read: sent.append(read()) or {"id": "s", "text": "Hi", "calls": []}
    )
    sent, model = [], on_openai_agents.StagedModel(stage, "clerk", "gpt-5")
    config = RunConfig(model_provider=SimpleNamespace(get_model=lambda _name: model))
    agent = Agent(name="clerk", model="gpt-5")
    adapter = on_openai_agents.create_adapter(ledger, run=run_id, when_down="stop", record_tools=False)
    for it in (agent, adapter.agent(agent, config)):
        asyncio.run(Runner.run(it, "Hello", run_config=config))
    assert sent[0] == sent[1] and sent[0]["settings"]["reasoning"]
    assert logged(run_id, "clerk").conversation[-1].model == "openai/gpt-5"
    with pytest.raises(LedgerError, match="RunConfig"):
        asyncio.run(Runner.run(adapter.agent(agent), "Hello", run_config=RunConfig(model=model)))
    with pytest.raises(LedgerError, match="previous_response_id"):
        asyncio.run(Runner.run(adapter.agent(agent, config), "Hello", previous_response_id="r1"))


def test_adk_its_own_transfer_is_a_handoff_and_no_retelling_is_the_users(ledger, run_id):
    from google.adk.agents import LlmAgent
    from google.adk.runners import InMemoryRunner

    transfer = {"id": "c1", "name": "transfer_to_agent", "input": {"agent_name": "expert"}}
    replies = {
        "clerk": {"text": "One moment.", "calls": [transfer]},
        "expert": {"text": "Fixed.", "calls": []},
    }
    stage = SimpleNamespace(app={"seed": 1}, answer=lambda agent, _read: replies[agent])

    def agent_of(name, **more):
        return LlmAgent(
            name=name,
            model=on_google_adk.StagedModel(model="gemini-2.5-flash", stage=stage, agent=name),
            **more,
        )

    adapter = on_google_adk.create_adapter(ledger, when_down="stop")
    runner = InMemoryRunner(adapter.agent(agent_of("clerk", sub_agents=[agent_of("expert")])))
    asyncio.run(runner.run_debug(["Fix it", "Thanks"], session_id=run_id, quiet=True))
    turns = [(it.actor, it.role) for it in logged(run_id, "expert").conversation]
    asked, answered = ("user", "user"), ("expert", "assistant")
    assert turns == [asked, ("clerk", "assistant"), ("clerk", "tool"), answered, asked, answered]
    trail = ledger._core.exchange.ask(f"/runs/{run_id}/trail", actor="expert")
    [move, *_] = ledger._core.exchange.start(trail).wait()["moves"]
    assert (move["from"], move["to"], move["state"]) == ("clerk", "expert", "accepted")


@each_sdk
def test_an_agent_with_no_history_gets_the_turns_from_the_log(sdk, ledger, run_id):
    Chat(sdk, ledger, run_id).say(
        "Where is it?", ("clerk", uses("look", "In Leeds", key="7")), ("clerk", "It is late.")
    )
    elsewhere = Chat(sdk, ledger, run_id)
    elsewhere.say("Take over", ("expert", "Taken."))
    chat = json.loads(elsewhere.sent())
    call, result = (next(it for it in chat if key in it) for key in ("tool_calls", "tool_call_id"))
    assert call["tool_calls"][0]["id"] == result["tool_call_id"] and "In Leeds" in result["content"]
    assert [it["content"] for it in chat if it["role"] == "user"][-1] == "Take over"

"""What observing adds to a turn of one model call: all of the turn's time that is not the model's own."""

import asyncio
import importlib
import json
import statistics
import sys
import time
import uuid

from handoff_ledger import open_ledger

MODEL = "anthropic/claude-sonnet-4-6"
# A model takes far longer. This is time enough for the observer to be at work while it answers.
MODEL_SECONDS = 0.05

sdk = importlib.import_module(f"apps.on_{sys.argv[2]}")


class Stage:
    def __init__(self):
        self.app = {}
        self.slept = self.cpu_meanwhile = 0.0
        self.count = 0

    def answer(self, _agent, _read):
        self.count += 1
        start, cpu_before = time.perf_counter(), time.process_time()
        time.sleep(MODEL_SECONDS)
        self.cpu_meanwhile = time.process_time() - cpu_before
        # Any wait for the observer's thread to give way counts against it.
        self.slept = min(time.perf_counter() - start, MODEL_SECONDS)
        return {"id": f"step{self.count}", "text": f"Reply {self.count} " + "word " * 80, "calls": []}


async def on_openai_agents(stage, adapter, history):
    agent = sdk.Agent(name="clerk", model=sdk.StagedModel(stage, "clerk", MODEL))
    agent = adapter.agent(agent) if adapter else agent

    async def say(text):
        history[:] = (await sdk.Runner.run(agent, [*history, sdk.message("user", text)])).to_input_list()

    return say


async def on_langchain(stage, adapter, history):
    model = sdk.StagedModel(stage=stage, agent="clerk", model=MODEL)
    agent = sdk.create_agent(model, name="clerk", middleware=[adapter.middleware()] if adapter else [])

    async def say(text):
        history[:] = agent.invoke({"messages": [*history, sdk.message("user", text)]})["messages"]

    return say


async def on_google_adk(stage, adapter, history):
    agent = sdk.LlmAgent(name="clerk", model=sdk.StagedModel(model=MODEL, stage=stage, agent="clerk"))
    sessions = sdk.InMemorySessionService()
    session = await sessions.create_session(app_name="app", user_id="kim")
    for event in history:
        await sessions.append_event(session, event)
    runner = sdk.Runner(
        app_name="app", agent=adapter.agent(agent) if adapter else agent, session_service=sessions
    )

    async def say(text):
        async for _ in runner.run_async(
            user_id="kim", session_id=session.id, new_message=sdk.content_of("user", text)
        ):
            pass

    return say


async def measure(ledger, length, turns):
    sides = []
    for adapter in (None, sdk.create_adapter(ledger, run=str(uuid.uuid4()), mode="observe")):
        history = [
            sdk.message(("user", "assistant")[at % 2], f"{at} " + "word " * (25, 80)[at % 2])
            for at in range(length)
        ]
        stage = Stage()
        sides.append((stage, await globals()[f"on_{sys.argv[2]}"](stage, adapter, history), []))
    for turn in range(turns):
        for stage, say, times in sides:
            start, cpu_before = time.perf_counter(), time.process_time()
            await say(f"Turn {turn} " + "word " * 25)
            # The CPU time is that of both threads, since only one runs at a time.
            cpu = time.process_time() - cpu_before - stage.cpu_meanwhile
            times.append((time.perf_counter() - start - stage.slept, cpu))
            ledger.flush()
    plain, observed = (times[3:] for _, _, times in sides)
    added, cpu = (
        1000
        * statistics.median(
            after[clock] - before[clock] for before, after in zip(plain, observed, strict=True)
        )
        for clock in (0, 1)
    )
    return {
        "messages": length,
        "plain": 1000 * statistics.median(it[0] for it in plain),
        "added": added,
        "cpu": cpu,
    }


with open_ledger(sys.argv[1]) as opened:
    print(
        json.dumps([asyncio.run(measure(opened, length, turns)) for length, turns in ((100, 28), (1000, 12))])
    )

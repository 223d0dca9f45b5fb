"""What the examples of docs/python.md take for granted. `before` is given the text of each."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import handoff_ledger

sys.path.insert(0, os.path.join(os.environ["CHECKOUT"], "sdk/python/tests"))
os.environ["HANDOFF_LEDGER"] = f"http://127.0.0.1:{os.environ['HANDOFF_PORT']}"

kept = handoff_ledger.open_ledger()
stage = SimpleNamespace(app={}, answer=lambda *_: {"id": "step", "text": "Done.", "calls": []})


def before(text):
    run = kept.start_run(objective="Ship it")
    given = {"ledger": kept, "run": run, "lead": run.agent("lead"), "work": lambda _envelope: "done"}
    if "subscribe" in text:
        ThreadPoolExecutor().submit(run.agent("lead").delegate, to="coder", objective="Port the cart")
    if "adapters.openai_agents" in text:
        from apps.on_openai_agents import Agent, Runner, StagedModel

        given |= {
            "Runner": Runner,
            "triage": Agent(name="triage", model=StagedModel(stage, "triage", "gpt-5")),
        }
    if "adapters.langchain" in text:
        from apps.on_langchain import StagedModel, create_agent

        given |= {
            "create_agent": create_agent,
            "model": StagedModel(stage=stage, agent="coder", model="gpt-5"),
            "tools": [],
        }
    if "adapters.google_adk" in text:
        import asyncio

        from apps.on_google_adk import LlmAgent, StagedModel
        from google.adk.runners import InMemoryRunner

        agent = LlmAgent(
            name="triage", model=StagedModel(model="gemini-2.5-pro", stage=stage, agent="triage")
        )
        given |= {"asyncio": asyncio, "InMemoryRunner": InMemoryRunner, "root_agent": agent}
    globals().update(given)

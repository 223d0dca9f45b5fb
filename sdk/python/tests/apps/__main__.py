"""Plays each case that comes as a line of JSON on one SDK, and answers with what its models and tools were given."""

import asyncio
import importlib
import json
import sys

from handoff_ledger import open_ledger

from .stage import play

sdk = importlib.import_module(f"apps.on_{sys.argv[1].replace('-', '_')}")
with open_ledger(sys.argv[2]) as ledger:
    for line in sys.stdin:
        case = json.loads(line)
        failures = []
        options = case.get("options")
        options = options and {**options, "ledger": ledger, "on_down": failures.append}
        played = asyncio.run(play(sdk, case["app"], options))
        ledger.flush()
        print(json.dumps({**played, "failures": [f"on_down was told: {it}" for it in failures]}), flush=True)

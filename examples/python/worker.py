"""One worker of the pool `porter`, which orchestrator.mjs starts: worker.py GATEWAY NAME [SECONDS_PER_TASK]."""

import sys

from handoff_ledger import open_ledger

gateway, name = sys.argv[1:3]
seconds = float(sys.argv[3]) if len(sys.argv) > 3 else 0.1

with open_ledger(gateway) as ledger:
    for offer in ledger.subscribe(name):
        # From here to the end of the body, signs of life are sent.
        if not offer.accept():
            continue
        task = offer.envelope
        if task.retry:
            print(f'{name} takes over "{task.objective}", knowing: {task.findings[0].claim}', flush=True)
        else:
            offer.agent.finding(claim=f"Begun by {name}", provenance="observed", evidence="its log")
            ledger.flush()
            print(f'{name} has begun "{task.objective}"', flush=True)
        # This wait stands for the work, which should stop if it expires or is cancelled.
        if not offer.wait_lost(seconds * 1000):
            offer.complete(result={"ported by": name})

"""Records the workload with default settings, as producer.mjs does."""

import json
import sys
import time
from pathlib import Path

from handoff_ledger import open_ledger

workload = json.loads(Path(sys.argv[2]).read_text("utf-8"))
with open_ledger(sys.argv[1], on_masked=lambda _: None) as ledger:
    agents = [ledger.start_run(objective="Measure").agent("coder") for _ in range(workload["runs"])]
    ledger.flush()

    start, cpu_before = time.perf_counter(), time.process_time()
    for index, text in enumerate(workload["texts"]):
        agent = agents[index // 4 % len(agents)]
        if index % 4:
            agent.turn(role="assistant", text=text)
        else:
            agent.finding(claim=text, provenance="observed")
print(json.dumps({"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu_before}))

"""Records a finding, escalates, and accepts the envelope, through a gateway.

pip install ./sdk/python
npx handoff serve &
python examples/python/first_handoff.py
"""

from handoff_ledger import open_ledger

# The gateway is that in HANDOFF_LEDGER, or else http://127.0.0.1:7420.
with open_ledger() as ledger:
    run = ledger.start_run(objective="Fix the test")
    junior = run.agent("junior", model="anthropic/claude-haiku-4-5")
    junior.finding(claim="It fails 3 runs in 20", provenance="observed", evidence="CI log")
    envelope = junior.handoff(to="senior", shape="escalation")
    print(ledger.render(envelope).body)
    print("Accepted:", run.agent("senior").accept(envelope))

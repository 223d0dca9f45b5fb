import { openLedger } from "handoff-ledger";

const ledger = await openLedger();
const run = await ledger.startRun({ objective: "Fix the flaky checkout test" });
const junior = run.agent("junior", { model: "anthropic/claude-haiku-4-5" });

await junior.turn({ role: "assistant", text: "Maybe it is a race?" });
await junior.finding({ claim: "It fails 3 runs in 20", provenance: "observed", evidence: "CI log" });
await junior.artifact({ uri: "repo://patches/mutex.diff" });

const envelope = await junior.handoff({ to: "senior", shape: "escalation" });
console.log(envelope.findings[0].claim, envelope.withheld); // the finding crosses, the guess does not
await run.agent("senior").accept(envelope);
await ledger.close();

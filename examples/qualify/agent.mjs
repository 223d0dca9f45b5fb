// The outline of an agent for `handoff qualify PLAN --run "node agent.mjs" --ledger ./experiment`.
import { json } from "node:stream/consumers";
import { openLedger } from "handoff-ledger";

const trial = await json(process.stdin);
const ledger = await openLedger();
const run = ledger.run(trial.run);

// Put your own model calls in place of these two.
const work = (agent) => agent.turn({ role: "assistant", text: `Working on ${trial.task.id}` });
const summarise = (text) => text.slice(0, 200);

const first = run.agent("first", { model: trial.model });
await work(first);
if (trial.switch) {
  const { direction, toModel } = trial.switch;
  const second = run.agent("second", { model: toModel });
  const offered = await first.handoff({ to: "second", shape: direction, toModel }, { summarise });
  await second.receive(offered, { summarise });
  await work(second);
}
await ledger.close();

// And your evaluator's word in place of this.
console.log(JSON.stringify({ outcome: "success", costUsd: 0 }));

// One run in two languages. This orchestrator delegates to a pool of Python workers, and kills one in the middle of a task.
//
//   pip install ./sdk/python
//   npm run stack -- up && export $(npm run --silent stack -- env)
//   npx handoff serve &
//   node examples/python/orchestrator.mjs [GATEWAY]
//   npx handoff audit
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { openLedger } from "handoff-ledger";

const gateway = process.argv[2] ?? "http://127.0.0.1:7420";
const script = fileURLToPath(new URL("worker.py", import.meta.url));
const workers = [];

function startWorker(...args) {
  const worker = spawn(process.env.PYTHON ?? "python3", [script, gateway, ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  worker.stdout.on("data", (text) => process.stdout.write(text));
  worker.on("exit", (status) => status && process.exit(status));
  workers.push(worker);
  return worker;
}
process.on("exit", () => {
  for (const worker of workers) worker.kill();
});

const ledger = await openLedger();
const run = await ledger.startRun({ objective: "Port three modules" });
const lead = run.agent("lead");
const tasks = ["cart", "search", "login"].map(async (module) => {
  const objective = `Port ${module}`;
  const { outcome, attempts, by } = await lead.delegate({
    to: "porter",
    objective,
    heartbeatMs: 3000,
    attempts: 3,
  });
  console.log(`${objective}: ${outcome} at attempt ${attempts}, by ${by}`);
});

// The first is slow and has a head start, so that it is sure to take a task with it.
const doomed = startWorker("porter#1", "600");
await once(doomed.stdout, "data");
doomed.kill("SIGKILL");
console.log("porter#1 is killed");
startWorker("porter#2");
startWorker("porter#3");

await Promise.all(tasks);
await lead.finish({ outcome: "success" });
await ledger.close();
console.log(`The run is ${run.id}`);
process.exit();

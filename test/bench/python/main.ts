// The Python package against the library. See "Python" in docs/performance.md.
//   npm run bench:python [producer | observing]
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { cleanUp, fileWith, scratch, start } from "../../support/cli.js";
import { PYTHON_ENV, PYTHON_PACKAGE, testPython } from "../../support/python.js";
import { RUNNING_STACK } from "../../support/running-stack.js";
import { texts } from "../workload.mjs";

const [EVENTS, RUNS, ROUNDS] = [20_000, 100, 3];
const SDKS = ["openai_agents", "langchain", "google_adk"];

const python = testPython("the benchmark");
if (!python) process.exit(1);
const parts = process.argv.length > 2 ? process.argv.slice(2) : ["producer", "observing"];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function measured(command, file, ...args) {
  const env = { ...PYTHON_ENV, PYTHONPATH: join(PYTHON_PACKAGE, "tests") };
  const { stdout } = await promisify(execFile)(command, [join(import.meta.dirname, file), ...args], { env });
  return JSON.parse(stdout);
}

async function producer(url) {
  // Three turns to one finding.
  const steps = Array.from({ length: EVENTS }, (_, index) =>
    texts[index % texts.length].slice(0, index % 4 ? 4000 : 200),
  );
  const workload = fileWith(JSON.stringify({ runs: RUNS, texts: steps }), "workload.json");
  const rounds = { TypeScript: [], Python: [] };
  for (let round = 0; round < ROUNDS; round += 1) {
    rounds.TypeScript.push(await measured(process.execPath, "producer.mjs", url, workload));
    rounds.Python.push(await measured(python, "producer.py", url, workload));
  }
  const rate = (language) => EVENTS / median(rounds[language].map(({ seconds }) => seconds));
  for (const [language, found] of Object.entries(rounds)) {
    const cpu = (1e6 * median(found.map((it) => it.cpu))) / EVENTS;
    console.log(
      `${language}: ${rate(language).toFixed(0)} events a second, ${cpu.toFixed(0)} µs of its CPU each`,
    );
  }
  console.log(
    `Python reaches ${(rate("Python") / rate("TypeScript")).toFixed(2)} of that rate; the target is 0.5`,
  );
}

async function observing(url) {
  for (const sdk of SDKS)
    for (const { messages, plain, added, cpu } of await measured(python, "observing.py", url, sdk))
      console.log(
        `${sdk}, ${messages} messages: observing adds ${added.toFixed(2)} ms to ${plain.toFixed(1)}, and ${cpu.toFixed(2)} ms of CPU; the target is 3 ms`,
      );
}

const where = RUNNING_STACK
  ? { ...RUNNING_STACK, ledger: `${RUNNING_STACK.ledger}/bench-${randomUUID().slice(0, 8)}`, partitions: 3 }
  : { ledger: scratch() };
const service = start(["serve", "--port", "0"], { where });
try {
  const url = await new Promise((resolve, reject) => {
    service.child.stdout.once("data", () => resolve(/http\S+/.exec(service.stdout)[0]));
    service.done.then(() => reject(new Error(service.stderr)));
  });
  console.log(`Through one gateway, on ${RUNNING_STACK ? "Kafka" : "a folder"}`);
  // The producers leave the services a backlog, so they come last.
  if (parts.includes("observing")) await observing(url);
  if (parts.includes("producer")) await producer(url);
} finally {
  cleanUp();
}

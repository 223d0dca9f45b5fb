// `npm run bench:console`: see docs/console.md.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { startStack } from "../../../infra/stack/index.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { hasBrowser, launchBrowser } from "../../support/browser.js";
import { RUNNING_STACK } from "../../support/running-stack.js";
import { Rig, until } from "../rig.mjs";
import { fill } from "./fill.js";
import { ask, fleetQueries, inBrowser } from "./measures.js";
import { whileServing } from "./service.js";

const options = new Command("npm run bench:console --")
  .option("--runs <n>", "runs in the ledger", Number, 100_000)
  .option("--events <n>", "events in its one long run", Number, 10_000)
  .option("--kafka", "on Kafka and Redis, in place of a folder")
  .parse()
  .opts();

const folder = mkdtempSync(join(tmpdir(), "handoff-bench-"));

async function measure(where) {
  console.error("Writing the ledger");
  await withBackend(where, "write", ({ log }) => fill(log, options));
  console.error("Waiting for the projector and the auditor");
  await whileServing("serve", where, () => {});
  console.error("Measuring");
  return whileServing("gateway", where, async (gateway) => {
    const { url } = gateway;
    const [started, cpu] = [performance.now(), gateway.cpuSeconds()];
    const fleet = await until(() => ask(url, "fleet").then((it) => !it.reading && it), 1000);
    if (fleet.runs.total !== options.runs) throw new Error(`the console counts ${fleet.runs.total} runs`);
    const firstReading = {
      seconds: Math.round((performance.now() - started) / 1000),
      cpuSeconds: Math.round(gateway.cpuSeconds() - cpu),
      peakMb: Math.round(gateway.peakMb()),
    };
    const queries = await fleetQueries(url, gateway, options.runs);
    const browser = hasBrowser ? await launchBrowser() : undefined;
    const pages = browser && (await inBrowser(browser, url, options.runs).finally(() => browser.close()));
    return { lag: fleet.lag, violations: fleet.violations.total, firstReading, queries, pages };
  });
}

async function onKafka() {
  const stack = RUNNING_STACK ?? (await startStack({ dir: folder, ports: "free", redisAppendOnly: false }));
  const rig = new Rig(stack, folder);
  try {
    return await rig.withLedger(measure, { keys: join(folder, "keys") });
  } finally {
    rig.close();
    await stack.stop?.();
  }
}

try {
  const figures = await (options.kafka ? onKafka() : measure({ ledger: join(folder, "ledger") }));
  const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
  console.log(JSON.stringify({ ...options, machine, ...figures }, null, 2));
} finally {
  rmSync(folder, { recursive: true, force: true });
}

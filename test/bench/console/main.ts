// `npm run bench:console`: see docs/query.md.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Command } from "commander";
import { startStack } from "../../../infra/stack/index.js";
import { startPostgres } from "../../../infra/stack/postgres.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { hasBrowser, launchBrowser } from "../../support/browser.js";
import { RUNNING_STACK } from "../../support/running-stack.js";
import { until } from "../rig.mjs";
import { fill } from "./fill.js";
import { ask, inBrowser, rounded, timeQueries } from "./measures.js";
import { whileServing } from "./service.js";

const options = new Command("npm run bench:console --")
  .option("--runs <n>", "in the larger ledger; the smaller has a tenth", Number, 1_000_000)
  .option("--events <n>", "in each one's long run", Number, 10_000)
  .option("--dir <folder>", "keep the ledgers and indexes here, and use those that are there")
  .option("--no-pages", "leave out the browser")
  .parse()
  .opts();

const folder = options.dir ?? mkdtempSync(join(tmpdir(), "handoff-bench-"));
mkdirSync(folder, { recursive: true });
const postgres = await startPostgres({ dir: folder, ports: "free" });
const stack = RUNNING_STACK ?? (await startStack({ dir: folder, ports: "free", redisAppendOnly: false }));
process.env.HANDOFF_HOME = folder;
const INDEXES = { sqlite: {}, postgres: { index: postgres.url } };

/** Nothing for a step that an earlier run has done. */
async function once(name, step) {
  if (existsSync(join(folder, `${name}.done`))) return undefined;
  console.error(name);
  const result = await step();
  writeFileSync(join(folder, `${name}.done`), "");
  return result;
}

async function catchUp(name, where) {
  const records = await withBackend(where, "read", async ({ log }) =>
    (await Promise.all((await log.partitions()).map((it) => log.end(it)))).reduce((sum, end) => sum + end),
  );
  return whileServing(name, where, (service) => ({
    recordsPerSecond: Math.round(records / service.workingSeconds),
    cpuMicrosecondsPerRecord: rounded((1e6 * service.cpuSeconds()) / records),
    peakMb: Math.round(service.peakMb()),
  }));
}

async function prepare(runs, isSmall) {
  const where = {
    ledger: `${stack.ledger}/${basename(folder)}-${runs}`,
    redis: stack.redis,
    registry: stack.registry,
  };
  await once(`write-${runs}`, () =>
    withBackend(where, "write", ({ log }) => fill(log, { ...options, runs })),
  );
  // Only the pages of one run need a projector, and they are timed on the smaller ledger.
  if (isSmall) await once(`projector-${runs}`, () => catchUp("projector", where));
  const rates = {
    auditor: isSmall ? await once(`auditor-${runs}`, () => catchUp("auditor", where)) : undefined,
  };
  for (const [name, index] of Object.entries(INDEXES))
    rates[name] = await once(`${name}-${runs}`, () => catchUp("indexer", { ...where, ...index }));
  return { runs, where, rates };
}

async function withGateway({ runs, where }, index, work) {
  const started = performance.now();
  return whileServing("gateway", { ...where, ...index }, async (gateway) => {
    const fleet = await until(() => ask(gateway.url, "console/api/fleet").then((it) => !it.reading && it));
    if (fleet.runs.total !== runs) throw new Error(`the console counts ${fleet.runs.total} runs`);
    return work({ ...gateway, runs, firstPageMs: Math.round(performance.now() - started) });
  });
}

async function inPages({ url, runs }) {
  if (!options.pages || !hasBrowser) return undefined;
  const browser = await launchBrowser();
  return inBrowser(browser, url, runs).finally(() => browser.close());
}

try {
  const [small, large] = [await prepare(options.runs / 10, true), await prepare(options.runs, false)];
  const figures = { rates: { small: small.rates, large: large.rates } };
  for (const [name, index] of Object.entries(INDEXES)) {
    figures[name] = await withGateway(small, index, (lesser) =>
      withGateway(large, index, async (greater) => ({
        firstPageMs: [lesser.firstPageMs, greater.firstPageMs],
        queryMs: await timeQueries(lesser, greater),
        peakMb: [lesser, greater].map((it) => Math.round(it.peakMb())),
        pages: name === "sqlite" ? await inPages(lesser) : undefined,
      })),
    );
  }
  const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
  console.log(JSON.stringify({ ...options, machine, ...figures }, null, 1));
} finally {
  await Promise.all([postgres.server.stop(), stack.stop?.()]);
  if (!options.dir) rmSync(folder, { recursive: true, force: true });
}

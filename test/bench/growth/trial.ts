// Tries one shape at its two sizes, in a process of its own, and reports each step's CPU time to its parent.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { auditLog } from "../../../services/auditor/audit-log.js";
import { publishToLedger } from "../../../services/cli/commands/publish.js";
import { replayPartition } from "../../../services/engine/replay.js";
import { scopedRanges } from "../../../services/engine/scoped-scan.js";
import { largestOf, Published } from "../../../services/gateway/console/published.js";
import { consoleRoutes } from "../../../services/gateway/console/routes.js";
import { completeLine } from "../../../services/ledger/file-fold.js";
import { checkEvent } from "../../../services/ledger/validate.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { applyPolicy } from "../../../services/runtime/policy-admin.js";
import { serve } from "../../../services/runtime/serve.js";
import { type Probe, probesFor } from "./probes.js";
import { eventsOf, SHAPES } from "./shapes.js";

export interface Trial {
  /** Milliseconds of CPU time, by step. */
  costs: Record<string, number>;
  /** How many records of each type the log holds. */
  types: Record<string, number>;
  routes: string[];
  /** The routes that answered 200. */
  answered: string[];
}

export type Message = { step: string } | { small: Trial; large: Trial; peakMb: number };

const [name = "", folder = ""] = process.argv.slice(2);
const shape = SHAPES[name];
const tell = (message: Message) => new Promise((resolve) => process.send?.(message, resolve));

async function publish(where: object, size: number): Promise<void> {
  const events = eventsOf(shape, size).map((value, index) => {
    const { event, problem } = checkEvent(
      completeLine(JSON.parse(JSON.stringify(value)), index + 1),
      "writer",
    );
    if (!event) throw new Error(problem);
    return { event, where: name };
  });
  await publishToLedger({ ...where, timeout: 3600 }, events);
}

/** Each raises the limit on handoffs, which would otherwise refuse most of a large shape's. */
const adoptPolicies = (where: object, count: number) =>
  withBackend(where, "write", async (backend) => {
    for (let n = 0; n < count; n += 1) {
      const grants = [{ id: "standing", holder: "nobody", action: "read", resource: "docs" }];
      const next = (it) => ({ ...it, grants, limits: { ...it.limits, handoffs: 100_000 + n } });
      await applyPolicy(backend, { next, by: "user" });
    }
  });

const countTypes = (where: object) =>
  withBackend(where, "read", async ({ log }) => {
    const types: Trial["types"] = {};
    for await (const range of scopedRanges(log, {}))
      for await (const batch of replayPartition(log, range))
        for (const { line } of batch) types[line.type] = (types[line.type] ?? 0) + 1;
    return types;
  });

/** The console hashes only what a checkpoint covers, and a small log would be probed before its first. */
const untilSigned = (where: object) =>
  withBackend(where, "read", async ({ log }) => {
    const published = new Published(log);
    for (const partition of await log.partitions())
      while ((largestOf(await published.checkpoints(), partition)?.size ?? 0) < (await log.end(partition)))
        await sleep(200);
  });

/** The console answers before its background work is done, so it is asked until that is. */
async function ask(url: string, { path, body }: Probe) {
  const post = body && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  for (; ; await sleep(50)) {
    const response = await fetch(url + path, post);
    const text = await response.text();
    if (response.status >= 500 || response.status === 400) throw new Error(`${path}: ${text}`);
    const answer = JSON.parse(text || "{}");
    if (answer.reading !== true && answer.working !== true) return { status: response.status, answer };
  }
}

/** So that work which a step leaves running counts for that step. */
async function untilIdle(): Promise<void> {
  for (let busy = 1; busy > 0.5; ) {
    const before = performance.eventLoopUtilization();
    await sleep(15);
    busy = performance.eventLoopUtilization(before).utilization;
  }
}

async function trial(size: number): Promise<Trial> {
  const own = mkdtempSync(join(folder, "trial-"));
  const where = { ledger: join(own, "ledger"), keys: join(own, "keys") };
  const costs: Trial["costs"] = {};
  async function timed<Result>(step: string, work: () => Promise<Result>): Promise<Result> {
    await tell({ step: `${step} at ${size}` });
    const before = process.cpuUsage();
    const result = await work();
    await untilIdle();
    const { user, system } = process.cpuUsage(before);
    costs[step] = (user + system) / 1000;
    return result;
  }

  await adoptPolicies(where, shape.policies?.(size) ?? 0);
  await timed("publish", () => publish(where, size));
  await timed("audit", () => withBackend(where, "read", ({ log }) => auditLog(log, {})));
  const types = await timed("replay", () => countTypes(where));

  const stop = new AbortController();
  let served: Promise<void> | undefined;
  const url = await timed("serve", async () => {
    const address = await new Promise<string>((resolve, reject) => {
      served = serve({
        services: ["projector", "auditor", "gateway"],
        settings: { ...where, port: 0 },
        logger: pino({ level: "error" }),
        signal: stop.signal,
        onStarted: async (_, gateway = "") => resolve(gateway),
      }).catch(reject);
    });
    while (!(await fetch(`${address}/readyz`)).ok) await sleep(50);
    await untilSigned(where);
    return address;
  });
  const { paths } = (await ask(url, { path: "/openapi.json" })).answer;
  const documented = Object.values(paths).flatMap(Object.values);
  const routes = [...documented.map((it) => it.operationId), ...consoleRoutes.map(({ id }) => id)];
  const { found } = (await ask(url, { path: "/console/api/violations" })).answer;
  const answered: string[] = [];
  for (const [id, probe] of Object.entries(probesFor(shape.draft?.(size) ?? "It fails.", found.rows[0].key)))
    if ((await timed(id, () => ask(url, probe))).status === 200) answered.push(id);
  stop.abort();
  await served;
  return { costs, types, routes, answered };
}

// Cold code is slow, and would flatter the ratios.
await trial(shape.size / 10);
const [small, large] = [await trial(shape.size / 10), await trial(shape.size)];
await tell({ small, large, peakMb: process.resourceUsage().maxRSS / 1024 });
process.exit();

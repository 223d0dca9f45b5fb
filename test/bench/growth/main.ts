// How cost grows with a ledger. See docs/performance.md.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { isOrderType, schemasByType } from "../../../services/ledger/events.js";
import { WRITING_ROUTES } from "./probes.js";
import { SHAPES } from "./shapes.js";
import type { Message } from "./trial.js";

const HEAP_MB = 512;
const MOST_STEP_MS = 30_000;
/** For ten times the size. Linear is 10, and quadratic 100. */
const MOST_GROWTH = 30;
/** A step that is cheaper than this counts as this, since one collection of garbage can take as long. */
const LEAST_MS = 20;
/** By the clock, for a step that would not end. */
const PATIENCE_MS = 180_000;

type Result = Exclude<Message, { step: string }>;

const { only, json } = new Command("npm run bench:growth --")
  .addOption(
    new Option("--only <shapes...>", "without the check for what is left untried").choices(
      Object.keys(SHAPES),
    ),
  )
  .option("--json", "every step's cost, a line a shape")
  .parse()
  .opts();

/** Gives what went wrong, if the process did not finish. */
async function run(name: string): Promise<Result | string> {
  const folder = mkdtempSync(join(tmpdir(), "handoff-growth-"));
  const execArgv = [...process.execArgv, `--max-old-space-size=${HEAP_MB}`];
  const child = fork(new URL("trial.ts", import.meta.url), [name, folder], { execArgv });
  const patience = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
  let last: Message = { step: "its start" };
  child.on("message", (message: Message) => {
    last = message;
    patience.refresh();
  });
  const [status, signal] = await once(child, "close");
  clearTimeout(patience);
  rmSync(folder, { recursive: true });
  if (!("step" in last)) return last;
  return `${last.step} ${child.killed ? "did not end" : `ended the process with ${signal ?? status}`}`;
}

function untried(results: Result[]): string[] {
  // A ledger is created once, and every other type must be what some shape grows by.
  const grows = (type: string, { small, large }: Result): boolean =>
    large.types[type] >= (type === "ledger.created" ? 1 : 5 * small.types[type]);
  // Holds and erasures are no writer's events. `npm run bench -- --only retention` grows by warrants.
  const types = [...schemasByType.keys()].filter(
    (type) => !isOrderType(type) && !results.some((it) => grows(type, it)),
  );
  const tried = new Set([...WRITING_ROUTES, ...results.flatMap(({ large }) => large.answered)]);
  const routes = results[0]?.large.routes.filter((id) => !tried.has(id)) ?? [];
  return [
    ...types.map((type) => `no shape grows by the type ${type}`),
    ...routes.map((id) => `no probe was answered by the route ${id}`),
  ];
}

const stepsOf = ({ small, large }: Result) =>
  Object.entries(large.costs).map(([step, ms]) => ({
    step,
    ms: Math.round(ms),
    growth: Math.round(ms / Math.max(LEAST_MS, small.costs[step])),
  }));

const faults: string[] = [];
const results: Result[] = [];
for (const name of only ?? Object.keys(SHAPES)) {
  const { size, isSquare } = SHAPES[name];
  const isTooCostly = ({ ms, growth }): boolean =>
    ms > MOST_STEP_MS || growth > MOST_GROWTH * (isSquare ? 5 : 1);
  const result = await run(name);
  // The console reads its feeds again by the clock, and that lands on whichever step is running.
  const second = typeof result !== "string" && stepsOf(result).some(isTooCostly) ? await run(name) : result;
  if (typeof result === "string" || typeof second === "string") {
    faults.push(`${name}: ${second}`);
    continue;
  }
  results.push(result);
  const again = stepsOf(second);
  const steps = stepsOf(result).map((it, index) => (isTooCostly(it) ? again[index] : it));
  for (const { step, ms, growth } of steps.filter(isTooCostly))
    faults.push(`${name}: ${step} grew ${growth} times, to ${ms} ms`);
  const [slowest] = steps.toSorted((a, b) => b.ms - a.ms);
  const [steepest] = steps.toSorted((a, b) => b.growth - a.growth);
  const peakMb = Math.round(result.peakMb);
  console.log(
    json
      ? JSON.stringify({ shape: name, size, peakMb, steps })
      : `${name}, ${size}: slowest ${slowest.step} (${slowest.ms} ms), steepest ${steepest.step} (${steepest.growth} times), ${peakMb} MiB`,
  );
}
if (!only) faults.push(...untried(results));
for (const fault of faults) console.error(`FAILED ${fault}`);
process.exitCode = faults.length > 0 ? 1 : 0;

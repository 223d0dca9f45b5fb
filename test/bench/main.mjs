// `npm run bench`: see docs/performance.md.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { startStack } from "../../infra/stack/index.ts";
import { RUNNING_STACK } from "../support/running-stack.ts";

const TARGETS = {
  producer: [">=", 0.8],
  projector: [">=", 0.6],
  auditor: [">=", 0.7],
  latencyP50: ["<=", 2],
  latencyP99: ["<=", 3],
  memory: ["<=", 1.3],
  storage: ["<=", 3],
  streams: [">=", 1],
  session: [">=", 6],
  embedded: [">=", 10],
};
const MEASURES = ["pipeline", "latency", "session", "embedded", "memory", "extras"];

const options = new Command("npm run bench --")
  .option("--json", "print the ratios and raw figures as JSON")
  .option("--peers", "also install and measure Kafka Streams, RedisSession and LangGraph")
  .option("--only <measures>", `some of ${MEASURES}`, (text) => text.split(","), MEASURES)
  .option("--rounds <n>", "rounds to take the median of", Number, 3)
  .option("--runs <n>", "interleaved runs", Number, 1000)
  .parse()
  .opts();

if (!existsSync(new URL("../../../shared/data/traces/mini-swe-agent", import.meta.url))) {
  console.error("The benchmark takes its text from ../shared/data/traces/mini-swe-agent, which is absent.");
  process.exit(2);
}
const measures = await import("./measures.mjs");
const { Rig } = await import("./rig.mjs");
const peers = options.peers ? await (await import("./peers/index.mjs")).installPeers() : undefined;

function medians(rounds) {
  const values = {};
  for (const round of rounds) {
    for (const [group, figures] of Object.entries(round)) {
      for (const [name, value] of Object.entries(figures)) {
        values[group] ??= {};
        if (value !== undefined) values[group][name] = [...(values[group][name] ?? []), value];
      }
    }
  }
  const median = (list) => Number(list.sort((a, b) => a - b)[list.length >> 1].toPrecision(3));
  const each = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([key, it]) => [key, change(it)]));
  return each(values, (group) => each(group, median));
}

async function measure(rig) {
  const setup = { ...options, peers };
  const rounds = [];
  for (const name of MEASURES.filter((it) => options.only.includes(it))) {
    const started = Date.now();
    if (name === "memory") rounds.push(await measures.memory(rig, setup));
    else if (name === "extras")
      rounds.push(await measures.extras(rig, setup, medians(rounds).eventsPerSecond?.endToEnd ?? 5000));
    else
      for (let round = 0; round < options.rounds; round += 1) rounds.push(await measures[name](rig, setup));
    console.error(
      `${name}: ${Math.round((Date.now() - started) / 1000)} s; ${JSON.stringify(medians(rounds).ratios)}`,
    );
  }
  return rounds;
}

function printTable({ ratios = {}, ...raw }) {
  for (const [key, [sign, target]] of Object.entries(TARGETS).filter(([name]) => name in ratios)) {
    const met = sign === ">=" ? ratios[key] >= target : ratios[key] <= target;
    console.log(
      `${key.padEnd(12)}${`${ratios[key]}`.padEnd(8)}target ${sign} ${target}${met ? "" : "  MISSED"}`,
    );
  }
  for (const [group, figures] of Object.entries(raw)) {
    console.log(`\n${group}`);
    for (const [name, value] of Object.entries(figures)) console.log(`  ${name.padEnd(20)}${value}`);
  }
}

const folder = mkdtempSync(join(tmpdir(), "handoff-bench-"));
const stack = RUNNING_STACK ?? (await startStack({ dir: folder, ports: "free", redisAppendOnly: false }));
const rig = new Rig(stack, folder);
const cleanUp = async () => {
  rig.close();
  await stack.stop?.();
  rmSync(folder, { recursive: true, force: true });
};
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(2)));
try {
  const rounds = await measure(rig);
  const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
  if (options.json) console.log(JSON.stringify({ ...medians(rounds), machine, rounds }, null, 2));
  else printTable(medians(rounds));
} finally {
  await cleanUp();
}

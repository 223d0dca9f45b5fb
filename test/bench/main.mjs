// `npm run bench`: see docs/performance.md.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { startStack } from "../../infra/stack/index.ts";
import { RUNNING_STACK } from "../support/running-stack.ts";
import { NOT_COMPARABLE } from "./generated-text.mjs";
import { hasTranscripts } from "./workload.mjs";

const TARGETS = {
  producer: [">=", 0.8],
  projector: [">=", 0.45],
  auditor: [">=", 0.5],
  indexer: [">=", 1],
  latencyP50: ["<=", 2],
  latencyP99: ["<=", 3],
  memory: ["<=", 1.3],
  storage: ["<=", 3],
  streams: [">=", 1.2],
  session: [">=", 7],
  embedded: [">=", 10],
  temporal: [">=", 8],
  neighbours: ["<=", 1.5],
  loadedP99: ["<=", 4],
  rebuild: ["<=", 1.5],
  waiting: ["<=", 0.1],
  redisChat: ["<=", 1],
  archiveBytes: ["<=", 0.6],
  archiveRead: ["<=", 1.3],
  retention: ["<=", 1.3],
};
const REPEATED = ["pipeline", "latency", "session", "loaded", "temporal", "neighbours", "embedded"];
const MEASURES = [
  ...REPEATED,
  "tools",
  "rebuild",
  "waiting",
  "redisChat",
  "memory",
  "extras",
  "archive",
  "retention",
];

function someMeasures(text) {
  const names = text.split(",");
  if (names.every((name) => MEASURES.includes(name))) return names;
  throw new InvalidArgumentError(`The measures are ${MEASURES.join(", ")}.`);
}

const options = new Command("npm run bench --")
  .option("--json", "print the ratios and raw figures as JSON")
  .option("--peers", "also install and measure Kafka Streams, RedisSession, Temporal and LangGraph")
  .option("--only <measures>", `some of ${MEASURES}`, someMeasures, MEASURES)
  .option("--rounds <n>", "rounds to take the median of", Number, 3)
  .option("--minutes <n>", "start no further round that would end later than this", Number, 25)
  .option("--runs <n>", "interleaved runs", Number, 1000)
  .parse()
  .opts();

if (!hasTranscripts) console.error(NOT_COMPARABLE);
const measures = {
  ...(await import("./measures.mjs")),
  ...(await import("./fleet-measures.mjs")),
  ...(await import("./archive-measures.mjs")),
};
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
  const median = (list) => {
    list.sort((a, b) => a - b);
    return Number(((list[(list.length - 1) >> 1] + list[list.length >> 1]) / 2).toPrecision(3));
  };
  const each = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([key, it]) => [key, change(it)]));
  return each(values, (group) => each(group, median));
}

/** Each measure is taken once. Further rounds are taken while there is time. */
async function measure(rig) {
  const setup = { ...options, peers };
  const rounds = [];
  const taken = {};
  const seconds = {};
  const take = async (name) => {
    const started = process.uptime();
    const topRate = medians(rounds).eventsPerSecond?.endToEnd;
    rounds.push(await measures[name](rig, setup, topRate));
    seconds[name] = Math.max(seconds[name] ?? 0, process.uptime() - started);
    taken[name] = (taken[name] ?? 0) + 1;
    const { ratios = {} } = medians(rounds.slice(-1));
    console.error(`${name}: ${Math.round(process.uptime() - started)} s; ${JSON.stringify(ratios)}`);
  };
  // The load is set by the top rate.
  const wanted = options.only.includes("loaded") ? ["session", ...options.only] : options.only;
  const names = MEASURES.filter((name) => wanted.includes(name));
  for (const name of names) await take(name);
  const repeated = names.filter((name) => REPEATED.includes(name));
  for (const name of repeated) {
    while (taken[name] < options.rounds && process.uptime() + 1.2 * seconds[name] < 60 * options.minutes)
      await take(name);
    if (taken[name] < options.rounds)
      console.error(
        `${name}: only ${taken[name]} of ${options.rounds} rounds fit; raise --minutes for the rest`,
      );
  }
  return { rounds, taken };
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
  if (!hasTranscripts) console.log(`\n${NOT_COMPARABLE}`);
}

const folder = mkdtempSync(join(tmpdir(), "handoff-bench-"));
// By default a broker looks for files to delete every five minutes, which is longer than `retention` runs.
const kafkaProperties = { "log.retention.check.interval.ms": "1000", "log.initial.task.delay.ms": "1000" };
const stack =
  RUNNING_STACK ??
  (await startStack({ dir: folder, ports: "free", redisAppendOnly: false, kafkaProperties }));
const rig = new Rig(stack, folder);
const cleanUp = async () => {
  rig.close();
  await stack.stop?.();
  rmSync(folder, { recursive: true, force: true });
};
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(2)));
try {
  const { rounds, taken } = await measure(rig);
  const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
  const text = hasTranscripts ? "transcripts" : "generated";
  if (options.json)
    console.log(JSON.stringify({ ...medians(rounds), machine, text, roundsTaken: taken, rounds }, null, 2));
  else printTable({ ...medians(rounds), roundsTaken: taken });
} finally {
  await cleanUp();
}

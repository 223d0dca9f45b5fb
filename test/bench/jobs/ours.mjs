// The product, as built, with its default policy and settings.
import { setTimeout as sleep } from "node:timers/promises";
import { openLedger } from "../../../dist/services/index.js";
import { step as toolStep } from "../tools-workload.mjs";
import { BLOCK_EVENTS, BLOCKS, interleaved, percentiles, SIDES, sideAt, step, textAt } from "../workload.mjs";

const EXPECTED = ["observed", "raw"];

/** Leaves a backlog: requests are logged, and nobody waits for them. */
export async function produce({ where, runs, tools }) {
  const ledger = await openLedger(where);
  const agents = new Map();
  const requests = [];
  let events = 0;
  const started = performance.now();
  for (const event of interleaved(runs, tools && toolStep)) {
    const { type, run, actor, ...fields } = event;
    const key = `${run} ${actor}`;
    if (!agents.has(key)) agents.set(key, ledger.run(run).agent(actor));
    if (type === "run.started") await ledger.startRun({ run, ...fields });
    else if (type === "handoff.requested") requests.push(ledger.append([event]));
    else await agents.get(key)[type](fields);
    events += 1;
  }
  await Promise.all([...requests, ledger.flush()]);
  return { rate: events / ((performance.now() - started) / 1000), events };
}

export async function acceptAll({ where, runs }) {
  const ledger = await openLedger(where);
  const requests = [...interleaved(runs)].filter(({ type }) => type === "handoff.requested");
  await ledger.append(
    requests.map(({ run, id, to }) => ({ type: "handoff.accepted", run, actor: to, handoff: id })),
  );
  return requests.length;
}

/** One run as agents would drive it: each waits for its envelope, and the receiver accepts. */
async function drive(ledger, number, { latencies, pace, finish, tools }) {
  const run = await ledger.startRun({ run: `run-${number}`, objective: "Fix the issue" });
  const agents = Object.fromEntries(SIDES.map(({ actor }) => [actor, run.agent(actor)]));
  for (let index = 0; index < BLOCKS * BLOCK_EVENTS; index += 1) {
    const [type, { actor, gated, ...fields }] = (tools ? toolStep : step)(number, index);
    if (pace) await pace(number, index);
    if (gated) {
      const answer = await agents[sideAt(index)].authorise(fields);
      if (!answer.allowed) throw new Error(answer.reason);
      continue;
    }
    if (type !== "handoff.requested") {
      await (actor ? run.agent(actor) : agents[sideAt(index)])[type](fields);
      continue;
    }
    const asked = performance.now();
    const envelope = await agents[sideAt(index)].handoff(fields);
    latencies.push(performance.now() - asked);
    const expected = EXPECTED[Math.floor(index / BLOCK_EVENTS) % 2];
    if (envelope.interface !== expected) throw new Error(`sealed ${envelope.interface}, not ${expected}`);
    if (tools && index === BLOCKS * BLOCK_EVENTS - 1 && !JSON.stringify(envelope.withheld).includes("budget"))
      throw new Error("nothing was cut to the budget");
    if (!(await agents[fields.to].accept(envelope))) throw new Error("an acceptance was lost");
  }
  if (finish) await agents.cheap.finish({ outcome: "success" });
}

/** `waves` times over, `runs` runs at once. */
export async function endToEnd({ where, runs, firstWave = 0, waves = 1, finish, tools }) {
  const ledger = await openLedger({ ...where, timeoutMs: 120_000 });
  const started = performance.now();
  for (let wave = firstWave; wave < firstWave + waves; wave += 1) {
    const numbers = Array.from({ length: runs }, (_, index) => wave * runs + index);
    await Promise.all(numbers.map((number) => drive(ledger, number, { latencies: [], finish, tools })));
  }
  await ledger.close();
  const events = waves * runs * BLOCKS * BLOCK_EVENTS;
  return { rate: events / ((performance.now() - started) / 1000), events };
}

/**
 * Runs that arrive evenly, so that `rate` events a second are logged, each in four seconds. The first third warm up.
 * Then the same runs come one at a time, with a pause before each handoff.
 */
export async function loaded({ where, runs, rate }) {
  const ledger = await openLedger({ ...where, timeoutMs: 120_000 });
  const EVENTS = BLOCKS * BLOCK_EVENTS;
  const [busy, quiet] = [[], []];
  const started = performance.now();
  const dueAt = (number, index) => started + 1000 * ((number * EVENTS) / rate + (4 * index) / EVENTS);
  const until = (time) => sleep(Math.max(0, time - performance.now()));
  const pace = (number, index) => index % 5 === 0 && until(dueAt(number, index));
  const arrive = async (_, number) => {
    await until(dueAt(number, 0));
    await drive(ledger, number, { latencies: number < runs / 3 ? [] : busy, pace, finish: true });
  };
  await Promise.all(Array.from({ length: runs }, arrive));
  const rest = (_, index) => index % BLOCK_EVENTS === BLOCK_EVENTS - 1 && ledger.flush().then(() => sleep(8));
  for (let number = runs; number < runs + runs / 4; number += 1)
    await drive(ledger, number, { latencies: quiet, pace: rest, finish: true });
  return { busy: percentiles(busy), quiet: percentiles(quiet) };
}

/** A handoff in a run of each size, and the slowest of a small run's handoffs in the same partition meanwhile. */
export async function largeRuns({ where, sizes }) {
  const ledger = await openLedger(where);
  const results = {};
  const timed = async (work) => {
    const started = performance.now();
    await work();
    return performance.now() - started;
  };
  for (const size of sizes) {
    const large = (await ledger.startRun({ objective: "Large" })).agent("strong", SIDES[1]);
    // Whole turns would take the larger run past its limit of 64 MiB.
    for (let index = 0; index < size; index += 1)
      await large.turn({ role: "assistant", text: textAt(0, index).slice(0, 1000) });
    const handOff = (agent) => agent.handoff({ to: "cheap", shape: "delegate", toModel: SIDES[0].model });
    await handOff(large);
    const small = (await ledger.startRun({ objective: "Small" })).agent("strong");
    const samples = [];
    for (let round = 0; round < 5; round += 1) {
      samples.push(await Promise.all([timed(() => handOff(large)), timed(() => handOff(small))]));
    }
    const ms = percentiles(samples.map(([own]) => own)).p50;
    results[size] = { ms, slowestNeighbourMs: Math.max(...samples.map(([, neighbour]) => neighbour)) };
  }
  return results;
}

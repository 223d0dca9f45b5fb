// What a fleet does beside logging and handing off: it asks the gate, waits for work, chats, and delegates.
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { openLedger } from "../../../dist/services/index.js";
import { BLOCK_EVENTS, BLOCKS, percentiles, step, texts } from "../workload.mjs";
import { kafkaOf } from "./bare.mjs";

const times = (count, each) => Array.from({ length: count }, (_, index) => each(index));
const EVENTS = BLOCKS * BLOCK_EVENTS;
const turnOf = (run, index) => {
  const [type, fields] = step(run, index % 44);
  return { type, run: `run-${run}`, actor: "cheap", ...fields, id: undefined };
};

/** Runs of 200 events that end in a grant: all at once if `interleaved`, and else one after another. */
export async function grantedRuns({ where, runs, interleaved }) {
  const ledger = await openLedger(where);
  const eventOf = (run, index) => {
    const common = { run: `run-${run}`, actor: "user" };
    if (index === 0) return { type: "run.started", ...common, objective: "Fix the issue" };
    const grant = { type: "grant", ...common, holder: "cheap", action: "shell", resource: "**" };
    return index === EVENTS - 1 ? grant : turnOf(run, index);
  };
  if (interleaved)
    for (let at = 0; at < EVENTS; at += 1) await ledger.append(times(runs, (run) => eventOf(run, at)));
  else for (let run = 0; run < runs; run += 1) await ledger.append(times(EVENTS, (at) => eventOf(run, at)));
  await ledger.close();
  return null;
}

/** The first call on each of some runs, in the two ledgers by turns. Meanwhile each busy run logs a turn a second. */
export async function firstGateCalls({ busy, alone, runs, samples, warmUp }) {
  const [writer, ...ledgers] = await Promise.all([busy, busy, alone].map((where) => openLedger(where)));
  let logged = 0;
  const load = setInterval(() => {
    void writer.append(times(Math.ceil(runs / 50), () => turnOf(logged++ % runs, logged)));
  }, 20);
  const took = [[], []];
  for (let run = 0; run < warmUp + samples; run += 1) {
    for (const [side, ledger] of ledgers.entries()) {
      await sleep(8);
      const started = performance.now();
      const answer = await ledger
        .run(`run-${run}`)
        .agent("cheap")
        .authorise({ action: "shell", resource: "ls" });
      if (!answer.allowed) throw new Error(answer.reason);
      if (run >= warmUp) took[side].push(performance.now() - started);
    }
  }
  clearInterval(load);
  return took.map((it) => percentiles(it).p50);
}

/** This process's and Redis's share of a core. Every partition has an offer for someone else, as in a fleet. */
export async function waitingWorkers({ where, workers, seconds }) {
  const ledger = await openLedger(where);
  const redis = new Redis(where.redis);
  const handOff = async (to) =>
    (await ledger.startRun({ objective: "Wait" })).agent("lead").handoff({ to, shape: "delegate" });
  await Promise.all(times(100, () => handOff("nobody")));
  const taken = Promise.race(times(workers, (index) => ledger.subscribe(`pool#${index}`).next()));
  const cpuSeconds = async () => {
    const { user, system } = process.cpuUsage();
    const used = [...(await redis.info("cpu")).matchAll(/^used_cpu_(?:sys|user):(\S+)/gm)];
    return [(user + system) / 1e6, used.reduce((sum, [, it]) => sum + Number(it), 0)];
  };
  await sleep(3000);
  const before = await cpuSeconds();
  await sleep(seconds * 1000);
  const [client, server] = (await cpuSeconds()).map((it, index) => (it - before[index]) / seconds);
  // They must have been waiting for work, and not merely asleep.
  await Promise.all([handOff("pool"), taken]);
  return { client, server };
}

/** A hundred turns of 220 characters, in which triage hands each message to a specialist and gets the chat back. */
export async function chat({ where }) {
  const ledger = await openLedger(where);
  const run = await ledger.startRun({ objective: "Help the customer" });
  const text = texts.join(" ");
  const pass = async (from, to) =>
    run.agent(to).accept(await run.agent(from).handoff({ to, shape: "pipeline", implicit: true }));
  for (let turn = 0; turn < 100; turn += 1) {
    const said = (from, to) => text.slice(turn * 220 + from, turn * 220 + to).toWellFormed();
    await run.agent("customer").turn({ role: "user", text: said(0, 60) });
    await pass("triage", "specialist");
    await run.agent("specialist").turn({ role: "assistant", text: said(60, 220) });
    await pass("specialist", "triage");
  }
  const redis = new Redis(where.redis);
  const keys = await redis.keys(`${kafkaOf(where).prefix}:*`);
  const sizes = await Promise.all(keys.map((key) => redis.memory("USAGE", key, "SAMPLES", 0)));
  return sizes.reduce((sum, size) => sum + size) / 1e6;
}

/** Leaves runs whose handoffs are on offer. */
export async function openRuns({ where, runs }) {
  const ledger = await openLedger(where);
  await Promise.all(
    times(runs, async (number) => {
      const agent = (await ledger.startRun({ run: `open-${number}`, objective: "Wait" })).agent("cheap");
      for (let index = 0; index < 45; index += 1) await agent.turn(step(number, index)[1]);
      await agent.handoff({ to: "nobody", shape: "delegate" });
    }),
  );
  return null;
}

/** From the flush until each of those runs has had one more handoff. */
export async function afterFlush({ where, runs }) {
  const ledger = await openLedger({ ...where, timeoutMs: 300_000 });
  const redis = new Redis(where.redis);
  await redis.del(await redis.keys(`${kafkaOf(where).prefix}:*`));
  const started = performance.now();
  const handOff = (number) =>
    ledger.run(`open-${number}`).agent("cheap").handoff({ to: "nobody", shape: "delegate" });
  await Promise.all(times(runs, handOff));
  return performance.now() - started;
}

/** Leads that each delegate 1.2 KB twenty times in a row, to a pool that returns it. The best concurrency counts. */
export async function roundTrips({ where }) {
  const ledger = await openLedger(where);
  const task = texts.join(" ").slice(0, 1200).toWellFormed();
  for (let index = 0; index < 32; index += 1) {
    void (async () => {
      for await (const offer of ledger.subscribe(`pool#${index}`))
        if (await offer.accept()) await offer.complete({ result: offer.envelope.objective });
    })();
  }
  const lead = async () => {
    const agent = (await ledger.startRun({ objective: "Delegate" })).agent("lead");
    for (let trip = 0; trip < 20; trip += 1) {
      const { result } = await agent.delegate({ to: "pool", objective: task });
      if (result?.length !== task.length) throw new Error("a result was lost");
    }
  };
  const rates = [];
  let events = 0;
  // Temporal is given as long.
  for (let atOnce = 8, until = performance.now() + 20_000; performance.now() < until; atOnce = 32) {
    const started = performance.now();
    await Promise.all(times(atOnce, lead));
    rates.push((atOnce * 20) / ((performance.now() - started) / 1000));
    events += atOnce * 20;
  }
  return { rate: Math.max(...rates), events };
}

/** The median time to read one of the first runs whole, in a process that has not read it before. */
export async function archivedRuns({ where, runs }) {
  const ledger = await openLedger(where);
  const took = [];
  for (let run = 0; run < runs; run += 1) {
    const started = performance.now();
    if (!(await ledger.envelope(`run-${run}`, "e49"))) throw new Error("an archived envelope is missing");
    if (run >= runs / 3) took.push(performance.now() - started);
  }
  return percentiles(took).p50;
}

/** Runs of 200 events that hand off once and finish. */
export async function steadyRuns({ where, perSecond, seconds }) {
  const ledger = await openLedger(where);
  const started = performance.now();
  for (let number = 0; number < perSecond * seconds; number += 1) {
    await sleep(Math.max(0, started + (1000 * number) / perSecond - performance.now()));
    const run = await ledger.startRun({ run: `run-${number}`, objective: "Fix the issue" });
    await ledger.append(times(EVENTS - 5, (at) => turnOf(number, at)));
    await run.agent("strong").accept(await run.agent("cheap").handoff({ to: "strong", shape: "downshift" }));
    await run.agent("user").finish({ outcome: "success" });
  }
  await ledger.close();
  return null;
}

// One round on a new ledger: load, faults, healing, draining, and the checks.
import { setTimeout as sleep } from "node:timers/promises";
import { withBackend } from "../../services/runtime/open-backend.js";
import { handoff } from "../support/cli.js";
import { liveViolations, prefixOf } from "../support/ledgers.js";
import {
  activeRuns,
  checkEnvelopes,
  checkHandoffs,
  checkRebuild,
  checkSends,
  checkViolations,
  dumpRedis,
} from "./checker.js";
import { CREW_FAULTS, Crew, checkCrew, isOfCrew } from "./crew.js";
import { QUICK_FAULTS, SLOW_FAULTS } from "./faults.js";
import { Fleet } from "./fleet.js";
import { Workload } from "./workload.js";
import { seeded } from "./world.js";

const FAULTS = { ...QUICK_FAULTS, ...SLOW_FAULTS, ...CREW_FAULTS };

/** Waits until both services have read everything and owe nothing, and these inboxes are empty. */
async function drain(world, where, inboxes, patienceMs) {
  const prefix = prefixOf(where);
  const isDrained = async (log) => {
    const ends = await Promise.all((await log.partitions()).map((partition) => log.end(partition)));
    const found = await world.onEveryRedis(async (redis) => {
      const keys = await redis.keys(`${prefix}:{*`);
      if (keys.some((key) => key.endsWith(":owed") || inboxes.some((it) => key.endsWith(`:inbox:${it}`))))
        return -Infinity;
      let done = 0;
      for (const key of keys.filter((it) => /:(projector|auditor)$/.test(it))) {
        const [offset, ready] = await redis.hmget(key, "offset", "ready");
        if (ready === "1" && Number(offset) === ends[/\{(\d+)\}/.exec(key)[1]]) done += 1;
      }
      return done;
    });
    return found.reduce((sum, done) => sum + done) === 2 * ends.length;
  };
  return withBackend(where, "read", async ({ log }) => {
    // Three times in a row, since an outcome or an acceptance may be on its way to the log.
    let streak = 0;
    for (const deadline = Date.now() + patienceMs; streak < 3 && Date.now() < deadline; await sleep(200)) {
      streak = (await isDrained(log).catch(() => false)) ? streak + 1 : 0;
    }
    return streak === 3 ? [] : ["the services did not catch up"];
  });
}

/** Returns what the checks found wrong, and adds to `notes` what happened. */
export async function runRound(
  world,
  { seed, faults, sabotage = undefined, patienceMs = 90_000, notes = {} },
) {
  const where = world.newLedger();
  const prefix = prefixOf(where);
  const note = (name, value) => {
    notes[name] = [...(notes[name] ?? []), value];
  };
  const workload = new Workload(where, seed);
  await workload.start();
  const fleets = [new Fleet(where, { sabotage })];
  const [fleet] = fleets;
  const crew = sabotage ? undefined : new Crew(where);
  try {
    while (workload.wins.length === 0 && fleet.deaths.length === 0) await sleep(100);
    const random = seeded(seed);
    for (const name of faults) {
      await FAULTS[name]({ world, fleet, workload, crew, where, random, note });
      note("faults", name);
      // Short, so that the next fault often strikes during the recovery from this one.
      await sleep(random.below(1200));
    }
    await Promise.all([workload.stopAgents(), crew?.finish()]);
    const found = await drain(world, where, ["worker"], patienceMs);
    await fleet.stop();

    const stored = async () => ({
      dump: await dumpRedis(world, prefix),
      active: await activeRuns(world, prefix),
    });
    const live = await stored();
    const violations = await liveViolations(where);
    await world.onEveryRedis((redis) => redis.flushall());
    fleets.push(new Fleet(where, { idleSeconds: 100_000, each: 1 }));
    found.push(...(await drain(world, where, [], 90_000)));
    found.push(...checkRebuild(live, await stored()));

    // These offers were left open, so that there were inboxes to compare.
    workload.workers.push(workload.worker(workload.ledgers[0], "latecomer"));
    found.push(...(await drain(world, where, ["worker", "latecomer"], 90_000)));
    await workload.close();
    const lines = (await handoff(["replay"], { where })).lines();
    const report = JSON.parse((await handoff(["audit", "--json"], { where })).stdout);
    for (const { fate } of [...workload.sends.values()].flat()) notes[fate] = (notes[fate] ?? 0) + 1;
    notes.repeats = (notes.repeats ?? 0) + lines.filter(({ run, seq }) => run && !seq).length;
    notes.envelopes =
      (notes.envelopes ?? 0) + lines.filter(({ type, seq }) => seq && type === "handoff.sealed").length;
    notes.violations = (notes.violations ?? 0) + violations.length;
    const ofAgents = lines.filter((line) => !isOfCrew(line));
    return [
      ...fleets.flatMap(({ deaths }) => deaths.map((log) => `a service died: ${log}`)),
      ...checkSends(workload, ofAgents),
      ...checkHandoffs(workload, ofAgents),
      ...checkEnvelopes(workload, ofAgents),
      ...(crew ? checkCrew(crew, lines, notes) : []),
      ...checkViolations(report, violations),
      ...found,
    ];
  } finally {
    await crew?.stop();
    await workload.close();
    await Promise.all(fleets.map((it) => it.stop()));
  }
}

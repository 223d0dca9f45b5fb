// Settings: FAULTS (at least this many), SEED, BROKERS (1 or 3) and REDIS_CLUSTER (1).
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openLedger } from "../../services/index.js";
import { handoff, root } from "../support/cli.js";
import { connected, kafkaClient, prefixOf, startService } from "../support/ledgers.js";
import { CREW_FAULTS } from "./crew.js";
import { QUICK_FAULTS, SLOW_FAULTS } from "./faults.js";
import { runRound } from "./round.js";
import { poisonAuditor, poisonProjector } from "./supervision.js";
import { seeded, startWorld } from "./world.js";

const { FAULTS = 0, SEED = 1, BROKERS = 1, REDIS_CLUSTER } = process.env;
const example = `${root}examples/events.jsonl`;
let world;

beforeAll(async () => {
  world = await startWorld({ brokers: Number(BROKERS), redisCluster: Boolean(REDIS_CLUSTER) });
});
afterAll(() => world?.stop());

/** Every fault once in each round; long series add more of the quick ones. */
function schedule(seed) {
  const random = seeded(seed);
  const quick = Object.keys({ ...QUICK_FAULTS, ...CREW_FAULTS }).filter(
    (name) => world.redisProxy || name !== "lost Redis replies",
  );
  const names = [
    ...Object.keys(SLOW_FAULTS),
    ...Array.from({ length: FAULTS >= 100 ? 8 : 1 }, () => quick).flat(),
  ];
  return Array.from([...names], () => names.splice(random.below(names.length), 1)[0]);
}

test("nothing is lost under faults", { timeout: 480_000 + FAULTS * 15_000 }, async () => {
  const notes = { faults: [] };
  for (let seed = Number(SEED); notes.faults.length < Math.max(1, FAULTS); seed += 1) {
    expect(await runRound(world, { seed, faults: schedule(seed), notes }), `seed ${seed}`).toEqual([]);
  }
  console.log(JSON.stringify({ ...notes, faults: notes.faults.length }));
  // Otherwise the checks had nothing to find.
  for (const count of ["unknown", "failed", "repeats", "envelopes", "violations", "delegates", "expiries"])
    expect(notes[count], count).toBeGreaterThan(0);
});

test.each([
  ["fencing", ["Redis flushed"], /Redis differs from a rebuild/],
  ["deduplication", ["lost acknowledgements", "lost acknowledgements"], /a violation: .*seal/],
])("the checker fails without %s", async (sabotage, faults, complaint) => {
  const found = await runRound(world, { seed: 1, faults, sabotage, patienceMs: 4000 });
  expect(found.join("\n")).toMatch(complaint);
});

describe.concurrent("when events are destroyed, the services halt and say why", () => {
  async function afterDamage(damage) {
    const where = world.newLedger();
    const services = await Promise.all(["projector", "auditor"].map((name) => startService(name, where)));
    await handoff(["publish", example], { where });
    const topic = `${prefixOf(where)}.events`;
    for (const { child } of services) child.kill("SIGSTOP");
    await connected(kafkaClient(where).admin(), (admin) => damage(admin, topic, where));
    for (const { child } of services) child.kill("SIGCONT");
    const ended = await Promise.all(services.map(({ done }) => done));
    const restarted = await handoff(["projector"], { where });
    return [...ended, restarted].map(({ status, stderr }) => `${status} ${stderr.trim().split("\n").at(-1)}`);
  }
  const reopen = (where) => () =>
    openLedger(where).then((ledger) => ledger.startRun({ objective: "x" }).then(() => ledger.close()));

  test("retention passes the checkpoint", async ({ expect }) => {
    const endings = await afterDamage(async (admin, topic, where) => {
      await reopen(where)();
      const offsets = await admin.fetchTopicOffsets(topic);
      await admin.deleteTopicRecords({
        topic,
        partitions: offsets.map(({ partition, high }) => ({ partition, offset: high })),
      });
    });
    for (const ending of endings) expect(ending).toMatch(/^2 .*"halted".*retention/);
  });

  test("the topic is recreated", async ({ expect }) => {
    const endings = await afterDamage(async (admin, topic, where) => {
      await admin.deleteTopics({ topics: [topic] });
      await vi.waitFor(reopen(where), { timeout: 30_000 });
    });
    for (const ending of endings) expect(ending).toMatch(/^2 .*"halted".*recreated/);
  });
});

// Side by side, since each death costs the group's six seconds.
describe.concurrent("a run that keeps killing its worker is set aside, and can be retried", () => {
  const fresh = () => ({ ...world.newLedger(), partitions: 1 });

  test("by the projector", ({ expect }) =>
    poisonProjector(expect, fresh(), { fault: "bursts", stage: "decide" }));
  test("by the auditor", ({ expect }) => poisonAuditor(expect, fresh()));
});

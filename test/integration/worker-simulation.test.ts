// The partition worker through seeded faults, with its state in real Redis.
import { expect, test } from "vitest";
import { freshLedger } from "../support/ledgers.js";
import { COVERAGE, checkSeed, seedsUpTo } from "../support/simulation/check.js";
import { embeddedLogAndRedis } from "../support/simulation/stores.js";

const where = freshLedger("kafka", { partitions: 1 });
const reached = new Set();

test.each(seedsUpTo(5))("seed %i ends on Redis as it does in a folder without faults", async (seed) => {
  for (const what of await checkSeed(() => embeddedLogAndRedis(where), seed)) reached.add(what);
});

test.skipIf(process.env.SIMULATION_SEEDS)(
  "those seeds reached every fault and state, and the journal",
  () => {
    expect([...COVERAGE, "reload from the journal"].filter((what) => !reached.has(what))).toEqual([]);
  },
);

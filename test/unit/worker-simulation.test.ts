// The partition worker through seeded faults, on the embedded log and store.
import { expect, test } from "vitest";
import { COVERAGE, checkSeed, seedsUpTo, simulate } from "../support/simulation/check.js";
import { FAULTS } from "../support/simulation/simulator.js";
import { embeddedStores } from "../support/simulation/stores.js";

const reached = new Set();

test.each(seedsUpTo(12))("seed %i ends as it does without faults", async (seed) => {
  for (const what of await checkSeed(embeddedStores, seed)) reached.add(what);
});

test.skipIf(process.env.SIMULATION_SEEDS)("those seeds reached every fault and every state", () => {
  expect(COVERAGE.filter((what) => !reached.has(what))).toEqual([]);
});

test("a seed takes the same steps each time", async () => {
  const traceOf = async () => (await simulate(embeddedStores, 1, Object.keys(FAULTS))).trace;
  expect(await traceOf()).toEqual(await traceOf());
});

// A seeded share of what test/bench/budgets.ts measures.
import fc from "fast-check";
import { expect, test } from "vitest";
import { importPaths } from "../../services/importers/index.js";
import { cutsOf, denseRuns, summaryOf } from "../support/budget-cuts.js";
import { hasSharedData, sharedData } from "../support/shared-data.js";

function expectBudgetsHold(samples) {
  const { cut, fit, medianFill } = summaryOf(samples);
  expect(cut).toBeGreaterThanOrEqual(20);
  expect(fit).toBeGreaterThanOrEqual(0.99);
  expect(medianFill).toBeGreaterThanOrEqual(0.6);
}

test.skipIf(!hasSharedData)("renderings of real transcripts fit their budgets, and fill them", async () => {
  const { runs } = await importPaths([sharedData("traces")]);
  const [chosen] = fc.sample(fc.subarray(runs, { minLength: 40, maxLength: 40 }), { seed: 6, numRuns: 1 });
  expectBudgetsHold(chosen.flatMap(({ events }) => cutsOf(events, [0.5, 1])));
});

test.each(Object.entries(denseRuns()))("so do renderings of %s", (_, events) => {
  expectBudgetsHold(cutsOf(events, [0.5]));
});

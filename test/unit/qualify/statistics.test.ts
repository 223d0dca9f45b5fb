import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { signTest } from "../../../services/analysis/qualify/statistics.js";
import { planWith } from "./experiments.js";
import { reportOnTable, successes } from "./simulation.js";

const { cases } = JSON.parse(readFileSync(new URL("scipy-intervals.json", import.meta.url), "utf8"));

it.each(cases)("gives SciPy's intervals on $tasks tasks", ({ tasks, passed, cents, intervals }) => {
  const runs = Object.keys(passed).flatMap((arm) =>
    cents[arm]
      .split(" ")
      .map((cost, task) => ({ arm, task, passed: passed[arm][task] === "1", costUsd: cost / 100 })),
  );
  const { arms } = reportOnTable(planWith({ arms: ["typed", "traj-drop"] }), runs);
  expect.assertions(20);
  for (const arm of arms.filter(({ role }) => role === "candidate")) {
    for (const [figure, [low, high]] of Object.entries<number[]>(intervals[arm.arm])) {
      const own = { ...arm, ...arm.intervals }[figure];
      // Chance moves an end of 10,000 resamples by about 0.7% of the width, and a pass rate by a whole task.
      const step = figure === "passRate" || figure === "versusControl" ? 100 / tasks + 1e-3 : 0;
      const tolerance = Math.max(0.03 * (high - low), step);
      expect(Math.abs(own.low - low), `${arm.arm} ${figure}`).toBeLessThanOrEqual(tolerance);
      expect(Math.abs(own.high - high), `${arm.arm} ${figure}`).toBeLessThanOrEqual(tolerance);
    }
  }
});

it("ends at most 5% of 1,000 experiments with no true effect in success", () => {
  expect(successes({ experiments: 1000, tasks: 40, candidates: 3, resamples: 300 })).toBeLessThanOrEqual(50);
});

it("finds a true effect", () => {
  expect(
    successes({ experiments: 40, tasks: 150, candidates: 3, effect: 0.25, resamples: 300 }),
  ).toBeGreaterThan(36);
});

it("gives the sign test's exact chances, also where 2 to the power of the tasks overflows", () => {
  expect(signTest(5, 0)).toBeCloseTo(1 / 32, 12);
  expect(signTest(8, 2)).toBeCloseTo(56 / 1024, 12);
  expect(signTest(1001, 1000)).toBeCloseTo(0.5, 9);
});

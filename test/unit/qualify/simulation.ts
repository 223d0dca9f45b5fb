// Seeded experiments with known effects, taken straight to the report.
import { reportOn } from "../../../services/analysis/qualify/report.js";
import { seededRandom } from "../../../services/analysis/qualify/statistics.js";
import { planWith } from "./experiments.js";

export function reportOnTable(plan, runs, resamples = undefined) {
  const facts = runs.map(({ arm, task, passed, costUsd }, position) => ({
    run: `${position}`,
    labels: { experiment: plan.experiment, arm, task: `${task}` },
    at: { time: undefined, partition: 0, position },
    outcome: passed ? "success" : "failure",
    costUsd,
    switch: undefined,
    measures: {},
    factors: new Map(),
    violations: [],
  }));
  return reportOn(
    plan,
    { runs: facts, declarations: [], otherRuns: 0, unreadable: 0, decidedHere: 0 },
    resamples,
  );
}

/**
 * How many of `experiments` end in success. The first candidate passes `effect` more often than the control.
 * Tasks differ in how hard they are, and with the chance `shared` a run takes its task's own luck.
 */
export function successes({
  experiments,
  tasks,
  candidates,
  effect = 0,
  shared = 0.5,
  resamples = undefined,
}) {
  const random = seededRandom(tasks * 100 + candidates);
  const arms = Array.from({ length: candidates }, (_, index) => `arm${index}`);
  const rates = {
    cheap: 0.4,
    strong: 0.8,
    raw: 0.55,
    ...Object.fromEntries(arms.map((arm) => [arm, 0.55])),
    arm0: 0.55 + effect,
  };
  let count = 0;
  for (let seed = 0; seed < experiments; seed += 1) {
    const runs = Array.from({ length: tasks }, (_, task) => {
      const luck = random();
      return Object.entries(rates).map(([arm, rate]) => ({
        arm,
        task,
        passed: (random() < shared ? luck : random()) < rate,
      }));
    });
    if (reportOnTable(planWith({ arms, seed }), runs.flat(), resamples).verdict === "success") count += 1;
  }
  return count;
}

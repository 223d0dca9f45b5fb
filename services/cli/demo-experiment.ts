// An experiment whose results are made up, so that the console has a report to show. No model takes part.

import { policyFor } from "../analysis/qualify/arms.js";
import { declarationOf } from "../analysis/qualify/declaration.js";
import { checkPlan, type Plan } from "../analysis/qualify/plan.js";
import { runTrials, type TrialAgent } from "../analysis/qualify/runner.js";
import { stillDue, trialsOf } from "../analysis/qualify/trials.js";
import type { Ledger } from "../client/ledger.js";
import { defaultPolicy } from "../io/bundled.js";
import { formatOf } from "../ledger/format/versions.js";
import type { Policy } from "../ledger/policy.js";
import { applyPolicy } from "../runtime/policy-admin.js";
import type { Backend } from "../storage/backend.js";
import { take } from "./demo-story.js";

const TASKS = 24;

/** Each arm passes this many of the tasks, the easiest first, at about this cost. */
const RESULTS: Record<string, [passes: number, costUsd: number]> = {
  cheap: [9, 0.12],
  strong: [21, 0.95],
  raw: [12, 0.78],
  "compact-pre": [15, 0.56],
  observed: [20, 0.47],
};

const planOf = (tasks: number): Plan =>
  checkPlan({
    experiment: "made-up-example",
    baselines: { cheap: "cheap", strong: "strong" },
    control: "raw",
    arms: ["compact-pre", "observed"],
    models: { cheap: "made-up/small", strong: "made-up/large" },
    tasks: Array.from({ length: tasks }, (_, index) => ({
      id: `${index}`,
      objective: `Made-up task ${index + 1}`,
    })),
    seed: 1,
  });

const pretend: TrialAgent = async ({ task, arm, model, switch: change }, { run }) => {
  const scout = run.agent("scout", { model });
  await scout.turn({
    role: "assistant",
    text: "It may be the cache, or the clock, or both. I will try each.",
  });
  await scout.summary({ text: "Neither the cache nor the clock is at fault." });
  await scout.artifact({ uri: `repo://patches/${task.id}.diff` });
  if (change) {
    const { toModel } = change;
    const expert = run.agent("expert");
    await take(expert, await scout.handoff({ to: "expert", shape: "escalation", toModel }));
    await expert.turn({ role: "assistant", text: "I will start from the patch." });
  }
  const [passes = 0, cost = 0] = RESULTS[arm] ?? [];
  const rank = Number(task.id);
  return {
    outcome: rank < passes ? "success" : "failure",
    costUsd: cost * (0.5 + ((rank * passes) % 11) / 10),
  };
};

export async function runExperiment(ledger: Ledger, backend: Backend, tasks = TASKS): Promise<void> {
  const plan = planOf(tasks);
  const usual = (inForce: Policy): Policy => defaultPolicy(formatOf(inForce));
  await applyPolicy(backend, { next: (inForce) => policyFor(plan, usual(inForce)), by: "user" });
  await ledger.append(declarationOf(plan));
  const due = stillDue(plan, trialsOf(plan), []);
  await runTrials(ledger, pretend, { due, total: due.length }, { concurrency: due.length });
  await applyPolicy(backend, { next: usual, by: "user" });
}

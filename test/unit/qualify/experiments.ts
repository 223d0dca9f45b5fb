// Experiments as plain events, and their reports.
import { checkPlan } from "../../../services/analysis/qualify/plan.js";
import { recordsInLines } from "../../../services/analysis/qualify/records.js";
import { reportOn } from "../../../services/analysis/qualify/report.js";
import { asFileLines } from "../../support/files.js";

export const planWith = (fields = {}) =>
  checkPlan({
    experiment: "e",
    baselines: { cheap: "cheap", strong: "strong" },
    control: "raw",
    arms: ["raw", "traj-drop"],
    seed: 1,
    ...fields,
  });

/** `between` are the run's other events, and `finish` is more for its `run.finished`, or null for none. */
export function runOf(
  arm,
  task,
  passed,
  { labels = {}, between = [], finish = {}, id = "" }: { labels?; between?; finish?; id? } = {},
) {
  const run = id || [arm, task, labels.direction].filter(Boolean).join("/");
  return [
    { type: "run.started", objective: `Do ${task}`, labels: { experiment: "e", arm, task, ...labels } },
    ...between,
    ...(finish ? [{ type: "run.finished", outcome: passed ? "success" : "failure", ...finish }] : []),
  ].map((event) => ({ run, actor: "user", ...event }));
}

/** Passes the first `passes` of `tasks`. `options` may depend on the task's number. */
export const armOf = (arm, passes, tasks, options: object = {}) =>
  Array.from({ length: tasks }, (_, task) =>
    runOf(arm, `t${task}`, task < passes, typeof options === "function" ? options(task) : options),
  ).flat();

export const baselines = (tasks = 40) => [
  ...armOf("cheap", tasks / 4, tasks, { finish: { costUsd: 1 } }),
  ...armOf("strong", tasks, tasks, { finish: { costUsd: 5 } }),
];

export const handoffEvents = (shape = "escalation", request = {}) => [
  { type: "handoff.requested", id: "h", actor: "small", to: "large", shape, ...request },
  { type: "handoff.accepted", actor: "large", handoff: "h" },
];

export function reportFrom(events, plan = planWith(), resamples = 1000) {
  const report = reportOn(plan, recordsInLines("events", asFileLines(events), plan), resamples);
  return Object.assign(report, { arm: (name) => report.arms.find(({ arm }) => arm === name) });
}

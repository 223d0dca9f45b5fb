// `handoff-ledger/qualify`. What is exported here is promised to later releases.
export type { PlanInput as Plan } from "./analysis/qualify/plan.js";
export type { Report } from "./analysis/qualify/report-types.js";
export type { TrialAgent, TrialResult } from "./analysis/qualify/runner.js";
export type { Trial } from "./analysis/qualify/trials.js";
export { declarePlan, type ExperimentOptions, qualify, runExperiment } from "./runtime/experiment.js";

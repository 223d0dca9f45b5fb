// The report of an experiment, as plain JSON. `null` is undefined or not measured, never zero.
import type { Direction, Interface } from "../../ledger/fields.js";
import type { Rule } from "../../ledger/policy.js";

export type Verdict = "success" | "failure" | "inconclusive";
export type Role = "cheap" | "strong" | "control" | "candidate";

/** A figure and its bootstrap interval. */
export interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
  /** Why `value` is null. */
  undefinedBecause?: string;
}

export const MEASURES = [
  "latencyMs",
  "contractValid",
  "deliveredFindings",
  "inheritedErrors",
  "missingEvidence",
  "authorityLeakage",
  "suppression",
  "deployment",
  "receiverEvents",
  "promptTokens",
  "repeatedCalls",
] as const;
export type Measure = (typeof MEASURES)[number];

export const DEBTS = ["receiverEvents", "promptTokens", "repeatedCalls"] as const satisfies Measure[];
export type Debt = (typeof DEBTS)[number];

export interface Figures {
  runs: number;
  tasks: number;
  /** In percent, like `qrec` and `costRetention`. */
  passRate: number | null;
  costUsd: number | null;
  qrec: Estimate;
  costRetention: Estimate;
  intervals: { passRate: Estimate; costUsd: Estimate };
  /** Points of pass rate above the control. Its interval is at the report's `method.controlLevel`. */
  versusControl: Estimate & { tasksBetter: number; tasksWorse: number };
}

export interface Details extends Figures {
  /** Means for a run. */
  measures: Record<Measure, number | null>;
  /** The change against the `traj-drop` arm, in percent. */
  debtVersusTrajDrop: Record<Debt, number | null>;
  byDifficulty: (Figures & { difficulty: string })[];
}

export interface DirectionReport extends Details {
  direction: Direction;
}

export interface ArmReport extends Details {
  arm: string;
  role: Role;
  interface: Interface | null;
  verdict: Verdict;
  /** Why, in sentences. */
  reasons: string[];
  /** Each direction that the arm ran in, apart. A baseline is shown in all, on that direction's tasks. */
  directions: DirectionReport[];
  /** On success, what would adopt it. */
  rules: Rule[];
}

export interface Variation {
  /** Such as `objective`, `receiver's model` or `label "budget"`. */
  factor: string;
  tasks: number;
  example: { task: string; arms: [string, string] };
}

export interface Report {
  experiment: string;
  verdict: Verdict;
  control: string;
  /** How many tasks all arms ran. */
  tasks: number;
  declaration: {
    digest: string;
    /** `changed`: the experiment was declared, but with another plan. */
    status: "before-runs" | "after-runs" | "changed" | "undeclared";
  };
  /** What differed between arms, apart from the envelope. */
  varied: Variation[];
  /** The baselines, the control, then the rest in the plan's order. */
  arms: ArmReport[];
  /** The successful arms' rules as a policy file, the best first. It is never applied. */
  policy: string | null;
  notes: string[];
  method: { seed: number; resamples: number; level: number; controlLevel: number; comparisons: number };
}

export interface ExperimentListing {
  experiment: string;
  /** Runs that carry its label. */
  runs: number;
  /** Of its latest declaration. */
  declaredAt: string | null;
  /** Under that declaration's plan. Without one, nothing says which arms are the baselines. */
  report: Report | null;
}

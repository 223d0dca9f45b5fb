// The runs that a plan calls for, and which of them a log still lacks.
import { LedgerError } from "../../ledger/errors.js";
import type { Direction, Interface } from "../../ledger/fields.js";
import { quote } from "../../ledger/names.js";
import { type Arm, armsOf, isBaseline } from "./arms.js";
import type { Plan, Task } from "./plan.js";
import type { RunFacts } from "./run-facts.js";
import { groupBy, RETRIES } from "./sample.js";
import { seededRandom } from "./statistics.js";

/** One task under one arm. */
export interface Trial {
  task: Task;
  arm: string;
  /** `cheap` or `strong`: the model that starts. */
  starts: "cheap" | "strong";
  /** Its name, if the plan has `models`. */
  model: string | undefined;
  /** Absent in a baseline, where one model does the whole task. */
  switch?: {
    direction: Direction;
    /** Absent in a control that leaves it to the policy. */
    interface: Interface | undefined;
    toModel: string | undefined;
    /** One of the plan's `switchPoints`. */
    point: number | undefined;
  };
  budget: Plan["budget"];
  /** From 1 to the plan's `repeats`. */
  repeat: number;
  seed: number;
}

export interface Due {
  trial: Trial;
  labels: Record<string, string>;
}

const MOST_TRIALS = 1_000_000;
/** A trial that keeps taking the runner down with it must not hold up the rest for ever. */
const MOST_ATTEMPTS = 3;

type Setup = Pick<Trial, "arm" | "starts" | "model" | "switch">;

function setupsOf(arm: Arm, planned: Direction[], { models, switchPoints }: Plan): Setup[] {
  if (isBaseline(arm)) {
    const starts = arm.role === "cheap" ? "cheap" : "strong";
    return [{ arm: arm.name, starts, model: models?.[starts] }];
  }
  const style = arm.interface;
  if (!style && arm.role !== "control")
    throw new LedgerError("invalid-input", `to run the arm ${quote(arm.name)}, give it an "interface"`);
  return (arm.directions.length > 0 ? arm.directions : planned).flatMap((direction) => {
    const starts = direction === "downshift" ? "strong" : "cheap";
    const toModel = models?.[direction === "escalation" ? "strong" : "cheap"];
    return (switchPoints ?? [undefined]).map((point): Setup => {
      return {
        arm: arm.name,
        starts,
        model: models?.[starts],
        switch: { direction, interface: style, toModel, point },
      };
    });
  });
}

/** Task by task, with the arms shuffled, so that a model's drift over time falls on no one arm. */
export function trialsOf(plan: Plan): Trial[] {
  const { tasks = [], repeats = 1, budget, seed } = plan;
  if (tasks.length === 0) throw new LedgerError("invalid-input", 'to be run, a plan needs "tasks"');
  const arms = armsOf(plan);
  const stated = [...new Set(arms.flatMap(({ directions }) => directions))];
  const setups = arms.flatMap((arm) => setupsOf(arm, stated.length > 0 ? stated : ["escalation"], plan));
  if (tasks.length * repeats * setups.length > MOST_TRIALS)
    throw new LedgerError("invalid-input", "the plan is over the limit of 1,000,000 runs");
  const random = seededRandom(seed);
  return tasks.flatMap((task) =>
    Array.from({ length: repeats }, (_, index) => index + 1).flatMap((repeat) =>
      setups
        .map((setup) => ({ setup, order: random() }))
        .sort((a, b) => a.order - b.order)
        .map(({ setup }) => ({ task, ...setup, budget, repeat, seed })),
    ),
  );
}

function labelsOf({ experiment, repeats = 1 }: Plan, trial: Trial): Record<string, string> {
  const labels = Object.entries({
    experiment,
    arm: trial.arm,
    task: trial.task.id,
    difficulty: trial.task.difficulty,
    direction: trial.switch?.direction,
    switchPoint: trial.switch?.point,
    repeat: repeats > 1 ? trial.repeat : undefined,
  });
  return Object.fromEntries(
    labels.flatMap(([label, value]) => (value === undefined ? [] : [[label, `${value}`]])),
  );
}

const keyOf = ({ arm, task, direction, switchPoint, repeat }: Record<string, string>): string =>
  JSON.stringify([arm, task, direction, switchPoint, repeat]);

/** A run that ended stands, even as a crash. One that has no end is run again, by a run that names it. */
export function stillDue(plan: Plan, trials: Trial[], logged: RunFacts[]): Due[] {
  const earlier = groupBy(logged, ({ labels }) => keyOf(labels));
  const retried = new Set(logged.map(({ labels }) => labels[RETRIES]));
  return trials.flatMap((trial) => {
    const labels = labelsOf(plan, trial);
    const runs = earlier.get(keyOf(labels)) ?? [];
    if (runs.length >= MOST_ATTEMPTS || runs.some(({ outcome }) => outcome !== "unfinished")) return [];
    const cutShort = runs.find(({ run }) => !retried.has(run));
    return [{ trial, labels: cutShort ? { ...labels, [RETRIES]: cutShort.run } : labels }];
  });
}

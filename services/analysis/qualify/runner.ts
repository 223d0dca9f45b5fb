// Takes an agent through the trials that are due, a few at a time.
import { z } from "zod";
import type { Ledger, RunHandle } from "../../client/ledger.js";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import { isObject } from "../../ledger/format/canonical.js";
import { describeProblem, problemsIn } from "../../ledger/problems.js";
import { TRIAL_IDS } from "./run-facts.js";
import type { Due, Trial } from "./trials.js";

const resultSchema = z.strictObject({
  outcome: z.enum(["success", "failure", "abandoned"]),
  costUsd: z.number().min(0).optional(),
  metrics: z.record(z.string(), z.number()).optional(),
});

export type TrialResult = z.infer<typeof resultSchema>;

/** `run` is already started. `signal` aborts when the time is up or the experiment is stopped. */
export type TrialAgent = (
  trial: Trial,
  context: { run: RunHandle; ledger: Ledger; signal: AbortSignal },
) => TrialResult | Promise<TrialResult>;

export interface TrialProgress {
  /** Also counts the runs that were done before a resume. */
  done: number;
  total: number;
  run: string;
  trial: Trial;
  outcome: TrialResult["outcome"];
  /** Why the agent gave no result. */
  crash?: string;
}

export interface RunnerOptions {
  /** Runs at a time. Default 1. */
  concurrency?: number;
  /** For one run. Default one hour. */
  timeoutMs?: number;
  /** Stops the experiment. Runs in flight are left without an end, and a resume runs them again. */
  signal?: AbortSignal;
  onProgress?(progress: TrialProgress): void;
}

/** If a new experiment's first runs all crash, the agent is broken, and the rest would only cost time. */
const OPENING_RUNS = 5;
const HOUR_MS = 3_600_000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function checked(result: unknown): TrialResult {
  if (!isObject(result)) throw new Error('it gave no result, such as {"outcome": "success"}');
  const [problem] = problemsIn(resultSchema, result, "refuse");
  if (problem) throw new Error(`in its result, ${describeProblem(problem)}`);
  return resultSchema.parse(result);
}

/** Gives up when the time is up or `stop` aborts, whether or not `work` heeds its signal. */
async function bounded<Result>(
  work: (signal: AbortSignal) => Result | Promise<Result>,
  timeoutMs: number,
  stop: AbortSignal | undefined,
): Promise<Result> {
  stop?.throwIfAborted();
  const ending = new AbortController();
  const onStop = (): void => ending.abort(stop?.reason);
  const timer = setTimeout(
    () => ending.abort(new Error(`it took more than ${timeoutMs / 1000} s`)),
    Math.min(timeoutMs, LONGEST_TIMER_MS),
  );
  stop?.addEventListener("abort", onStop);
  try {
    return await new Promise<Result>((resolve, reject) => {
      ending.signal.addEventListener("abort", () => reject(ending.signal.reason));
      Promise.resolve(work(ending.signal)).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", onStop);
  }
}

export async function runTrials(
  ledger: Ledger,
  agent: TrialAgent,
  { due, total }: { due: Due[]; total: number },
  { concurrency = 1, timeoutMs = HOUR_MS, signal: stop, onProgress }: RunnerOptions,
): Promise<void> {
  let done = total - due.length;
  const opening = new Set(done === 0 ? due.slice(0, OPENING_RUNS).map(({ trial }) => trial) : []);
  let openingCrashes = 0;
  const runOne = async ({ trial, labels }: Due): Promise<void> => {
    const objective = trial.task.objective ?? trial.task.id;
    const run = await ledger.startRun({
      id: TRIAL_IDS.start,
      objective,
      labels,
      time: new Date().toISOString(),
    });
    // The agent may be another process, and its events must come after the start.
    await ledger.flush();
    let result: TrialResult = { outcome: "abandoned" };
    let crash: string | undefined;
    try {
      const work = (signal: AbortSignal) => agent(structuredClone(trial), { run, ledger, signal });
      result = checked(await bounded(work, timeoutMs, stop));
    } catch (error) {
      if (stop?.aborted) return;
      crash = messageOf(error);
    }
    await run.agent("user").finish({ ...result, id: TRIAL_IDS.result, time: new Date().toISOString() });
    await ledger.flush();
    done += 1;
    onProgress?.({
      done,
      total,
      run: run.id,
      trial,
      outcome: result.outcome,
      ...(crash !== undefined && { crash }),
    });
    if (crash !== undefined && opening.has(trial) && ++openingCrashes === opening.size)
      throw new LedgerError(
        "invalid-input",
        `the first ${opening.size} runs all crashed. They count against their arms, so mend the agent and name ` +
          `a new ledger, or go on with this one by starting again. The last crash: ${crash}`,
      );
  };

  const queue = due.values();
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (const next of queue) {
      if (stop?.aborted || failures.length > 0) return;
      await runOne(next).catch((error) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, due.length) }, worker));
  if (failures.length > 0) throw failures[0];
}

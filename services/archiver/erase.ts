// Orders the erasure of runs, as a principal.
import { type Surveyed, survey } from "../auditor/survey.js";
import { entryFor } from "../auditor/warrants.js";
import { readHistory } from "../engine/history.js";
import { hasLabel, type Label, runsWithLabel } from "../engine/labels.js";
import { savedIn } from "../engine/progress.js";
import { pause } from "../io/waiting.js";
import type { Control } from "../ledger/control.js";
import { labelTag } from "../ledger/custody.js";
import { LedgerError } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";
import type { Keyring } from "../ledger/format/signature.js";
import { mergeRanges, type Range } from "../ledger/ranges.js";
import type { Backend } from "../storage/backend.js";
import { logSigned, newId, warrantsFor } from "./orders.js";

const RUNS_AT_ONCE = 200;
const POLL_MS = 50;
/** For the projector to tell a run's workers that it is over. The erasure does not depend on it. */
const ENDING_MS = 3000;
const MOST_ATTEMPTS = 3;

export type Choice = { run: string; label?: undefined } | { run?: undefined; label: Label };

export interface PlannedRun {
  run: string;
  partition: number;
  records: number;
  isOpen: boolean;
  /** The codes, one for each. */
  violations: string[];
  advisories: string[];
  /** The id of the hold that keeps it. */
  hold?: string;
}

export interface PartitionPlan {
  partition: number;
  /** All that were looked for, and of those the ones that no order names yet. */
  names: string[];
  runs: PlannedRun[];
  /** Whether an earlier order names some of the runs, and may be unfinished. */
  isResumed: boolean;
  within: Range[] | undefined;
}

export async function controlOf(
  backend: Backend,
  partition: number,
): Promise<{ control: Control; end: number }> {
  return readHistory(backend, partition, []);
}

function planned({ custody }: Control, partition: number, { run, offsets, flags }: Surveyed): PlannedRun {
  const codes = (isAdvisory: boolean): string[] =>
    flags.flatMap(({ code, family }) => ((family === "advisory") === isAdvisory ? code : []));
  const hold = custody.holdOn(run.id, run.start?.event.labels)?.id;
  const isOpen = run.start !== undefined && run.finishedAt > run.seq;
  return {
    run: run.id,
    partition,
    records: offsets.length,
    isOpen,
    violations: codes(false),
    advisories: codes(true),
    ...(hold && { hold }),
  };
}

/** A producer with another partitioner leaves records under a run's key elsewhere, among the unreadable ones. */
async function straysIn({ state }: Backend, partition: number): Promise<Range[] | undefined> {
  const { offset, snapshot } = await state.locate(partition, []);
  const { others } = savedIn(snapshot);
  return others && mergeRanges([...others, [offset, Number.MAX_SAFE_INTEGER]]);
}

async function planPartition(
  backend: Backend,
  partition: number,
  names: string[],
  { label }: Choice,
  isHome: boolean,
): Promise<PartitionPlan> {
  const { log } = backend;
  const { control, end } = await controlOf(backend, partition);
  const within = isHome ? undefined : await straysIn(backend, partition);
  const waiting = names.filter((name) => !control.custody.isErased(name));
  const plan: PartitionPlan = {
    partition,
    names,
    runs: [],
    isResumed: waiting.length < names.length,
    within,
  };
  while (waiting.length > 0) {
    const surveyed = await survey(waiting.splice(0, RUNS_AT_ONCE), {
      log,
      partition,
      control,
      to: end,
      within,
    });
    for (const actual of surveyed.values())
      if (!isHome || !label || hasLabel(actual.run.start?.event.labels, label))
        plan.runs.push(planned(control, partition, actual));
  }
  return plan;
}

/** It changes nothing. */
export async function planErasure(backend: Backend, choice: Choice): Promise<PartitionPlan[]> {
  const { log } = backend;
  const partitions = Array.from({ length: log.created.partitions }, (_, partition) => partition);
  const plans: PartitionPlan[] = [];
  for (const partition of choice.label ? partitions : [log.partitionOf(choice.run)]) {
    const names = choice.label
      ? await runsWithLabel(log, partition, await log.end(partition), choice.label)
      : [choice.run];
    plans.push(await planPartition(backend, partition, names, choice, true));
  }
  const free = plans.flatMap(({ runs }) => runs.flatMap(({ run, hold }) => (hold ? [] : run)));
  const isHeld = plans.some(({ runs }) => runs.some(({ hold }) => hold));
  const names = choice.label || isHeld ? free : [choice.run];
  for (const partition of partitions) {
    const strays = names.filter((run) => log.partitionOf(run) !== partition);
    if (strays.length > 0) plans.push(await planPartition(backend, partition, strays, choice, false));
  }
  return plans.filter(({ runs, isResumed }) => runs.length > 0 || isResumed);
}

export interface Ordering {
  by: string;
  why: string;
  keys: Keyring;
  label: Label | undefined;
}

async function endRuns(
  backend: Backend,
  partition: number,
  runs: PlannedRun[],
  { by, keys }: Ordering,
): Promise<void> {
  const { log, state } = backend;
  const ends = runs.flatMap(({ run, isOpen }): RunEvent[] =>
    isOpen ? [{ type: "run.finished", run, id: newId(), actor: by, outcome: "abandoned" }] : [],
  );
  if (ends.length === 0) return;
  await logSigned({ log, partition, keys, control: (await controlOf(backend, partition)).control }, ends);
  const [end, deadline] = [await log.end(partition), Date.now() + ENDING_MS];
  while (((await state.offsetOf("projector", partition)) ?? 0) < end && Date.now() < deadline)
    await pause(POLL_MS);
}

/** Logs the warrants. A run that has come under a hold since the plan gets that as its `hold`. */
export async function orderErasure(
  backend: Backend,
  { partition, runs, within }: PartitionPlan,
  ordering: Ordering,
): Promise<void> {
  const { log } = backend;
  const { ledger } = log.created;
  const { by, why, keys, label } = ordering;
  await endRuns(
    backend,
    partition,
    runs.filter(({ hold }) => !hold),
    ordering,
  );
  for (let attempt = 0; ; attempt += 1) {
    const { control, end: seen } = await controlOf(backend, partition);
    const waiting = runs.filter(({ run, hold }) => !hold && !control.custody.isErased(run));
    if (waiting.length === 0) return;
    if (attempt >= MOST_ATTEMPTS)
      throw new LedgerError("forbidden", 'the warrant had no effect; "handoff audit" says why');
    while (waiting.length > 0) {
      const some = waiting.splice(0, RUNS_AT_ONCE);
      const surveyed = await survey(
        some.map(({ run }) => run),
        { log, partition, control, to: seen, within },
      );
      const entries = some.flatMap((plan) => {
        const actual = surveyed.get(plan.run);
        if (!actual)
          throw new LedgerError("unavailable", "a run expired while its erasure was planned; try again");
        Object.assign(plan, planned(control, partition, actual), { isOpen: plan.isOpen });
        return plan.hold ? [] : entryFor(ledger, actual);
      });
      const terms = { partition, by, why, seen, label: label && labelTag(ledger, ...label) };
      await logSigned({ log, partition, control, keys }, warrantsFor(terms, entries));
    }
  }
}

/** The runs of a label cannot be found once they are gone, so an interrupted erasure is finished wherever there may be one. */
export async function unfinishedPlans(backend: Backend): Promise<PartitionPlan[]> {
  const plans: PartitionPlan[] = [];
  for (let partition = 0; partition < backend.log.created.partitions; partition += 1)
    if ((await controlOf(backend, partition)).control.state.erased)
      plans.push({ partition, names: [], runs: [], isResumed: true, within: undefined });
  return plans;
}

// The one step of every fold over a partition, be it read from a log, a file or a bundle.
import type { Control, ControlResult, PolicyInForce } from "./control.js";
import type { Warrant } from "./custody.js";
import { type ControlRecord, isControl, type RunEvent } from "./events.js";
import { formatOf } from "./format/versions.js";
import { type Reading, readingUnder } from "./reading.js";
import type { Applied, Run } from "./run.js";

export interface Foldable {
  reading: Reading;
  /** What it decoded to, valid or not. */
  value?: unknown;
  /** Its offset in a partition, or its line in a file. */
  offset: number;
  /** Milliseconds. A file may give none. */
  loggedAt: number | undefined;
}

export interface FoldedEvent<Source = Foldable> {
  kind: "event";
  record: Source;
  event: RunEvent;
  run: Run;
  applied: Applied;
  inForce: PolicyInForce;
}

export interface FoldedControl<Source = Foldable> {
  kind: "control";
  record: Source;
  event: ControlRecord;
  result: ControlResult;
}

export type Folded<Source = Foldable> =
  | FoldedEvent<Source>
  | FoldedControl<Source>
  | { kind: "unreadable"; record: Source; problem: string }
  /** It was erased, or was logged in a run after that run's erasure and soon will be. */
  | { kind: "erased" | "late"; record: Source };

/** The step's warrant, if it is one that counts. */
export function warrantIn(step: Folded<unknown> | undefined): Warrant | undefined {
  const isTaken = step?.kind === "control" && step.result.status === "taken";
  return isTaken && step.event.type === "erasure.ordered" ? step.event : undefined;
}

/** Gives the record the reading of the format at its position. Its leaf may be taken only after this. */
export function settleReading(control: Control, record: Pick<Foldable, "reading" | "offset">): void {
  if (!record.reading.fromFormat2) return;
  record.reading = readingUnder(formatOf(control.inForceAt(record.offset)?.policy ?? {}), record.reading);
}

/**
 * Gives a control record to `control`, and an event to its run under the policy in force at its offset.
 * Throws `LaterFormat` where the ledger moves to a format that this release does not know.
 * An event whose run `runOf` does not give is left alone, so the caller may fold it later.
 */
export function foldRecord<Source extends Foldable>(
  control: Control,
  record: Source,
  runOf?: (id: string) => Run | undefined,
): Folded<Source> | undefined {
  settleReading(control, record);
  const { reading, offset: position, loggedAt } = record;
  const { event } = reading;
  if (!event) {
    if (reading.leaf !== undefined) return { kind: "erased", record };
    if (reading.laterAdoption)
      control.haltIfAuthorised(reading.laterAdoption.record, reading.laterAdoption.hash);
    return { kind: "unreadable", record, problem: reading.problem };
  }
  if (isControl(event)) {
    return { kind: "control", record, event, result: control.apply(event, reading.hash, position) };
  }
  const inForce = control.inForceAt(position);
  if (!inForce)
    return { kind: "unreadable", record, problem: "it was logged before the ledger had a policy" };
  const { custody } = control;
  if (custody.erasedAt(event.run) < position) return { kind: "late", record };
  const run = runOf?.(event.run);
  if (!run) return undefined;
  const applied = run.apply(event, reading, { position, loggedAt, inForce, custody });
  return { kind: "event", record, event, run, applied, inForce };
}

// Audits a few runs by themselves, to learn what a warrant must say of them.
import { type LogRecord, RECORDS_AT_ONCE, readRecords, slices } from "../engine/records.js";
import type { Control } from "../ledger/control.js";
import { LedgerError } from "../ledger/errors.js";
import { type Folded, foldRecord } from "../ledger/fold.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import type { Range } from "../ledger/ranges.js";
import { Run } from "../ledger/run.js";
import type { Place } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import { Advisor } from "./advisories/advisor.js";
import { Judge } from "./judge.js";
import type { ViolationOrAdvisory } from "./report.js";

export type Flag = ViolationOrAdvisory & { offset: number };

export class Surveyed {
  readonly run: Run;
  /** Of every record under its key, readable or not. */
  readonly offsets: number[] = [];
  readonly flags: Flag[] = [];
  /** When it was last written to. The expiry of its text does not count. */
  lastAt = 0;
  private readonly judge: Judge;
  private readonly advisor: Advisor;
  private isBroken = false;

  constructor(name: string, partition: number) {
    const placeOf = (offset: number): Place => ({ partition, offset });
    const keep = (flag: ViolationOrAdvisory): void => void this.flags.push(flag as Flag);
    this.run = new Run(name, "drop-text");
    this.judge = new Judge(placeOf, keep);
    this.advisor = new Advisor(placeOf, keep);
  }

  add(control: Control, record: LogRecord): Folded<LogRecord> | undefined {
    const { event } = record.reading;
    this.offsets.push(record.offset);
    if (event?.type !== "redaction" || event.actor !== LEDGER_ACTOR)
      this.lastAt = Math.max(this.lastAt, record.loggedAt);
    if (this.isBroken) return undefined;
    try {
      const step = foldRecord(control, record, () => this.run);
      if (step) this.judge.add(step);
      if (step?.kind === "event") this.advisor.add(step);
      return step;
    } catch (error) {
      if (error instanceof LedgerError) throw error;
      // A run that no service can fold must still be erasable.
      this.isBroken = true;
      return undefined;
    }
  }

  finish(): void {
    if (!this.isBroken) this.judge.finish(this.run);
  }
}

export interface Survey {
  log: Log;
  partition: number;
  /** Up to `to`, or further. */
  control: Control;
  to: number;
  /** Where the runs lie, if that is known. */
  within?: Range[] | undefined;
  /** Gives what is to be judged in a record's place. */
  before?(record: LogRecord): LogRecord;
  after?(record: LogRecord, step: Folded<LogRecord> | undefined): void;
}

/** It leaves out a run with no record. */
export async function survey(names: Iterable<string>, how: Survey): Promise<Map<string, Surveyed>> {
  const { log, partition, control, to, within, before, after } = how;
  const surveyed = new Map<string, Surveyed>();
  const keys = new Set(names);
  if (keys.size === 0) return surveyed;
  for await (const { records } of log.read(partition, within?.[0]?.[0] ?? 0, to, keys, within))
    for (const slice of slices(records, () => RECORDS_AT_ONCE))
      for (const read of await readRecords(log, partition, slice)) {
        const name = read.key ?? "";
        const own = surveyed.get(name) ?? new Surveyed(name, partition);
        surveyed.set(name, own);
        const record = before?.(read) ?? read;
        const step = own.add(control, record);
        after?.(record, step);
      }
  for (const own of surveyed.values()) own.finish();
  return surveyed;
}

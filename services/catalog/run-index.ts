// The runs of a ledger, from its records' keys and its warrants. The first listing reads the log, and later ones what is new.
import { readRecords } from "../engine/records.js";
import { Control } from "../ledger/control.js";
import { runTag, type Warrant } from "../ledger/custody.js";
import { foldRecord, warrantIn } from "../ledger/fold.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import type { Log } from "../storage/log.js";

export interface RunSummary {
  run: string;
  records: number;
  firstAt: number;
  lastAt: number;
}

export class RunIndex {
  private readonly runs = new Map<string, RunSummary>();
  private readonly byTag = new Map<string, string>();
  private readonly partitions = new Map<number, { next: number; control: Control }>();
  private turn: Promise<void> = Promise.resolve();

  constructor(private readonly log: Log) {}

  /** In the order of their names. */
  async after(name: string): Promise<RunSummary[]> {
    const read = this.turn.then(() => this.readOn());
    this.turn = read.catch(() => {});
    await read;
    return [...this.runs.values()].filter(({ run }) => run > name).sort((a, b) => (a.run < b.run ? -1 : 1));
  }

  private async readOn(): Promise<void> {
    const { log } = this;
    for (let partition = 0; partition < log.created.partitions; partition += 1) {
      const read = this.partitions.get(partition) ?? { next: 0, control: new Control() };
      this.partitions.set(partition, read);
      for await (const { records, next } of log.read(partition, read.next, await log.end(partition))) {
        const keyless = await readRecords(
          log,
          partition,
          records.filter(({ key }) => key === null),
        );
        for (const record of records) {
          const control = record.key === null && keyless.shift();
          const warrant = control && warrantIn(foldRecord(read.control, control));
          if (warrant) this.forget(warrant);
          else if (record.key && log.partitionOf(record.key) === partition) {
            if (!read.control.custody.isErased(record.key)) this.count(record.key, record.loggedAt);
          }
        }
        read.next = next;
      }
    }
  }

  private count(run: string, loggedAt: number): void {
    const known = this.runs.get(run) ?? { run, records: 0, firstAt: loggedAt, lastAt: loggedAt };
    if (known.records === 0) this.byTag.set(runTag(this.log.created.ledger, run), run);
    known.records += 1;
    known.lastAt = Math.max(known.lastAt, loggedAt);
    this.runs.set(run, known);
  }

  private forget({ by, runs }: Warrant): void {
    for (const { run: tag, steps } of runs) {
      const run = this.byTag.get(tag) ?? "";
      // A run that had another record meanwhile has not expired.
      if (by === LEDGER_ACTOR && (this.runs.get(run)?.records ?? 0) > steps.length + 1) continue;
      this.runs.delete(run);
      this.byTag.delete(tag);
    }
  }
}

// The runs of a ledger, from its records' keys alone. The first listing reads the log, and later ones what is new.
import type { Log } from "../storage/log.js";

export interface RunSummary {
  run: string;
  records: number;
  firstAt: number;
  lastAt: number;
}

export class RunIndex {
  private readonly runs = new Map<string, RunSummary>();
  private readonly offsets = new Map<number, number>();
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
      const end = await log.end(partition);
      for await (const { records, next } of log.read(partition, this.offsets.get(partition) ?? 0, end)) {
        for (const { key: run, loggedAt } of records) {
          if (run === null || log.partitionOf(run) !== partition) continue;
          const known = this.runs.get(run) ?? { run, records: 0, firstAt: loggedAt, lastAt: loggedAt };
          known.records += 1;
          known.lastAt = Math.max(known.lastAt, loggedAt);
          this.runs.set(run, known);
        }
        this.offsets.set(partition, next);
      }
    }
  }
}

// Brings back the history of runs that left memory: from their journal where it is whole, else from the log.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { mergeRanges, type Range } from "../ledger/ranges.js";
import type { Log, RawRecord } from "../storage/log.js";
import type { Ownership } from "../storage/state.js";
import { type LogRecord, RECORDS_AT_ONCE, readRecords } from "./records.js";

interface Scan {
  spans: Range[];
  before: number;
  apply(record: LogRecord): void;
  done(): void;
  fail(error: unknown): void;
}

export class Reloader {
  private waiting = new Map<string, Scan>();
  private scanning = false;

  constructor(
    private readonly log: Log,
    private readonly partition: number,
    private readonly ownership: Ownership,
    private readonly signal: AbortSignal,
  ) {}

  /** Gives `apply` the run's records within `spans`, in order. */
  async reload(run: string, spans: Range[], apply: (record: LogRecord) => void): Promise<void> {
    const last = spans.at(-1)?.[1] ?? -1;
    let journal = (await this.ownership.journal(run)).filter((record) => record.offset <= last);
    // A store that was rewound meanwhile holds only part of it.
    if (journal.at(-1)?.offset !== last) journal = [];
    const before = journal[0]?.offset ?? last + 1;
    const missing = spans.flatMap(([first, end]): Range[] =>
      first < before ? [[first, Math.min(end, before - 1)]] : [],
    );
    if (missing.length > 0) {
      await new Promise<void>((done, fail) => {
        this.waiting.set(run, { spans: missing, before, apply, done, fail });
        if (!this.scanning) void this.scanAll();
      });
    }
    await this.feed(journal, apply);
  }

  private async feed(records: RawRecord[], apply: (record: LogRecord) => void): Promise<void> {
    for (let start = 0; start < records.length; start += RECORDS_AT_ONCE) {
      this.signal.throwIfAborted();
      for (const record of await readRecords(
        this.log,
        this.partition,
        records.slice(start, start + RECORDS_AT_ONCE),
      )) {
        apply(record);
      }
      // So that a large run does not hold up heartbeats or other runs.
      await yieldToOthers();
    }
  }

  /** Runs are interleaved, so all that wait share one pass over the log. */
  private async scanAll(): Promise<void> {
    this.scanning = true;
    await yieldToOthers();
    while (this.waiting.size > 0) {
      const scans = this.waiting;
      this.waiting = new Map();
      try {
        await this.scan(scans);
        for (const scan of scans.values()) scan.done();
      } catch (error) {
        for (const scan of scans.values()) scan.fail(error);
      }
    }
    this.scanning = false;
  }

  private async scan(scans: Map<string, Scan>): Promise<void> {
    const keys = new Set(scans.keys());
    const scanOf = (record: RawRecord): Scan | undefined => scans.get(record.key ?? "");
    for (const [first, last] of mergeRanges([...scans.values()].flatMap((scan) => scan.spans))) {
      for await (const { records } of this.log.read(this.partition, first, last + 1, keys)) {
        this.signal.throwIfAborted();
        const wanted = records.filter((record) => record.offset < (scanOf(record)?.before ?? 0));
        await this.feed(wanted, (record) => scanOf(record)?.apply(record));
      }
    }
  }
}

// Brings back the history of runs that left memory: from their journal where it is whole, else from the log.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { mergeRanges, type Range } from "../ledger/ranges.js";
import type { Log, RawRecord } from "../storage/log.js";
import type { Ownership } from "../storage/state.js";
import { RECORDS_AT_ONCE, slices } from "./records.js";
import { splitByJournal } from "./spans.js";

export interface Reader {
  /** A few of the run's records at a time, in order. */
  take(records: RawRecord[]): Promise<void>;
  /** False once it needs no more. */
  wants(): boolean;
}

interface Scan {
  spans: Range[];
  before: number;
  reader: Reader;
  done(): void;
  fail(error: unknown): void;
}

export class Reloader {
  private waiting = new Map<string, Scan>();
  private scanning = false;
  private sinceYielding = 0;

  constructor(
    private readonly log: Log,
    private readonly partition: number,
    private readonly ownership: Ownership,
    private readonly signal: AbortSignal,
  ) {}

  /** Gives `reader` the run's records within `spans`, in order. */
  async reload(run: string, spans: Range[], reader: Reader): Promise<void> {
    const { before: missing, journal } = splitByJournal(spans, await this.ownership.journal(run));
    const before = (missing.at(-1)?.[1] ?? -1) + 1;
    if (missing.length > 0) {
      await new Promise<void>((done, fail) => {
        this.waiting.set(run, { spans: missing, before, reader, done, fail });
        if (!this.scanning) void this.scanAll();
      });
    }
    await this.feed(journal, reader);
  }

  private async feed(records: RawRecord[], reader: Reader): Promise<void> {
    for (const slice of slices(records, () => RECORDS_AT_ONCE)) {
      this.signal.throwIfAborted();
      if (reader.wants()) await reader.take(slice);
      this.sinceYielding += slice.length;
      if (this.sinceYielding < RECORDS_AT_ONCE && slice.length === records.length) continue;
      // So that a large run does not hold up heartbeats or other runs.
      this.sinceYielding = 0;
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
    const all = [...scans.values()];
    for (const [first, last] of mergeRanges(all.flatMap((scan) => scan.spans))) {
      for await (const { records } of this.log.read(this.partition, first, last + 1, keys)) {
        this.signal.throwIfAborted();
        const wanted = new Map<Scan, RawRecord[]>();
        for (const record of records) {
          const scan = scans.get(record.key ?? "");
          if (!scan || record.offset < (scan.spans[0]?.[0] ?? 0) || record.offset >= scan.before) continue;
          if (!wanted.get(scan)?.push(record)) wanted.set(scan, [record]);
        }
        for (const [{ reader }, own] of wanted) await this.feed(own, reader);
        if (!all.some(({ reader }) => reader.wants())) return;
      }
    }
  }
}

// Folds the whole log into its totals. The first look reads all of it, and later ones what is new.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { IndexProgress } from "../console/answers.js";
import { scanRanges, scratchWorkers } from "../engine/scan.js";
import type { PartitionWorker } from "../engine/worker.js";
import { Background } from "../io/background.js";
import { isUnderAny } from "../ledger/names.js";
import type { Log } from "../storage/log.js";
import { FleetTotals } from "./fleet-totals.js";

/** Agents share this process, and wait for one slice at most. */
const SLICE_RECORDS = 200;
/** A busy ledger is always a little ahead, which is not worth a notice. */
const NEARLY_RECORDS = 10_000;

export interface Extent {
  end: number;
  /** Fewer than `end` where transactions left gaps. */
  records: number;
}

export interface FleetView {
  totals: FleetTotals;
  reading: IndexProgress;
  extents: Map<number, Extent>;
}

export class FleetIndex {
  private totals = new FleetTotals();
  private wasWhole = false;
  private readonly newWorker: ReturnType<typeof scratchWorkers>;
  private readonly folds = new Map<number, { worker: PartitionWorker; end: number; seen: number }>();
  private readonly background = new Background(() => this.readOn());

  constructor(
    private readonly log: Log,
    private readonly closed: AbortSignal,
    /** The runs that would stop it, as they stopped a service. */
    private readonly unsafeRuns: () => Promise<string[]>,
    /** Prefixes of the runs to count, if not all. */
    private readonly runs?: string[],
  ) {
    this.newWorker = scratchWorkers(log, "drop-text");
  }

  get isOnFirstReading(): boolean {
    return this.background.isRunning && !this.wasWhole;
  }

  async look(): Promise<FleetView> {
    const whole = await this.background.advance();
    const reading = { done: 0, total: 0 };
    const extents = new Map<number, Extent>();
    for (const [partition, { worker, end, seen }] of this.folds) {
      reading.done += worker.offset;
      reading.total += end;
      extents.set(partition, { end, records: seen + end - worker.offset });
    }
    const isCurrent = whole || (this.wasWhole && reading.total - reading.done < NEARLY_RECORDS);
    return { totals: this.totals, reading: isCurrent ? undefined : reading, extents };
  }

  private async readOn(): Promise<void> {
    const without = this.folds.size === 0 ? await this.unsafeRuns() : [];
    for (const { partition, end } of await scanRanges(this.log)) this.foldOf(partition, without).end = end;
    for (const [partition, { worker, end }] of this.folds) {
      if (worker.offset >= end) continue;
      for await (const { records, next } of this.log.read(partition, worker.offset, end)) {
        for (let start = 0; start === 0 || start < records.length; start += SLICE_RECORDS) {
          this.closed.throwIfAborted();
          const stop = start + SLICE_RECORDS;
          await worker.process({ records: records.slice(start, stop), next: records[stop]?.offset ?? next });
          await yieldToOthers();
        }
        await worker.settled().catch((error) => this.startOver(error));
      }
    }
    this.wasWhole = true;
  }

  private foldOf(partition: number, without: string[]) {
    const known = this.folds.get(partition);
    if (known) return known;
    const { totals } = this;
    const worker = this.newWorker(
      partition,
      {
        text: "drop-text",
        record: () => {
          fold.seen += 1;
        },
        event: (step) => {
          if (isUnderAny(this.runs, step.run.id)) totals.add(step);
        },
        erased: ({ runs }) => totals.forget(new Set(runs.keys())),
        // The services meet the same fault, and the page lists what they set aside.
        passOver: () => {},
      },
      without,
    );
    const fold: { worker: PartitionWorker; end: number; seen: number } = { worker, end: 0, seen: 0 };
    this.folds.set(partition, fold);
    return fold;
  }

  /** A broken worker may have counted half a batch. */
  private async startOver(error: unknown): Promise<never> {
    await Promise.all(Array.from(this.folds.values(), ({ worker }) => worker.stop()));
    this.folds.clear();
    this.wasWhole = false;
    this.totals = new FleetTotals();
    throw error;
  }
}

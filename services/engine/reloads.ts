// A worker's reloads that are under way. A run's new records wait in a buffer, and are folded after its history.
import type { RawRecord } from "../storage/log.js";
import type { OpenRun, Reload } from "./open-run.js";
import type { PartitionFold } from "./partition-fold.js";
import { type LogRecord, RECORDS_AT_ONCE, readRecord, slices } from "./records.js";
import { Reloader } from "./reloader.js";
import { spansWithin } from "./spans.js";
import type { WorkerSetup } from "./worker-setup.js";

/** What a reload needs of its worker. */
interface Owner {
  stopped: AbortSignal;
  /** For all the buffers together. */
  mostBufferedBytes: number;
  fold: Pick<PartitionFold, "takeLate">;
  /** Does the work between two batches. It never rejects. */
  enqueue(work: () => Promise<void>): Promise<void>;
  fail(error: unknown): Promise<void>;
  /** The run is whole again, or was set aside or erased. */
  ended(open: OpenRun): Promise<void>;
}

export class Reloads {
  private readonly reloader: Reloader;
  private readonly running = new Map<Reload, Promise<void>>();
  private bufferedBytes = 0;

  constructor(
    private readonly setup: Pick<WorkerSetup, "log" | "partition" | "ownership">,
    private readonly owner: Owner,
  ) {
    this.reloader = new Reloader(setup.log, setup.partition, setup.ownership, owner.stopped);
  }

  get size(): number {
    return this.running.size;
  }

  /** The service is given the run's records from `pendingFrom` on. */
  start(open: OpenRun, pendingFrom: number): void {
    open.reload = { buffered: [], bufferedBytes: 0, pendingFrom };
    this.readAfter(open, open.reload, -1);
  }

  buffer(reload: Reload, record: LogRecord): void {
    if (!reload.buffered) return;
    reload.buffered.push(record);
    reload.bufferedBytes += record.bytes.length;
    this.bufferedBytes += record.bytes.length;
    if (this.bufferedBytes > this.owner.mostBufferedBytes) this.emptyBuffer(reload, undefined);
  }

  /** Whether one of them keeps a record from before `offset` from the service. */
  holdBack(offset: number): boolean {
    return [...this.running.keys()].some(({ pendingFrom }) => pendingFrom < offset);
  }

  async settled(): Promise<void> {
    while (this.size > 0 && !this.owner.stopped.aborted) await Promise.all(this.running.values());
  }

  private readAfter(open: OpenRun, reload: Reload, offset: number): void {
    const { log, partition } = this.setup;
    const { owner } = this;
    const reached = open.lastOffset;
    const take = async (records: RawRecord[]): Promise<void> => {
      const decoded = await log.decode(partition, records);
      await owner.fold.takeLate(open, records, reload.pendingFrom, (raw, at) =>
        readRecord(log, partition, raw, decoded[at]),
      );
    };
    const reader = { take, wants: () => !open.isAside && !open.isErased };
    const done = this.reloader.reload(open.id, spansWithin(open.spans, offset + 1), reader).then(
      () => owner.enqueue(() => this.finish(open, reload, reached)),
      // Stopping interrupts a reload, which is no failure.
      (error) => (owner.stopped.aborted ? undefined : owner.fail(error)),
    );
    this.running.set(reload, done);
  }

  /** If its buffer overflowed, what came after `reached` is read from the log instead. */
  private async finish(open: OpenRun, reload: Reload, reached: number): Promise<void> {
    const { buffered, pendingFrom } = reload;
    this.emptyBuffer(reload, []);
    if (!open.isErased) {
      if (!buffered && !open.isAside) return this.readAfter(open, reload, reached);
      for (const slice of slices(buffered ?? [], () => RECORDS_AT_ONCE))
        await this.owner.fold.takeLate(open, slice, pendingFrom, (record) => record);
      open.reload = undefined;
    }
    this.running.delete(reload);
    await this.owner.ended(open);
  }

  private emptyBuffer(reload: Reload, buffered: [] | undefined): void {
    this.bufferedBytes -= reload.bufferedBytes;
    Object.assign(reload, { buffered, bufferedBytes: 0 });
  }
}

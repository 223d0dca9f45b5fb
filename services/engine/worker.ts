// Folds one partition for one service, and commits the results with the offset.
import { Control, type ControlState } from "../ledger/control.js";
import { type Folded, foldRecord } from "../ledger/fold.js";
import type { Range } from "../ledger/ranges.js";
import { Run } from "../ledger/run.js";
import type { Batch, Log, RawRecord } from "../storage/log.js";
import type { Ownership, RunChange, Stub } from "../storage/state.js";
import { ENTRY_BYTES, type Evictable, type RunMemory } from "./memory.js";
import { type LogRecord, RECORDS_AT_ONCE, readRecords, runsOf } from "./records.js";
import { Reloader } from "./reloader.js";
import type { PartitionService, ServiceFactory } from "./service.js";
import { extendSpans } from "./spans.js";

const MOST_WAKING = 256;

/** A run in a worker's memory. */
interface OpenRun extends Evictable {
  run: Run;
  spans: Range[];
  activeAt: number;
  /** Records since the last commit. */
  unsaved: RawRecord[];
  /** Set while its history is being reloaded. */
  waking: { parked: LogRecord[]; pendingFrom: number } | undefined;
}

export interface Snapshot {
  control?: ControlState;
  saved?: unknown;
}

export interface WorkerSetup {
  log: Log;
  partition: number;
  ownership: Ownership;
  /** The end of the partition when it was taken. Nothing is decided or offered before it. */
  readyAt: number;
  memory: RunMemory;
  service: ServiceFactory;
}

export class PartitionWorker {
  offset: number;
  ready = false;
  private readonly control: Control;
  private readonly service: PartitionService;
  private readonly reloader: Reloader;
  private readonly slots = new Map<string, OpenRun>();
  private readonly touched = new Set<OpenRun>();
  private readonly reloads = new Map<OpenRun, Promise<void>>();
  private readonly pending: Map<string, number>;
  private readonly stopping = new AbortController();
  private controlChanged = false;
  private broken = false;
  private lastLoggedAt = 0;
  private turn: Promise<void> = Promise.resolve();

  constructor(private readonly setup: WorkerSetup) {
    const { log, partition, ownership } = setup;
    const snapshot: Snapshot = JSON.parse(ownership.snapshot ?? "{}");
    this.offset = ownership.offset;
    this.pending = ownership.pending;
    this.control = new Control(snapshot.control);
    this.service = setup.service(partition, snapshot.saved);
    this.reloader = new Reloader(log, partition, ownership, this.stopping.signal);
    void this.inTurn(async () => this.service.start?.(this.offset, this.stopped));
  }

  /** Aborts when the worker stops, or with the error that broke it. A broken worker is replaced, never mended. */
  get stopped(): AbortSignal {
    return this.stopping.signal;
  }

  get reloading(): number {
    return this.reloads.size;
  }

  process(batch: Batch): Promise<void> {
    return this.inTurn(async () => {
      for (let start = 0; start < batch.records.length; start += RECORDS_AT_ONCE) {
        const slice = batch.records.slice(start, start + RECORDS_AT_ONCE);
        const records = await readRecords(this.setup.log, this.setup.partition, slice);
        await this.open(runsOf(records));
        for (const [index, record] of records.entries()) this.route(record, slice[index] as RawRecord);
      }
      this.offset = batch.next;
      await this.commit();
    });
  }

  /** Notices a flush, and lets go of runs that have been idle for `idleMs`. */
  tick(idleMs: number): Promise<void> {
    return this.inTurn(async () => {
      if (!this.ready || this.pending.size > 0) await this.commit();
      const before = (this.offset < this.setup.readyAt ? this.lastLoggedAt : Date.now()) - idleMs;
      for (const run of await this.setup.ownership.retire(before)) this.slots.get(run)?.evict();
      for (const slot of this.slots.values()) {
        if (slot.activeAt < before && !this.pending.has(slot.run.id)) slot.evict();
      }
      await this.service.idle?.(this.offset);
    });
  }

  /** After `stop`. A worker whose last work failed may hold what was never committed. */
  async signOff(): Promise<void> {
    if (!this.broken) await this.service.idle?.(this.offset);
  }

  /** Resolves when every record so far has reached the service. */
  async settled(): Promise<void> {
    while (this.reloads.size > 0 && !this.stopped.aborted) await Promise.all(this.reloads.values());
    this.stopped.throwIfAborted();
  }

  async stop(error?: unknown): Promise<void> {
    this.stopping.abort(error);
    await this.turn;
    for (const slot of this.slots.values()) slot.evict();
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.turn = this.turn
      .then(() => (this.stopped.aborted ? undefined : work()))
      .catch((error) => {
        this.broken = true;
        this.stopping.abort(error);
      });
    return this.turn;
  }

  private touch(slot: OpenRun): void {
    this.setup.memory.pin(slot);
    this.touched.add(slot);
  }

  /** Gives each run a slot, and starts reloading those that have a history. */
  private async open(runs: Iterable<string>): Promise<void> {
    const absent: string[] = [];
    for (const run of runs) {
      const slot = this.slots.get(run);
      if (!slot) absent.push(run);
      else if (!this.touched.has(slot)) this.touch(slot);
    }
    if (absent.length === 0) return;
    const stubs = await this.setup.ownership.stubs(absent);
    for (const [index, id] of absent.entries()) {
      const stub = stubs[index];
      const slot: OpenRun = {
        run: new Run(id, this.service.text),
        spans: stub?.spans ?? [],
        activeAt: 0,
        bytes: 0,
        unsaved: [],
        waking: undefined,
        evict: () => {
          this.setup.memory.pin(slot);
          this.slots.delete(id);
        },
      };
      this.slots.set(id, slot);
      this.touch(slot);
      if (stub) this.wake(slot, stub);
    }
  }

  private wake(slot: OpenRun, { spans, retired }: Stub): void {
    const pendingFrom = retired ? 0 : (this.pending.get(slot.run.id) ?? this.offset);
    const waking = { parked: [], pendingFrom };
    slot.waking = waking;
    const history = spans.map((span): Range => [...span]);
    const finish = async (): Promise<void> => {
      for (const record of waking.parked) this.apply(slot, record, true);
      slot.waking = undefined;
      this.reloads.delete(slot);
      this.touch(slot);
      await this.commit();
    };
    const reload = this.reloader
      .reload(slot.run.id, history, (record) => this.apply(slot, record, record.offset >= pendingFrom))
      .then(
        () => this.inTurn(finish),
        (error) => this.stopping.abort(error),
      );
    this.reloads.set(slot, reload);
  }

  /** `raw` is what the journal keeps, so that what `record` was decoded to can be collected at once. */
  private route(record: LogRecord, raw: RawRecord): void {
    this.lastLoggedAt = record.loggedAt;
    this.service.record?.(record);
    const folded = foldRecord(this.control, record, (id) => {
      const slot = this.slots.get(id) as OpenRun;
      extendSpans(slot.spans, record.offset);
      slot.unsaved.push(raw);
      slot.activeAt = Math.max(slot.activeAt, record.loggedAt);
      slot.waking?.parked.push(record);
      return slot.waking ? undefined : this.weigh(slot, record);
    });
    if (folded?.kind === "control") this.controlChanged ||= folded.result.status === "taken";
    if (folded) this.tell(folded);
  }

  private apply(slot: OpenRun, record: LogRecord, isNews: boolean): void {
    const folded = foldRecord(this.control, record, () => this.weigh(slot, record));
    if (isNews && folded?.kind === "event") this.tell(folded);
  }

  private weigh(slot: OpenRun, { loggedAt, bytes }: LogRecord): Run {
    slot.activeAt = Math.max(slot.activeAt, loggedAt);
    slot.bytes += ENTRY_BYTES + (this.service.text === "keep-text" ? bytes.length : 0);
    return slot.run;
  }

  private tell(folded: Folded<LogRecord>): void {
    if (folded.kind === "event") this.service.event(folded);
    else this.service.other?.(folded);
  }

  private changeOf(slot: OpenRun): RunChange {
    const { run, spans, activeAt, waking } = slot;
    const pendingFrom = waking?.pendingFrom ?? (this.service.hasPending?.(run) ? this.offset : undefined);
    if (pendingFrom === undefined) this.pending.delete(run.id);
    else this.pending.set(run.id, pendingFrom);
    const journal = !waking && run.finishedAt <= run.seq ? "drop" : slot.unsaved;
    slot.unsaved = [];
    return { run: run.id, spans, activeAt, pendingFrom, journal };
  }

  private async commit(): Promise<void> {
    const { service, control, pending } = this;
    const caughtUp = this.offset >= this.setup.readyAt;
    const unloaded = caughtUp ? [...pending.keys()].filter((run) => !this.slots.has(run)) : [];
    if (unloaded.length > 0) await this.open(unloaded.slice(0, Math.max(0, MOST_WAKING - this.reloads.size)));

    const slots = [...this.touched].filter((slot) => slot.spans.length > 0);
    const runs = slots.map((slot) => this.changeOf(slot));
    for (const id of caughtUp ? pending.keys() : []) {
      const slot = this.slots.get(id);
      if (slot && !slot.waking && control.inForce) service.processPending?.(slot.run, control.inForce);
    }
    const handoffs = slots.flatMap((slot) => (slot.waking ? [] : (service.changes?.(slot.run) ?? [])));
    const saved = await service.save?.();
    const snapshot: Snapshot = { control: control.state, saved };
    // A run that is still being reloaded may hold the acceptance of something on offer.
    const ready =
      this.ready ||
      (caughtUp &&
        unloaded.length === 0 &&
        [...this.reloads.keys()].every(({ waking }) => (waking?.pendingFrom ?? 0) >= this.setup.readyAt));
    await this.setup.ownership.commit({
      offset: this.offset,
      ready,
      snapshot: this.controlChanged || saved !== undefined ? JSON.stringify(snapshot) : undefined,
      runs,
      handoffs,
    });
    this.ready = ready;
    this.controlChanged = false;

    for (const slot of this.touched) {
      const { run } = slot;
      if (slot.waking || (caughtUp && pending.has(run.id))) continue;
      const { active, finished } = this.setup.memory;
      (run.finishedAt <= run.seq && !pending.has(run.id) ? finished : active).release(slot);
    }
    this.touched.clear();
  }
}

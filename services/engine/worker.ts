// Folds one partition for one service, and commits the results together with the offset.
//
// The protocol:
// 1. The caller acquires the partition in the state store, which fences the previous owner, and then notes the
//    end of the log as `readyAt`. The worker resumes from the stored offset.
// 2. Each batch is folded a slice at a time, and each slice committed in one atomic write: the offset, the handoffs
//    that changed, and each changed run's stub, which lists the offset ranges that hold its records. Handoffs that do
//    not fit go ahead in writes of their own, which move no offset: after a crash they are simply written again.
// 3. A run is never stored, only cached. When a record comes for one that is not in memory, its history is reloaded
//    in the background and its new records are buffered, so that it holds up no other run.
// 4. The offset may therefore pass records that the service has not seen. The same commit marks their run as
//    pending from that offset, as it does a run with an undecided request. The next owner reloads every pending
//    run, and gives the service its records from that offset on.
// 5. Nothing is decided before `readyAt`, because the previous owner may have logged the outcome already. One that it
//    logs later is harmless: decisions are deterministic, and the fold drops a repeated id.
// 6. After any error the worker cannot know what was stored, so it is replaced and never retried.
// 7. A run that is too large, or that `inquest.ts` finds to kill its workers, is set aside. It stays pending and its
//    stub still grows, but it is not folded until an operator releases it.
// 8. A run that will have work at a certain time is stored with that time, and is made pending when it comes.
// 9. The commit that passes a warrant removes all that is stored of its runs. Their records are erased only after it.
import { assert } from "../ledger/assert.js";
import { Control } from "../ledger/control.js";
import { type Folded, foldRecord, warrantIn } from "../ledger/fold.js";
import type { Batch, RawRecord } from "../storage/log.js";
import type { Fault, Stage } from "../storage/quarantine.js";
import type { HandoffChange, RunChange, Stub } from "../storage/state.js";
import { Alarms, SOON_MS } from "./alarms.js";
import { erasureOf, type Ordered } from "./erasure.js";
import { Inquest, isNoRunsFault, type Piece, placeOfError, RunFailure, THIS_PROCESS } from "./inquest.js";
import { MEASURER, type Measured } from "./measurer.js";
import { OpenRun, type Reload } from "./open-run.js";
import { parseSnapshot, type Snapshot } from "./progress.js";
import { type LogRecord, RECORDS_AT_ONCE, readRecord, runsOf, slices, stretches } from "./records.js";
import { Reloader } from "./reloader.js";
import type { PartitionService } from "./service.js";
import { extendSpans, spansWithin } from "./spans.js";
import { BOUNDS, type Phase, type WorkerSetup, type WorkerState } from "./worker-setup.js";

/** Pending runs are reloaded this many at a time, so that a takeover does not read them all at once. */
const MOST_RELOADS = 256;

export interface PreparedBatch extends Batch {
  measuring: Promise<Measured | undefined> | undefined;
}

export class PartitionWorker {
  /** The next offset to read. */
  offset: number;
  /** Set if it was work on one run that made it fail. */
  runFailure: RunFailure | undefined;
  private phase: Phase = "starting";
  private failed: Promise<void> | undefined;
  private readonly stopping = new AbortController();
  private readonly control: Control;
  private readonly service: PartitionService;
  private readonly reloader: Reloader;
  private readonly runs = new Map<string, OpenRun>();
  /** The runs that the next commit writes. They are pinned in memory until then. */
  private readonly dirty = new Set<OpenRun>();
  private readonly reloads = new Map<Reload, Promise<void>>();
  /** For each pending run, the first offset whose effects may not be stored. */
  private readonly pending: Map<string, number>;
  /** The same for the runs that are set aside. */
  private readonly aside = new Map<string, number>();
  private readonly alarms = new Alarms(() => void this.enqueue(() => this.wake()));
  private readonly inquest: Inquest;
  private readonly bounds: typeof BOUNDS;
  /** For each run, the `seq` at which a wary worker last had it decided. */
  private readonly decidedAt = new WeakMap<OpenRun, number>();
  /** The runs that the service has begun to decide. */
  private readonly unfinished: string[] = [];
  /** The warrants in the slice at hand. */
  private readonly warrants: Ordered[] = [];
  /** A process that died in a slice died within this many records, so a wary worker takes them one by one. */
  private doubtfulRecords: number;
  private bufferedBytes = 0;
  private committed: number;
  private controlChanged = false;
  private lastLoggedAt = 0;
  /** Batches, ticks and the ends of reloads run one at a time, and each leaves nothing uncommitted. */
  private queue: Promise<void> = Promise.resolve();

  constructor(private readonly setup: WorkerSetup) {
    const { log, partition, ownership } = setup;
    const snapshot = parseSnapshot(ownership.snapshot);
    this.offset = ownership.offset;
    this.pending = ownership.pending;
    this.committed = ownership.offset;
    this.bounds = setup.bounds ?? BOUNDS;
    this.doubtfulRecords = this.bounds.records;
    this.inquest = new Inquest(ownership, setup.host ?? THIS_PROCESS);
    for (const id of ownership.setAside) this.keepAside(id, this.pending.get(id) ?? 0);
    this.control = new Control(snapshot.control);
    this.service = setup.service(partition, snapshot.saved);
    this.reloader = new Reloader(log, partition, ownership, this.stopped);
    void this.enqueue(async () => {
      await this.service.start?.(this.offset, this.stopped, this.control.state);
      this.phase = this.caughtUp ? "recovering" : "catching-up";
      await this.inquest.begin();
      await this.carryOutVerdicts();
    });
  }

  get state(): WorkerState {
    if (this.failed) return "failed";
    return this.stopped.aborted ? "stopped" : this.phase;
  }

  /** Whether it has reached the state "ready". This stays true after it stops or fails. */
  get ready(): boolean {
    return this.phase === "ready";
  }

  /** Aborts when the worker stops, or with the error that made it fail. */
  get stopped(): AbortSignal {
    return this.stopping.signal;
  }

  get reloading(): number {
    return this.reloads.size;
  }

  get runsSetAside(): number {
    return this.aside.size;
  }

  private get caughtUp(): boolean {
    return this.offset >= this.setup.readyAt;
  }

  /** Starts the work on a batch that does not rest on those before it. */
  prepare(batch: Batch): PreparedBatch {
    return { ...batch, measuring: MEASURER.measure(this.setup.log, batch.records, this.service.text) };
  }

  /** Never rejects: an error aborts `stopped`. */
  process(batch: Batch | PreparedBatch): Promise<void> {
    const { records, next, measuring } = "measuring" in batch ? batch : this.prepare(batch);
    return this.enqueue(async () => {
      const measured = await measuring;
      assert((records[0]?.offset ?? next) >= this.offset, "batches come in log order, and none comes twice");
      let taken = 0;
      for (const stretch of stretches(records))
        for (const slice of slices(stretch, () => (this.isDoubtful ? 1 : this.bounds.records))) {
          await this.take(slice, measured);
          taken += slice.length;
          this.doubtfulRecords -= slice.length;
          await this.advance(records[taken]?.offset ?? next);
          if (this.stopped.aborted) return;
        }
      if (records.length === 0) await this.advance(next);
    });
  }

  /** Notices a flush, and lets go of runs that have been idle for `idleMs`. */
  tick(idleMs: number): Promise<void> {
    return this.enqueue(async () => {
      if (this.aside.size > 0) await this.takeBackReleased();
      if (this.phase !== "ready" || this.pending.size > 0) await this.commit();
      if (this.service.dueAt && this.phase !== "catching-up")
        for (const [id, time] of await this.setup.ownership.due(Date.now() + SOON_MS))
          if (!this.alarms.has(id)) this.alarms.set(id, time);
      const before = (this.phase === "catching-up" ? this.lastLoggedAt : Date.now()) - idleMs;
      for (const id of await this.setup.ownership.retire(before)) this.runs.get(id)?.evict();
      for (const open of this.runs.values()) {
        if (open.activeAt < before && !open.reload && !this.pending.has(open.id)) open.evict();
      }
      await this.service.idle?.(this.offset);
    });
  }

  /** After `stop`, tells the service how far the work is committed, unless a failure left that unknown. */
  async signOff(): Promise<void> {
    if (this.state !== "stopped") return;
    await this.service.idle?.(this.offset);
    await this.inquest.adjourn();
  }

  /** Resolves when every record so far has reached the service. */
  async settled(): Promise<void> {
    while (this.reloads.size > 0 && !this.stopped.aborted) await Promise.all(this.reloads.values());
    this.stopped.throwIfAborted();
  }

  /** Finishes the work in hand, drops what is queued, and frees its runs. */
  async stop(reason?: unknown): Promise<void> {
    this.stopping.abort(reason);
    await this.queue;
    this.alarms.clear();
    for (const open of this.runs.values()) this.forget(open);
  }

  private enqueue(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue
      .then(() => (this.stopped.aborted || this.failed ? undefined : work()))
      .catch((error) => this.fail(error));
    return this.queue;
  }

  private fail(error: unknown): Promise<void> {
    const abort = async (): Promise<void> => {
      // First, or the next worker would fence the charge.
      if (error instanceof RunFailure) {
        this.runFailure = error;
        await this.inquest.charge(error);
      }
      this.stopping.abort(error instanceof RunFailure ? error.cause : error);
    };
    this.failed ??= abort();
    return this.failed;
  }

  /** Those that are in memory are looked at again. The commit reloads the others, a few at a time. */
  private async wake(): Promise<void> {
    for (const id of this.alarms.take()) {
      const open = this.runs.get(id);
      if (open && !this.dirty.has(open)) this.markDirty(open);
      else if (!open && !this.aside.has(id) && !this.pending.has(id)) this.pending.set(id, this.offset);
    }
    await this.commit();
  }

  private get isDoubtful(): boolean {
    return this.inquest.wary && this.doubtfulRecords > 0;
  }

  private markDirty(open: OpenRun): void {
    this.setup.memory.pin(open);
    this.dirty.add(open);
  }

  private forget(open: OpenRun): void {
    // Pinning takes it out of the cache, and nothing releases it again.
    this.setup.memory.pin(open);
    this.runs.delete(open.id);
  }

  /** Brings the runs into memory and marks them dirty. Those that have a history start reloading. */
  private async open(ids: Iterable<string>): Promise<void> {
    const absent: string[] = [];
    for (const id of ids) {
      const open = this.runs.get(id);
      if (!open) absent.push(id);
      else if (!this.dirty.has(open)) this.markDirty(open);
    }
    if (absent.length === 0) return;
    const stubs = await this.setup.ownership.stubs(absent);
    for (const [index, id] of absent.entries()) {
      const stub = stubs[index];
      const open: OpenRun = new OpenRun(id, stub?.spans ?? [], this.service.text, () => {
        assert(!open.reload && open.uncommitted.length === 0, "only a whole, committed run is evicted");
        this.forget(open);
      });
      open.dormant = this.setup.idleMs !== undefined && (stub?.retired ?? true);
      open.asideFrom = this.aside.get(id);
      this.runs.set(id, open);
      this.markDirty(open);
      if (stub && !open.isAside) this.startReload(open, stub);
    }
  }

  private startReload(open: OpenRun, { retired }: Stub): void {
    // A retired run's envelopes were removed, so the service must see all of it again.
    const pendingFrom = retired ? 0 : (this.pending.get(open.id) ?? this.offset);
    open.reload = { buffered: [], bufferedBytes: 0, pendingFrom };
    this.reloadAfter(open, open.reload, -1);
  }

  private reloadAfter(open: OpenRun, reload: Reload, offset: number): void {
    const { log, partition } = this.setup;
    const { pendingFrom } = reload;
    const reached = open.lastOffset;
    const take = async (records: RawRecord[]): Promise<void> => {
      const decoded = await log.decode(partition, records);
      await this.foldLate(open, records, pendingFrom, (raw, at) =>
        readRecord(log, partition, raw, decoded[at]),
      );
    };
    const finish = async (): Promise<void> => {
      const { buffered } = reload;
      this.emptyBuffer(reload, []);
      if (open.isErased) {
        this.reloads.delete(reload);
        return this.commit();
      }
      if (!buffered && !open.isAside) return this.reloadAfter(open, reload, reached);
      for (const slice of slices(buffered ?? [], () => RECORDS_AT_ONCE))
        await this.foldLate(open, slice, pendingFrom, (record) => record);
      open.reload = undefined;
      this.reloads.delete(reload);
      this.markDirty(open);
      await this.commit();
    };
    const reader = { take, wants: () => !open.isAside && !open.isErased };
    const done = this.reloader.reload(open.id, spansWithin(open.spans, offset + 1), reader).then(
      () => this.enqueue(finish),
      // Stopping interrupts a reload, which is no failure.
      (error) => (this.stopped.aborted ? undefined : this.fail(error)),
    );
    this.reloads.set(reload, done);
  }

  private buffer(reload: Reload, record: LogRecord): void {
    if (!reload.buffered) return;
    reload.buffered.push(record);
    reload.bufferedBytes += record.bytes.length;
    this.bufferedBytes += record.bytes.length;
    if (this.bufferedBytes > this.bounds.bufferedBytes) this.emptyBuffer(reload, undefined);
  }

  private emptyBuffer(reload: Reload, buffered: [] | undefined): void {
    this.bufferedBytes -= reload.bufferedBytes;
    Object.assign(reload, { buffered, bufferedBytes: 0 });
  }

  /** Folds new records. */
  private async take(records: RawRecord[], measured: Measured | undefined): Promise<void> {
    const { log, partition } = this.setup;
    for (const slice of slices(records, () => RECORDS_AT_ONCE)) {
      await this.open(runsOf(slice));
      const openOf = ({ key }: RawRecord): OpenRun | undefined =>
        key === null ? undefined : this.runs.get(key);
      // Reading them may be what kills the process, so those of a run that is set aside are read only if they must be.
      const wanted = slice.filter((raw) => {
        const open = openOf(raw);
        if (open?.isAside) extendSpans(open.spans, raw.offset);
        return !open?.isAside || this.service.record;
      });
      const decoded = await log.decode(partition, wanted);
      const [first] = wanted;
      const piece = first && this.isDoubtful ? this.pieceOf(openOf(first), "fold", first.offset) : undefined;
      await this.inquest.attempt(piece, () => {
        for (const [index, raw] of wanted.entries()) {
          try {
            this.route(readRecord(log, partition, raw, decoded[index], measured?.(raw)), raw);
          } catch (error) {
            this.blame(openOf(raw), raw.offset, error);
          }
        }
      });
    }
  }

  private async advance(offset: number): Promise<void> {
    const erased = this.warrants.length > 0 ? await this.obeyWarrants() : [];
    this.offset = offset;
    if (this.phase === "catching-up" && this.caughtUp) this.phase = "recovering";
    await this.commit(erased);
  }

  /** Lets go of their runs, and gives the names. */
  private async obeyWarrants(): Promise<string[]> {
    const erased: string[] = [];
    for (const ordered of this.warrants.splice(0)) {
      const erasure = await erasureOf(ordered, this.setup, this.runs);
      await this.service.erased?.(erasure);
      for (const id of erasure.runs.keys()) {
        const open = this.runs.get(id);
        if (open) {
          open.isErased = true;
          this.dirty.delete(open);
          this.forget(open);
        }
        this.pending.delete(id);
        this.aside.delete(id);
        this.alarms.set(id, undefined);
        erased.push(id);
      }
    }
    return erased;
  }

  /** `raw` is what the journal keeps, so that what `record` was decoded to can be collected at once. */
  private route(record: LogRecord, raw: RawRecord): void {
    this.lastLoggedAt = record.loggedAt;
    this.service.record?.(record);
    let open: OpenRun | undefined;
    const folded = foldRecord(this.control, record, (id) => {
      open = this.runs.get(id);
      assert(open, "a record's run is opened first, and stays pinned until the commit");
      extendSpans(open.spans, record.offset);
      open.uncommitted.push(raw);
      this.noteActivity(open, record);
      if (open.reload && !open.isAside) this.buffer(open.reload, record);
      return open.isWhole ? open.run : undefined;
    });
    if (folded?.kind === "control") this.controlChanged ||= folded.result.status === "taken";
    const warrant = warrantIn(folded);
    if (warrant) this.warrants.push({ warrant, record, control: this.control });
    if (folded) this.deliver(folded);
    if (open && folded) this.weigh(open, folded);
  }

  /** Folds records that were reloaded or buffered, and so lie behind the partition's offset. */
  private foldLate<Raw extends RawRecord>(
    open: OpenRun,
    records: Raw[],
    pendingFrom: number,
    read: (raw: Raw, index: number) => LogRecord,
  ): Promise<void> {
    const piece = this.pieceOf(open, "fold", records[0]?.offset ?? 0, records.at(-1)?.offset);
    return this.inquest.attempt(piece, () => {
      for (const [index, raw] of records.entries()) {
        if (open.isAside || open.isErased) return;
        try {
          const folded = foldRecord(this.control, read(raw, index), () => open.run);
          if (folded?.kind !== "event") continue;
          this.noteActivity(open, raw);
          if (raw.offset >= pendingFrom) this.deliver(folded);
          this.weigh(open, folded);
        } catch (error) {
          this.blame(open, raw.offset, error);
        }
      }
    });
  }

  private noteActivity(open: OpenRun, { offset, loggedAt }: RawRecord): void {
    const { readyAt, idleMs = 0 } = this.setup;
    open.activeAt = Math.max(open.activeAt, loggedAt);
    open.dormant &&= offset < readyAt && loggedAt < Date.now() - idleMs;
  }

  private weigh(open: OpenRun, folded: Folded<LogRecord>): void {
    if (folded.kind !== "event" || folded.applied.status !== "taken") return;
    open.took(folded.record, folded.applied.effect);
    const allowedBytes = this.setup.memory.mostRunBytes;
    if (open.eventBytes <= allowedBytes) return;
    this.setAside(open, { cause: "too-large", stage: "fold", offset: folded.record.offset, allowedBytes });
  }

  private deliver(folded: Folded<LogRecord>): void {
    if (folded.kind === "event") this.service.event(folded);
    else this.service.other?.(folded);
  }

  /** Nothing for work that setting a run aside would not spare. */
  private pieceOf(open: OpenRun | undefined, stage: Stage, first: number, last = first): Piece | undefined {
    return open && !open.isAside ? { run: open.id, stage, first, last } : undefined;
  }

  private failure(piece: Piece | undefined, error: unknown): unknown {
    return piece && !isNoRunsFault(error) ? new RunFailure(piece, error) : error;
  }

  /** For an error in folding a record. It returns only if the worker can go on. */
  private blame(open: OpenRun | undefined, offset: number, error: unknown): void {
    if (!open || !this.service.passOver || isNoRunsFault(error))
      throw this.failure(this.pieceOf(open, "fold", offset), error);
    if (!open.isAside)
      this.setAside(open, { cause: "error", stage: "fold", offset, error: placeOfError(error) });
  }

  private blamed<Result>(piece: Piece | undefined, work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw this.failure(piece, error);
    }
  }

  private setAside(open: OpenRun, fault: Fault): void {
    open.setAside(open.reload?.pendingFrom ?? this.pending.get(open.id) ?? this.offset, fault);
  }

  private keepAside(id: string, from: number): void {
    this.aside.set(id, from);
    this.pending.delete(id);
  }

  private async carryOutVerdicts(): Promise<void> {
    const { verdicts } = this.inquest;
    if (verdicts.size === 0) return;
    const fresh = [...verdicts].filter(([id]) => !this.aside.has(id));
    for (const [id] of fresh) this.keepAside(id, this.pending.get(id) ?? this.offset);
    await this.open(fresh.map(([id]) => id));
    for (const [id, fault] of fresh) this.runs.get(id)?.setAside(this.aside.get(id) ?? 0, fault);
    await this.commit();
    await this.inquest.dropVerdicts();
  }

  /** A run that an operator has released is pending again, and so is reloaded. */
  private async takeBackReleased(): Promise<void> {
    const still = new Set(await this.setup.ownership.stillSetAside());
    for (const [id, from] of this.aside) {
      const open = this.runs.get(id);
      if (still.has(id) || open?.reload) continue;
      if (open) this.forget(open);
      this.aside.delete(id);
      this.pending.set(id, from);
    }
  }

  private takeChange(open: OpenRun): RunChange {
    const { id, run, reload, asideFrom } = open;
    if (open.isWhole && this.service.stage)
      this.blamed(this.pieceOf(open, "store", open.lastOffset), () => this.service.stage?.(run));
    const pendingFrom =
      asideFrom ?? reload?.pendingFrom ?? (this.service.hasPending?.(run) ? this.offset : undefined);
    if (asideFrom !== undefined) this.keepAside(id, asideFrom);
    else if (pendingFrom === undefined) this.pending.delete(id);
    else this.pending.set(id, pendingFrom);
    const dueAt = open.isWhole ? this.service.dueAt?.(run) : undefined;
    this.alarms.set(id, this.phase === "catching-up" ? undefined : dueAt);
    const awaitsApproval = open.isWhole ? this.service.awaitsApproval?.(run) : undefined;
    return { ...open.takeChange(pendingFrom), dueAt, awaitsApproval };
  }

  private async decide(ids: Iterable<string>): Promise<void> {
    const { service, inquest } = this;
    const { inForce } = this.control;
    for (const id of ids) {
      const open = this.runs.get(id);
      if (!open?.isWhole || !inForce) continue;
      const piece = this.pieceOf(open, "decide", 0, open.lastOffset);
      const work = () => this.blamed(piece, () => service.processPending?.(open.run, inForce));
      const isNew = inquest.wary && this.decidedAt.get(open) !== open.run.seq;
      if (isNew ? await inquest.attempt(piece, work) : work()) this.decideSoon(id);
      else if (isNew) this.decidedAt.set(open, open.run.seq);
    }
  }

  /** After whatever else has come meanwhile. */
  private decideSoon(id: string): void {
    if (this.unfinished.push(id) > 1) return;
    setImmediate(() => void this.enqueue(() => this.decide(new Set(this.unfinished.splice(0)))));
  }

  /** Stores the changed handoffs of these runs, all but the last few, which it returns for the commit. */
  private async writeAhead(changed: OpenRun[]): Promise<HandoffChange[]> {
    const { bounds } = this;
    let handoffs: HandoffChange[] = [];
    let bytes = 0;
    for (const open of changed) {
      for (const { offset, make } of (open.isWhole && this.service.changes?.(open.run, open.dormant)) || []) {
        if (bytes >= bounds.envelopeBytes || handoffs.length >= bounds.handoffs) {
          const unmoved = { offset: this.committed, ready: this.ready, snapshot: undefined, runs: [] };
          await this.setup.ownership.commit({ ...unmoved, handoffs });
          [handoffs, bytes] = [[], 0];
        }
        const piece = this.pieceOf(open, "store", offset);
        const change = await this.inquest.attempt(piece, () => this.blamed(piece, make));
        handoffs.push(change);
        bytes += Buffer.isBuffer(change.envelope) ? change.envelope.length : 0;
      }
    }
    return handoffs;
  }

  private async commit(erased: string[] = []): Promise<void> {
    const { service, control, pending, phase } = this;
    assert(phase !== "starting", "nothing is committed before the service has started");
    const deciding = phase !== "catching-up";
    // No further record may come for a pending run, so it is opened here.
    const unopened = deciding ? [...pending.keys()].filter((id) => !this.runs.has(id)) : [];
    if (unopened.length > 0)
      await this.open(unopened.slice(0, Math.max(0, MOST_RELOADS - this.reloads.size)));

    const changed = [...this.dirty].filter(
      (open) => open.spans.length > 0 || open.fault || pending.has(open.id),
    );
    const runs = changed.map((open) => this.takeChange(open));
    if (deciding) await this.decide(pending.keys());
    const handoffs = await this.writeAhead(changed);
    const saved = await service.save?.();
    const snapshot: Snapshot = { control: control.state, saved };
    const ready = phase === "ready" || (phase === "recovering" && unopened.length === 0 && this.recovered());
    await this.setup.ownership.commit({
      offset: this.offset,
      ready,
      snapshot: this.controlChanged || saved !== undefined ? JSON.stringify(snapshot) : undefined,
      erased,
      runs,
      handoffs,
    });
    this.committed = this.offset;
    service.committed?.(runs);
    if (ready) this.phase = "ready";
    this.controlChanged = false;
    this.releaseDirty();
    for (const { run, fault } of runs) if (fault) this.setup.onSetAside?.(run, fault);
    if (ready) await this.inquest.close();
  }

  /** Whether no reload still holds back a record from before `readyAt`. */
  private recovered(): boolean {
    return [...this.reloads.keys()].every(({ pendingFrom }) => pendingFrom >= this.setup.readyAt);
  }

  /** A run stays pinned while it is being reloaded, or waits to read back a decision. */
  private releaseDirty(): void {
    const { active, finished } = this.setup.memory;
    for (const open of this.dirty) {
      const isPending = this.pending.has(open.id);
      if (open.reload || (isPending && this.phase !== "catching-up")) continue;
      // A key that only unreadable records bore is no run, and would never count toward the cache.
      if (open.spans.length === 0) this.forget(open);
      else (open.isFinished && !isPending ? finished : active).release(open);
    }
    this.dirty.clear();
  }
}

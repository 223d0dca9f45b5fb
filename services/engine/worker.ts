// Takes one partition through one service, and commits the results together with the offset.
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
import type { Batch } from "../storage/log.js";
import type { HandoffChange, RunChange } from "../storage/state.js";
import { Alarms, SOON_MS } from "./alarms.js";
import { erasureOf } from "./erasure.js";
import { blamed, Inquest, pieceOf, RunFailure, THIS_PROCESS } from "./inquest.js";
import { MEASURER, type Measured } from "./measurer.js";
import type { OpenRun } from "./open-run.js";
import { PartitionFold } from "./partition-fold.js";
import { PartitionRuns } from "./partition-runs.js";
import { parseSnapshot, type Snapshot } from "./progress.js";
import { slices, stretches } from "./records.js";
import { Reloads } from "./reloads.js";
import type { PartitionService } from "./service.js";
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
  private readonly runs: PartitionRuns;
  private readonly fold: PartitionFold;
  private readonly reloads: Reloads;
  private readonly alarms = new Alarms(() => void this.enqueue(() => this.wake()));
  private readonly inquest: Inquest;
  private readonly bounds: typeof BOUNDS;
  /** For each run, the `seq` at which a wary worker last had it decided. */
  private readonly decidedAt = new WeakMap<OpenRun, number>();
  /** The runs that the service has begun to decide. */
  private readonly unfinished: string[] = [];
  /** A process that died in a slice died within this many records, so a wary worker takes them one by one. */
  private doubtfulRecords: number;
  private committed: number;
  /** Batches, ticks and the ends of reloads run one at a time, and each leaves nothing uncommitted. */
  private queue: Promise<void> = Promise.resolve();

  constructor(private readonly setup: WorkerSetup) {
    const { partition, ownership } = setup;
    const snapshot = parseSnapshot(ownership.snapshot);
    this.offset = ownership.offset;
    this.committed = ownership.offset;
    this.bounds = setup.bounds ?? BOUNDS;
    this.doubtfulRecords = this.bounds.records;
    this.inquest = new Inquest(ownership, setup.host ?? THIS_PROCESS);
    this.control = new Control(snapshot.control);
    this.service = setup.service(partition, snapshot.saved);
    // A retired run's envelopes were removed, so the service must see all of it again.
    this.runs = new PartitionRuns(setup, this.service.text, (open, { retired }) =>
      this.reloads.start(open, retired ? 0 : (this.runs.pending.get(open.id) ?? this.offset)),
    );
    this.fold = new PartitionFold(setup, {
      control: this.control,
      service: this.service,
      inquest: this.inquest,
      runs: this.runs,
      offset: () => this.offset,
      buffer: (reload, record) => this.reloads.buffer(reload, record),
    });
    this.reloads = new Reloads(setup, {
      stopped: this.stopped,
      mostBufferedBytes: this.bounds.bufferedBytes,
      fold: this.fold,
      enqueue: (work) => this.enqueue(work),
      fail: (error) => this.fail(error),
      ended: (open) => {
        if (!open.isErased) this.runs.markDirty(open);
        return this.commit();
      },
    });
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
    return this.runs.aside.size;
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
          await this.fold.take(slice, measured, this.isDoubtful);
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
      if (this.runs.aside.size > 0) await this.runs.takeBackReleased();
      if (this.phase !== "ready" || this.runs.pending.size > 0) await this.commit();
      if (this.service.dueAt && this.phase !== "catching-up")
        for (const [id, time] of await this.setup.ownership.due(Date.now() + SOON_MS))
          if (!this.alarms.has(id)) this.alarms.set(id, time);
      await this.runs.retire((this.phase === "catching-up" ? this.fold.lastLoggedAt : Date.now()) - idleMs);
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
    await this.reloads.settled();
    this.stopped.throwIfAborted();
  }

  /** Finishes the work in hand, drops what is queued, and frees its runs. */
  async stop(reason?: unknown): Promise<void> {
    this.stopping.abort(reason);
    await this.queue;
    this.alarms.clear();
    this.runs.forgetAll();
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

  /** The commit reloads those that are not in memory, a few at a time. */
  private async wake(): Promise<void> {
    for (const id of this.alarms.take()) this.runs.wake(id, this.offset);
    await this.commit();
  }

  private get isDoubtful(): boolean {
    return this.inquest.wary && this.doubtfulRecords > 0;
  }

  private async advance(offset: number): Promise<void> {
    const erased = this.fold.warrants.length > 0 ? await this.obeyWarrants() : [];
    this.offset = offset;
    if (this.phase === "catching-up" && this.caughtUp) this.phase = "recovering";
    await this.commit(erased);
  }

  /** Lets go of their runs, and gives the names. */
  private async obeyWarrants(): Promise<string[]> {
    const erased: string[] = [];
    for (const ordered of this.fold.warrants.splice(0)) {
      const erasure = await erasureOf(ordered, this.setup, this.runs.inMemory);
      await this.service.erased?.(erasure);
      for (const id of erasure.runs.keys()) {
        this.runs.erase(id);
        this.alarms.set(id, undefined);
        erased.push(id);
      }
    }
    return erased;
  }

  private async carryOutVerdicts(): Promise<void> {
    const { verdicts } = this.inquest;
    if (verdicts.size === 0) return;
    const fresh = [...verdicts].filter(([id]) => !this.runs.aside.has(id));
    for (const [id] of fresh) this.runs.keepAside(id, this.runs.pending.get(id) ?? this.offset);
    await this.runs.open(fresh.map(([id]) => id));
    for (const [id, fault] of fresh)
      this.runs.inMemory.get(id)?.setAside(this.runs.aside.get(id) ?? 0, fault);
    await this.commit();
    await this.inquest.dropVerdicts();
  }

  private takeChange(open: OpenRun): RunChange {
    const { id, run, reload, asideFrom } = open;
    if (open.isWhole && this.service.stage)
      blamed(pieceOf(open, "store", open.lastOffset), () => this.service.stage?.(run));
    const pendingFrom =
      asideFrom ?? reload?.pendingFrom ?? (this.service.hasPending?.(run) ? this.offset : undefined);
    if (asideFrom !== undefined) this.runs.keepAside(id, asideFrom);
    else if (pendingFrom === undefined) this.runs.pending.delete(id);
    else this.runs.pending.set(id, pendingFrom);
    const dueAt = open.isWhole ? this.service.dueAt?.(run) : undefined;
    this.alarms.set(id, this.phase === "catching-up" ? undefined : dueAt);
    const awaitsApproval = open.isWhole ? this.service.awaitsApproval?.(run) : undefined;
    return { ...open.takeChange(pendingFrom), dueAt, awaitsApproval };
  }

  private async decide(ids: Iterable<string>): Promise<void> {
    const { service, inquest } = this;
    const { inForce } = this.control;
    for (const id of ids) {
      const open = this.runs.inMemory.get(id);
      if (!open?.isWhole || !inForce) continue;
      const piece = pieceOf(open, "decide", 0, open.lastOffset);
      const work = () => blamed(piece, () => service.processPending?.(open.run, inForce));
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
        const piece = pieceOf(open, "store", offset);
        const change = await this.inquest.attempt(piece, () => blamed(piece, make));
        handoffs.push(change);
        bytes += Buffer.isBuffer(change.envelope) ? change.envelope.length : 0;
      }
    }
    return handoffs;
  }

  private async commit(erased: string[] = []): Promise<void> {
    const { service, control, phase } = this;
    const { inMemory, dirty, pending } = this.runs;
    assert(phase !== "starting", "nothing is committed before the service has started");
    const deciding = phase !== "catching-up";
    // No further record may come for a pending run, so it is opened here.
    const unopened = deciding ? [...pending.keys()].filter((id) => !inMemory.has(id)) : [];
    if (unopened.length > 0)
      await this.runs.open(unopened.slice(0, Math.max(0, MOST_RELOADS - this.reloads.size)));

    const changed = [...dirty].filter((open) => open.spans.length > 0 || open.fault || pending.has(open.id));
    const runs = changed.map((open) => this.takeChange(open));
    if (deciding) await this.decide(pending.keys());
    const handoffs = await this.writeAhead(changed);
    const saved = await service.save?.();
    const snapshot: Snapshot = { control: control.state, saved };
    const ready =
      phase === "ready" ||
      (phase === "recovering" && unopened.length === 0 && !this.reloads.holdBack(this.setup.readyAt));
    await this.setup.ownership.commit({
      offset: this.offset,
      ready,
      snapshot: this.fold.controlChanged || saved !== undefined ? JSON.stringify(snapshot) : undefined,
      erased,
      runs,
      handoffs,
    });
    this.committed = this.offset;
    service.committed?.(runs);
    if (ready) this.phase = "ready";
    this.fold.controlChanged = false;
    this.runs.releaseDirty(this.phase !== "catching-up");
    for (const { run, fault } of runs) if (fault) this.setup.onSetAside?.(run, fault);
    if (ready) await this.inquest.close();
  }
}

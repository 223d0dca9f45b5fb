// The indexer on one partition. It judges the log itself, so that it needs no auditor and is never in one's way.
import { flagsOfErased } from "../auditor/kept-flags.js";
import { PartitionAudit } from "../auditor/partition-audit.js";
import { type Erasure, isExpiry } from "../engine/erasure.js";
import type { OtherStep, PartitionService, Step } from "../engine/service.js";
import { offsetsOf } from "../ledger/custody.js";
import type { Run } from "../ledger/run.js";
import { markIn } from "../ledger/triage.js";
import type { Violation } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import { IndexedRun } from "./indexed-run.js";
import type { IndexOwnership } from "./ownership.js";
import type { FlagData } from "./rows.js";

/** A charge that is due waits for the next look at the end of the log. */
const AGAIN_MS = 500;

export interface Surroundings {
  log: Log;
  /** What only the auditor can find, with its checkpoints. */
  rewritten(): Violation[];
  applied?: ((step: Step) => void) | undefined;
}

export class Indexer implements PartitionService {
  /** Handoff debt compares calls' results. None of that text is stored. */
  readonly text = "keep-text";
  private readonly runs = new WeakMap<Run, IndexedRun>();
  /** For the records that are no run's. */
  private readonly audit: PartitionAudit;
  private readonly told = new Set<number>();
  /** Every record that was logged before this time has been read. */
  private readUntil = 0;
  private isWaiting = false;

  constructor(
    private readonly partition: number,
    private readonly ownership: IndexOwnership,
    private readonly around: Surroundings,
  ) {
    this.audit = new PartitionAudit(partition, (violation) => this.raise(violation));
  }

  other(step: OtherStep): void {
    this.audit.other(step);
    const mark = markIn(step);
    if (mark) this.ownership.staged.marks.push(mark);
  }

  event(step: Step): void {
    const { run, record } = step;
    this.around.applied?.(step);
    this.readUntil = Math.max(this.readUntil, record.loggedAt);
    let indexed = this.runs.get(run);
    if (!indexed) {
      indexed = new IndexedRun(run, this.partition, record);
      this.runs.set(run, indexed);
    }
    indexed.add(step);
  }

  async erased(erasure: Erasure): Promise<void> {
    await this.audit.erased(erasure);
    const { warrant, runs } = erasure;
    const { partition } = this;
    this.ownership.staged.removals.push({
      runs: [...runs.keys()],
      offsets: warrant.runs.flatMap(offsetsOf),
      kept: flagsOfErased(warrant, (offset) => ({ partition, offset })) as FlagData[],
      isOrdered: warrant.runs.some((entry) => !isExpiry(erasure, entry)),
    });
  }

  stage(run: Run): void {
    this.runs.get(run)?.stage(this.ownership.staged, this.readUntil);
  }

  dueAt(run: Run): number | undefined {
    const time = this.runs.get(run)?.dueAt;
    if (time === undefined || time > Date.now()) return time;
    this.isWaiting = true;
    return Date.now() + AGAIN_MS;
  }

  async idle(offset: number): Promise<void> {
    const { partition, ownership, around } = this;
    const now = Date.now();
    if (this.isWaiting && offset >= (await around.log.end(partition))) {
      this.readUntil = Math.max(this.readUntil, now);
      this.isWaiting = false;
    }
    const fresh = around
      .rewritten()
      .filter(
        (it) =>
          "offset" in it &&
          it.partition === partition &&
          !this.told.has(it.offset) &&
          this.told.add(it.offset),
      );
    for (const violation of fresh) this.raise(violation);
    if (fresh.length > 0)
      await ownership.commit({ offset, ready: true, snapshot: undefined, runs: [], handoffs: [] });
    await ownership.flush();
  }

  private raise(violation: Violation): void {
    this.ownership.staged.raise(null, { ...(violation as FlagData), state: "open" });
  }
}

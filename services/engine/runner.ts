// Keeps a worker running on each partition that a service is assigned, and replaces one that breaks.

import { backoff, pause } from "../io/waiting.js";
import { hasCode, LedgerError, messageOf } from "../ledger/errors.js";
import type { Membership } from "../storage/backend.js";
import type { Log } from "../storage/log.js";
import type { Logger } from "../storage/logger.js";
import { describeFault } from "../storage/quarantine.js";
import { Fenced, type Ownership, type ServiceName } from "../storage/state.js";
import { RunMemory } from "./memory.js";
import type { ServiceFactory } from "./service.js";
import { PartitionWorker } from "./worker.js";

const TICK_MS = 1000;
const INTACT_CHECK_MS = 10_000;

export interface RunnerSettings {
  logger: Logger;
  /** How long a run lies idle before it leaves memory and Redis. */
  idleMs: number;
  memoryBytes: number;
}

export type RunnerName = ServiceName | "indexer";

interface Work {
  /** `assign` gets this process's partitions whenever they may have changed. */
  join(assign: (partitions: number[]) => void): Membership;
  /** Fences the partition's last owner. */
  acquire(partition: number): Promise<{ ownership: Ownership; service: ServiceFactory }>;
  close?(): void;
}

interface Assignment {
  leaving: AbortController;
  worker?: PartitionWorker | undefined;
  /** Whether the last worker did, which is progress even if another run then stopped it. */
  hasSetAside?: boolean;
  done?: Promise<void>;
}

export class Runner {
  /** Resolves with the reason if going on would mean working from a log that has lost records. */
  readonly halted: Promise<LedgerError>;
  /** Why a worker last had to be replaced. It quotes no event. */
  lastFailure: string | undefined;
  private halt: (reason: LedgerError) => void = () => {};
  private readonly assignments = new Map<number, Assignment>();
  private readonly revoked = new Set<Promise<void>>();
  private readonly memory: RunMemory;
  private readonly membership: Membership;
  private readonly timer: NodeJS.Timeout;
  private assigned = false;
  private stopped = false;

  constructor(
    private readonly log: Log,
    readonly name: RunnerName,
    private readonly settings: RunnerSettings,
    private readonly work: Work,
  ) {
    this.halted = new Promise((resolve) => {
      this.halt = (reason) => {
        this.assign([]);
        this.stopped = true;
        work.close?.();
        resolve(reason);
      };
    });
    this.memory = new RunMemory(settings.memoryBytes);
    this.membership = work.join((partitions) => this.assign(partitions));
    this.timer = setInterval(() => this.checkIn(), INTACT_CHECK_MS).unref();
  }

  get ready(): boolean {
    return (
      this.assigned &&
      !this.stopped &&
      [...this.assignments.values()].every((assignment) => assignment.worker?.ready)
    );
  }

  /** For each partition in hand, the next offset to read. */
  get offsets(): Map<number, number> {
    return new Map(
      [...this.assignments].flatMap(([partition, { worker }]) =>
        worker ? [[partition, worker.offset]] : [],
      ),
    );
  }

  get reloading(): number {
    return [...this.assignments.values()].reduce((sum, { worker }) => sum + (worker?.reloading ?? 0), 0);
  }

  get runsSetAside(): number {
    return [...this.assignments.values()].reduce((sum, { worker }) => sum + (worker?.runsSetAside ?? 0), 0);
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.assign([]);
    this.stopped = true;
    await Promise.all(this.revoked);
    this.work.close?.();
    await this.membership.leave();
  }

  private checkIn(): void {
    if (this.assignments.size === 0) return;
    this.membership.reportProgress(this.offsets);
    this.log.checkIntact().catch((error) => hasCode(error, "halted") && this.halt(error));
  }

  private assign(partitions: number[]): void {
    if (this.stopped) return;
    this.assigned = true;
    for (const [partition, { leaving, done }] of this.assignments) {
      if (partitions.includes(partition)) continue;
      this.assignments.delete(partition);
      leaving.abort();
      if (done) this.revoked.add(done);
      void done?.then(() => this.revoked.delete(done));
    }
    for (const partition of partitions) {
      if (this.assignments.has(partition)) continue;
      const assignment: Assignment = { leaving: new AbortController() };
      this.assignments.set(partition, assignment);
      assignment.done = this.supervise(partition, assignment);
    }
  }

  private async supervise(partition: number, assignment: Assignment): Promise<void> {
    const { signal } = assignment.leaving;
    for (let failures = 0; !signal.aborted; failures += 1) {
      try {
        await this.follow(partition, assignment);
      } catch (error) {
        if (assignment.worker?.ready || assignment.hasSetAside) failures = 0;
        const cause = messageOf(assignment.worker?.runFailure ?? error);
        assignment.hasSetAside = false;
        assignment.worker = undefined;
        if (signal.aborted) return;
        this.lastFailure = cause;
        if (hasCode(error, "halted")) return this.halt(error);
        this.settings.logger.warn({ service: this.name, partition, cause }, "restarting partition");
        // If another process took it, the group says so within this time, and the two do not fight over it.
        await pause(error instanceof Fenced ? TICK_MS : backoff(failures), signal);
      }
    }
  }

  private async follow(partition: number, assignment: Assignment): Promise<void> {
    const { log } = this;
    await log.checkIntact();
    if (assignment.leaving.signal.aborted) return;
    const { ownership, service } = await this.work.acquire(partition);
    const readyAt = await log.end(partition);
    if (ownership.offset > readyAt) {
      // A leader that has just started reports an old end, so only a failed fetch proves the loss.
      for await (const _ of log.read(partition, ownership.offset, ownership.offset + 1)) break;
      throw new LedgerError("unavailable", `partition ${partition} ends before the stored offset`);
    }
    const worker = new PartitionWorker({
      log,
      partition,
      ownership,
      readyAt,
      memory: this.memory,
      service,
      idleMs: this.settings.idleMs,
      onSetAside: (run, fault) => {
        assignment.hasSetAside = true;
        const fields = { service: this.name, partition, run, cause: fault.cause, why: describeFault(fault) };
        this.settings.logger.error(fields, "run set aside");
      },
    });
    assignment.worker = worker;
    const unfollow = log.follow(partition, worker.offset, {
      batch: (batch) => worker.process(batch),
      fail: (error) => void worker.stop(error),
    });
    const leave = (): void => void worker.stop();
    assignment.leaving.signal.addEventListener("abort", leave);
    if (assignment.leaving.signal.aborted) leave();
    worker.stopped.addEventListener("abort", unfollow);
    while (!worker.stopped.aborted) {
      await worker.tick(this.settings.idleMs);
      await pause(TICK_MS, worker.stopped, { keepAlive: false });
    }
    unfollow();
    assignment.leaving.signal.removeEventListener("abort", leave);
    await worker.stop();
    if (assignment.leaving.signal.aborted) await worker.signOff();
    throw worker.stopped.reason;
  }
}

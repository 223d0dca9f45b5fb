// A ledger's index as one process uses it: it reads it, waits for it, and keeps it where nobody else does.
import { randomUUID } from "node:crypto";
import { Runner, type RunnerSettings } from "../engine/runner.js";
import type { Step } from "../engine/service.js";
import { pause } from "../io/waiting.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import type { Violation } from "../ledger/violation.js";
import { livingMembers, Members, renewalOf } from "./members.js";
import { IndexOwnership } from "./ownership.js";
import { Indexer } from "./service.js";
import type { IndexStore } from "./store.js";

const POLL_MS = 10;
/** Longer than a dead indexer's lease. */
export const STALL_MS = 15_000;
/** A busy ledger is always a little ahead. A page waits for that much, and not for a backlog. */
const NEARLY_RECORDS = 10_000;
const NEARLY_MS = 4000;
const SETTLE_MS = 3000;
const UPKEEP_MS = 1000;
const FEED_MS = 30_000;
/** Costly upkeep rests this many times as long as it took. */
const REST = 20;

/** In offsets, summed over the partitions. */
export interface Lag {
  done: number;
  total: number;
}

export interface Waiting {
  signal?: AbortSignal | undefined;
  onProgress?(done: number, total: number): void;
  /** How long the index may stand still. */
  stallMs?: number;
  /** By partition, how far it must have read. That is the end of the log, unless given. */
  ends?: number[];
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export class LedgerIndex {
  runner: Runner | undefined;
  private members: Members | undefined;
  private rewritten: Violation[] = [];
  private readonly closing = new AbortController();

  constructor(
    readonly store: IndexStore,
    private readonly settings: RunnerSettings & { applied?(step: Step): void },
  ) {}

  /** Why it cannot be kept just now, if it cannot. */
  get failure(): string | undefined {
    return this.members?.failure ? messageOf(this.members.failure) : undefined;
  }

  /** Whether this process is working off a backlog. */
  get isBuilding(): boolean {
    return this.runner !== undefined && this.runner.offsets.size > 0 && !this.runner.ready;
  }

  keep(as: "indexer" | "standby"): Runner {
    if (this.runner) return this.runner;
    if (this.closing.signal.aborted) throw new LedgerError("closed", "the index is closed");
    const { store, settings } = this;
    const { log } = store;
    const name = randomUUID();
    const around = { log, applied: settings.applied, rewritten: () => this.rewritten };
    this.runner = new Runner(log, "indexer", settings, {
      join: (assign) => (this.members = new Members(store, name, as === "standby", assign, settings.logger)),
      async acquire(partition) {
        const ownership = await IndexOwnership.acquire(store, partition, renewalOf(store, name));
        return { ownership, service: () => new Indexer(partition, ownership, around) };
      },
    });
    void this.repeat(UPKEEP_MS, () => store.wipeLeftovers());
    void this.repeat(FEED_MS, () => this.readFeed());
    return this.runner;
  }

  ends(): Promise<number[]> {
    const { log } = this.store;
    return Promise.all(Array.from({ length: log.created.partitions }, (_, partition) => log.end(partition)));
  }

  async lag(): Promise<Lag> {
    return this.lagBehind(await this.ends());
  }

  /** For a page, which shows what there is. It waits a moment if that is nearly all, and tells `read` the rest. */
  nearly<Result>(read: (lag: Lag) => Promise<Result>): Promise<Result> {
    this.keep("standby");
    return this.store.inOneGeneration(async () => {
      const [ends, deadline] = [await this.ends(), Date.now() + NEARLY_MS];
      for (; ; await pause(POLL_MS)) {
        const lag = await this.lagBehind(ends);
        const behind = lag.total - lag.done;
        if (behind <= 0 || behind > NEARLY_RECORDS || Date.now() > deadline) return read(lag);
      }
    });
  }

  /** For an answer that must lack nothing. */
  whenCurrent<Result>(read: () => Promise<Result>, waiting?: Waiting): Promise<Result> {
    return this.store.inOneGeneration(() => this.catchUp(waiting).then(read));
  }

  /** Until it holds all that is in the log now. It rejects if the index stands still. */
  async catchUp({ signal, onProgress, stallMs = STALL_MS, ends: given }: Waiting = {}): Promise<void> {
    this.keep("standby");
    const ends = given ?? (await this.ends());
    for (let [done, movedAt] = [-1, Date.now()]; ; await pause(POLL_MS, signal)) {
      if (signal?.aborted) throw new LedgerError("closed", "the wait for the index was given up");
      const lag = await this.lagBehind(ends);
      if (lag.done >= lag.total) return;
      if (lag.done !== done || this.runner?.reloading) [done, movedAt] = [lag.done, Date.now()];
      onProgress?.(done, lag.total);
      if (Date.now() - movedAt < stallMs) continue;
      const why = this.failure ?? this.runner?.lastFailure ?? "no indexer is moving it";
      throw new LedgerError("unavailable", `the index is ${lag.total - done} records behind: ${why}`);
    }
  }

  /** After `catchUp`: a moment for the debt of runs that go on, which is worked out at leisure. */
  async settle(): Promise<void> {
    const due = { sql: "SELECT 1 FROM runs WHERE due_at <= ? LIMIT 1", values: [Date.now() + SETTLE_MS] };
    for (const deadline = Date.now() + SETTLE_MS; Date.now() < deadline; await pause(POLL_MS))
      if ((await this.store.read(due)).length === 0) return;
  }

  /** How many processes keep it. */
  async keepers(): Promise<number> {
    return (await this.store.read(livingMembers(this.store))).length;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.runner?.stop();
    await this.store.sql.close();
  }

  /** An index that is ahead of its log is of another history, and must not pass for this one's. */
  private async lagBehind(ends: number[]): Promise<Lag> {
    const offsets = await this.store.offsets();
    if (offsets.some((offset, at) => offset > (ends[at] ?? 0))) {
      const ahead = (await this.ends()).findIndex((end, at) => (offsets[at] ?? 0) > end);
      const hint = 'if the log was restored from a backup, run "handoff index rebuild"';
      if (ahead >= 0)
        throw new LedgerError("unavailable", `the index is ahead of partition ${ahead}; ${hint}`);
    }
    return { done: sum(ends.map((end, at) => Math.min(end, offsets[at] ?? 0))), total: sum(ends) };
  }

  private async readFeed(): Promise<void> {
    const feed = await this.store.log.published("violations");
    this.rewritten = [...feed].flatMap(([key, text]) => (key.endsWith("/history") ? JSON.parse(text) : []));
  }

  /** Only while this process has a partition. The workers report an outage. */
  private async repeat(everyMs: number, work: () => Promise<unknown>): Promise<void> {
    const { signal } = this.closing;
    for (let restMs = 0; !signal.aborted; await pause(restMs, signal, { keepAlive: false })) {
      const [started, isWorking] = [Date.now(), this.runner?.offsets.size];
      if (isWorking) await work().catch(() => {});
      restMs = isWorking ? Math.max(everyMs, REST * (Date.now() - started)) : UPKEEP_MS;
    }
  }
}

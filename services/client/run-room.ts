// How much room a writer's runs have left: what it has written itself, and what the ledger says of other writers.
import { LRUCache } from "lru-cache";
import { pause } from "../io/waiting.js";
import type { RunEvent } from "../ledger/events.js";
import { erasedRun, overLimit, RunFullError, type RunSize } from "../ledger/run-size.js";
import type { StateStore } from "../storage/state.js";

const REMEMBERED_RUNS = 50_000;
/** Below this share a repeated id counts again, so that the ids of most runs need not be kept. */
const SMALL_SHARE: RunSize = { events: 1000, bytes: 1024 * 1024 };
const [REMEMBERED_ID_BYTES, BYTES_PER_ID] = [16 * 1024 * 1024, 120];
/** A size is asked for again after the first of these, and after the second it is also waited for. */
const [FRESH_MS, USABLE_MS] = [1000, 30_000];
/** Events are logged while the state store is down, and must not wait long for it. */
const [PATIENCE_MS, REST_MS] = [1000, 5000];

const plus = (a: RunSize, b: RunSize): RunSize => ({ events: a.events + b.events, bytes: a.bytes + b.bytes });

const keyOf = ({ run, id }: RunEvent): string => `${run.length} ${run}${id}`;

export class RunTally {
  /** This writer's events, queued or sent. */
  own: RunSize = { events: 0, bytes: 0 };
  /** Set once a gateway has said that the run is full, or it is known to be erased. */
  refusal: RunFullError | undefined;
  askedAt = Number.NEGATIVE_INFINITY;
  asking: Promise<void> | undefined;
  private sent: RunSize = { events: 0, bytes: 0 };
  private others: RunSize = { events: 0, bytes: 0 };

  constructor(readonly run: string) {}

  get isSmall(): boolean {
    return this.sent.events < SMALL_SHARE.events && this.sent.bytes < SMALL_SHARE.bytes;
  }

  /** Why this writer's share may not grow to `own`, if it may not. */
  objection(own: RunSize): RunFullError | undefined {
    const why = overLimit(this.run, plus(this.others, own));
    const rest = "it can still be finished and redacted, and the work can go on in a new run";
    return why ? new RunFullError(this.run, `not logged: ${why}; ${rest}`) : this.refusal;
  }

  noteQueued(bytes: number): void {
    this.own = plus(this.own, { events: 1, bytes });
  }

  noteDropped(bytes: number, wasSent: boolean): void {
    const less = { events: -1, bytes: -bytes };
    this.own = plus(this.own, less);
    if (wasSent) this.sent = plus(this.sent, less);
  }

  noteSent(bytes: number): void {
    this.sent = plus(this.sent, { events: 1, bytes });
  }

  /** The stored size may hold any part of what was sent, so this never overstates the others' share. */
  noteStored({ events, bytes, isErased }: RunSize): void {
    if (isErased) this.refusal = erasedRun(this.run);
    const { others, sent } = this;
    this.others = {
      events: Math.max(others.events, events - sent.events),
      bytes: Math.max(others.bytes, bytes - sent.bytes),
    };
  }
}

export class RunRoom {
  /** With `maxSize`, it allocates nothing in advance. */
  private readonly tallies = new LRUCache<string, RunTally>({
    maxSize: REMEMBERED_RUNS,
    sizeCalculation: () => 1,
  });
  private readonly sentIds = new LRUCache<string, true>({
    maxSize: REMEMBERED_ID_BYTES,
    sizeCalculation: (_, key) => BYTES_PER_ID + key.length,
  });
  private restUntil = 0;

  /** Without `sizes`, a gateway keeps the limit for all its writers. */
  constructor(private readonly sizes: StateStore["sizes"] | undefined) {}

  of(run: string): RunTally {
    let tally = this.tallies.get(run);
    if (!tally) {
      tally = new RunTally(run);
      this.tallies.set(run, tally);
    }
    return tally;
  }

  /** An id counts once, and some callers send a whole conversation again after each turn. */
  isRepeat(event: RunEvent, tally: RunTally): boolean {
    return !tally.isSmall && this.sentIds.get(keyOf(event)) === true;
  }

  noteSent(event: RunEvent, tally: RunTally, bytes: number): void {
    tally.noteSent(bytes);
    if (!tally.isSmall) this.sentIds.set(keyOf(event), true);
  }

  noteDropped(event: RunEvent, tally: RunTally, bytes: number, wasSent: boolean): void {
    tally.noteDropped(bytes, wasSent);
    if (wasSent) this.sentIds.delete(keyOf(event));
  }

  /** Asks for the sizes that are stale. Returns a promise only if the caller must wait. It never rejects. */
  learn(partition: number, tallies: ReadonlySet<RunTally>): Promise<unknown> | undefined {
    const now = performance.now();
    if (!this.sizes || now < this.restUntil) return undefined;
    const stale = [...tallies].filter(({ askedAt, asking }) => !asking && now - askedAt > FRESH_MS);
    const asking = stale.length > 0 ? this.ask(this.sizes, partition, stale) : undefined;
    for (const tally of stale) tally.asking = asking;
    const awaited = [...tallies].filter(({ askedAt }) => now - askedAt > USABLE_MS);
    return awaited.length > 0 ? Promise.all(new Set(awaited.map((it) => it.asking))) : undefined;
  }

  private async ask(sizes: StateStore["sizes"], partition: number, tallies: RunTally[]): Promise<void> {
    const answered = new AbortController();
    const runs = tallies.map(({ run }) => run);
    const stored = await Promise.race([
      sizes(partition, runs).catch(() => undefined),
      pause(PATIENCE_MS, answered.signal),
    ]);
    answered.abort(true);
    if (!stored) this.restUntil = performance.now() + REST_MS;
    for (const [index, tally] of tallies.entries()) {
      tally.asking = undefined;
      const size = stored?.[index];
      if (!size) continue;
      tally.askedAt = performance.now();
      tally.noteStored(size);
    }
  }
}

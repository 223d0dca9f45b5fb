// Requests that wait too long for an outcome.
import type { LogRecord } from "../engine/records.js";
import type { Step } from "../engine/service.js";
import { isOutcome } from "../ledger/events.js";
import { take } from "../ledger/lists.js";

/** Far longer than a projector takes to fail over. */
const OVERDUE_MS = 60_000;
/** Each commit stores them. While these wait the alarm stays up, and an audit lists all. */
const MOST_SAVED = 100;

export interface Waiting {
  run: string;
  handoff: string;
  /** Ledger time. */
  since: number;
}

/** For each run of one partition, its first request with no outcome. */
export class Undecided {
  private readonly waiting: Map<string, Waiting & { told?: boolean }>;

  constructor(saved: Waiting[] = []) {
    this.waiting = new Map(saved.map((it) => [it.run, { ...it, told: false }]));
  }

  /** The oldest. */
  get saved(): Waiting[] {
    return take(this.waiting.values(), MOST_SAVED);
  }

  get overdue(): number {
    let count = 0;
    for (const { told } of this.waiting.values()) if (told) count += 1;
    return count;
  }

  /** A run that is being reloaded takes its outcome late. If that is not the one awaited, `event` says so then. */
  record({ key, reading }: LogRecord): void {
    const request = key === null ? undefined : this.waiting.get(key);
    if (request && !request.told && reading.event && "run" in reading.event && isOutcome(reading.event))
      this.waiting.delete(request.run);
  }

  event({ run }: Step): void {
    const first = run.handoffs.firstUndecided;
    if (!first) this.waiting.delete(run.id);
    else if (this.waiting.get(run.id)?.handoff !== first.id)
      this.waiting.set(run.id, { run: run.id, handoff: first.id, since: first.moment.time });
  }

  forget(run: string): void {
    this.waiting.delete(run);
  }

  /** Those that have become overdue by this time, each once. */
  newlyOverdue(time: number): Waiting[] {
    const overdue = [...this.waiting.values()].filter((it) => !it.told && time - it.since > OVERDUE_MS);
    for (const it of overdue) it.told = true;
    return overdue;
  }

  get isWaiting(): boolean {
    return this.waiting.size > 0;
  }
}

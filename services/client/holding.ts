// A worker's hold on work that it has accepted: its signs of life, word of its loss, and its return.
import { onAbort, pause } from "../io/waiting.js";
import type { Envelope } from "../ledger/envelope.js";
import { LedgerError } from "../ledger/errors.js";
import type { EventOf } from "../ledger/events.js";
import type { HandoffStatus } from "../ledger/handoffs.js";
import { quote } from "../ledger/names.js";
import { storedAt } from "./awaiting.js";
import type { Exchange } from "./exchange.js";
import type { Fields } from "./fields.js";

/** What a return may say. */
export type Completion = Pick<
  Fields<"handoff.requested">,
  "id" | "outcome" | "result" | "note" | "nextAction" | "focus"
>;

export interface Hold {
  /** Aborts if the work expires or is cancelled, or its run ends, before `release`. Its reason's `code` is `work-lost`. */
  readonly signal: AbortSignal;
  /**
   * Returns the delegate, through any outage, and releases the hold. `outcome` defaults to `success`.
   * It rejects with a `HandoffRefusedError` if the work was lost first.
   */
  complete(completion?: Completion): Promise<Envelope>;
  /** Stops the signs of life. Work with a heartbeat then expires, unless it was returned or passed on. */
  release(): void;
}

interface Holder {
  name: string;
  renewal(): EventOf<"handoff.renewed">;
  request(fields: Fields<"handoff.requested">): Promise<EventOf<"handoff.requested">>;
}

const BEATS_PER_HEARTBEAT = 3;
/** Node fires a timer at once if it is longer than about 25 days. */
const LONGEST_PAUSE_MS = 24 * 3600_000;

export function describeLost(handoff: string, { state, end }: HandoffStatus): string {
  const how =
    state === "expired"
      ? "has expired"
      : state === "cancelled"
        ? "was cancelled"
        : `was ended by ${quote(end?.by ?? "")}`;
  return `the handoff ${quote(handoff)} ${how}`;
}

export class Holding implements Hold {
  private readonly released = new AbortController();
  private readonly lost = new AbortController();
  private readonly stopListening: () => void;
  private beating: Promise<void> | undefined;
  private watching: Promise<void> | undefined;

  constructor(
    private readonly exchange: Exchange,
    private readonly envelope: Envelope,
    private readonly holder: Holder,
  ) {
    this.stopListening = onAbort(exchange.closed, () => this.release());
  }

  /** Watching costs a subscription, so work with no heartbeat starts it only when asked. */
  get signal(): AbortSignal {
    this.watching ??= this.watch().catch(() => {});
    return this.lost.signal;
  }

  start(): this {
    const { heartbeatMs } = this.envelope.limits ?? {};
    if (heartbeatMs !== undefined)
      this.beating ??= this.beat(heartbeatMs / BEATS_PER_HEARTBEAT).catch(() => {});
    return this;
  }

  async complete({ outcome = "success", ...fields }: Completion = {}): Promise<Envelope> {
    const { exchange, holder } = this;
    const { handoff } = this.envelope;
    const request = await holder.request({
      ...fields,
      ...(await this.delegate()),
      shape: "return",
      handoff,
      outcome,
    });
    const envelope = await exchange.patiently(() => exchange.request(request));
    this.release();
    return envelope;
  }

  release(): void {
    this.stopListening();
    // The default reason is an error, whose stack would be taken for every delegate.
    this.released.abort("released");
  }

  private async delegate(): Promise<{ delegate: string; to: string }> {
    const { run, handoff, retry } = this.envelope;
    const first = retry ?? this.envelope;
    if (first.shape === "delegate") return { delegate: first.handoff, to: first.from };
    const { returnTo } = (await storedAt(this.exchange, { run, handoff }, "decided")).status;
    if (returnTo) return returnTo;
    const message = `${quote(handoff)} is no delegate, so nobody waits for its return; hand the work on, or finish the run`;
    throw new LedgerError("no-delegation", message);
  }

  private async beat(everyMs: number): Promise<void> {
    const { lastBeats, writer } = this.exchange;
    const { signal: released } = this.released;
    const key = JSON.stringify([this.envelope.run, this.holder.name]);
    const { signal: lost } = this;
    for (let last = performance.now(); !released.aborted && !lost.aborted; ) {
      const left = Math.max(last, lastBeats.get(key) ?? 0) + everyMs - performance.now();
      if (left > 0) {
        await pause(Math.min(left, LONGEST_PAUSE_MS), released, { keepAlive: false });
        continue;
      }
      last = performance.now();
      lastBeats.set(key, last);
      await writer.sendQuietly(this.holder.renewal());
    }
  }

  private async watch(): Promise<void> {
    const { run, handoff } = this.envelope;
    const { signal } = this.released;
    const { status } = await storedAt(this.exchange, { run, handoff }, "stopped", signal);
    const isOwnEnd = status.state === "accepted" && status.end?.by === this.holder.name;
    if (!isOwnEnd) this.lost.abort(new LedgerError("work-lost", describeLost(handoff, status)));
    this.release();
  }
}

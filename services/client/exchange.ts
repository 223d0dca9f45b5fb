// The calls that wait for the projector: a request for its outcome, and an acceptance for who won.
import type { Envelope } from "../ledger/envelope.js";
import { LedgerError, messageOf, type RefusalCode } from "../ledger/errors.js";
import type { EventOf } from "../ledger/events.js";
import { names, quote } from "../ledger/names.js";
import type { HandoffStatus } from "../storage/state.js";
import { Bell } from "../storage/waiting.js";
import type { Connection } from "./connection.js";
import { HandoffRefusedError } from "./errors.js";
import type { Writer } from "./writer.js";

const POLL_MS = 200;

export interface HandoffName {
  run: string;
  handoff: string;
}

export interface Stored {
  status: HandoffStatus;
  envelope: string | undefined;
}

export class Exchange {
  constructor(
    readonly connection: Connection,
    readonly writer: Writer,
    private readonly timeoutMs = writer.timeoutMs,
  ) {}

  look({ run, handoff }: HandoffName): Promise<Stored | undefined> {
    return this.connection.state.handoff({ partition: this.connection.log.partitionOf(run), run, handoff });
  }

  /** Runs `act`, then waits until the handoff's status is `wanted`. */
  async waitFor(
    name: HandoffName,
    wanted: (status: HandoffStatus) => boolean,
    { act, timeoutMs = this.timeoutMs }: { act?: () => Promise<void>; timeoutMs?: number },
  ): Promise<Stored> {
    const bell = new Bell();
    // Started before the watch is awaited, so that the event keeps its place among the caller's calls.
    const acted = act?.();
    let watched = false;
    const watching = this.connection.state.watch({ run: name.run }, bell.ring).finally(() => {
      watched = true;
    });
    watching.catch(() => {});
    try {
      await acted;
      // A wake-up may have been missed if the watch was not yet in place.
      if (!watched || !act) bell.ring();
      const deadline = Date.now() + timeoutMs;
      let cause = "is a projector running?";
      do {
        await bell.wait(POLL_MS);
        try {
          const stored = await this.look(name);
          if (stored && wanted(stored.status)) return stored;
        } catch (error) {
          if (!(error instanceof LedgerError && error.retryable)) throw error;
          cause = messageOf(error);
        }
      } while (Date.now() < deadline);
      const what = `the handoff ${quote(name.handoff)} in run ${quote(name.run)}`;
      throw new LedgerError("timeout", `timed out after ${timeoutMs / 1000} s waiting for ${what}; ${cause}`);
    } finally {
      watching.then((stop) => stop()).catch(() => {});
    }
  }

  async request(request: EventOf<"handoff.requested">): Promise<Envelope> {
    const { run, id, to, shape, actor, from = actor } = request;
    const act = (): Promise<void> => this.writer.send([request]);
    const { status, envelope } = await this.waitFor({ run, handoff: id }, () => true, { act });
    if (status.to !== to || status.from !== from || status.shape !== shape) {
      throw new LedgerError("conflicting-event", `the id ${quote(id)} is already that of another handoff`);
    }
    if (envelope !== undefined) return JSON.parse(envelope);
    throw new HandoffRefusedError(status.code as RefusalCode, status.message ?? "", run, id);
  }

  /** Whether this event is the one that settled the handoff. */
  async settle(event: EventOf<"handoff.accepted" | "handoff.declined">, to: string): Promise<boolean> {
    if (event.type === "handoff.accepted" && !names(to, event.actor)) {
      throw new LedgerError("not-receiver", `${quote(event.actor)} cannot accept a handoff to ${quote(to)}`);
    }
    const act = (): Promise<void> => this.writer.send([event]);
    const isSettled = ({ state }: HandoffStatus): boolean => state !== "offered" && state !== "imported";
    const { status } = await this.waitFor(event, isSettled, { act });
    return status.event === event.id && status.by === event.actor;
  }
}

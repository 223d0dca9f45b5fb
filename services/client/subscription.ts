// Takes envelopes from a receiver's inboxes, one lease at a time.
import type { Envelope } from "../ledger/envelope.js";
import { hasCode, LedgerError } from "../ledger/errors.js";
import { namesFor } from "../ledger/names.js";
import type { Claim } from "../storage/state.js";
import { Bell } from "../storage/waiting.js";
import { Agent, type AgentOptions, type Fields } from "./agent.js";
import type { Connection } from "./connection.js";
import type { Exchange } from "./exchange.js";

const SWEEP_MS = 1000;

export interface SubscribeOptions extends AgentOptions {
  signal?: AbortSignal;
  /** How long after this worker dies, or passes an offer by, another gets it. Default 30 seconds. */
  leaseMs?: number;
}

export interface Offer {
  envelope: Envelope;
  /** 1 the first time that it is offered to anyone. */
  attempt: number;
  /** The receiver in the envelope's run, to record its work with. */
  agent: Agent;
  /** True if this worker won the handoff. */
  accept(fields?: Omit<Fields<"handoff.accepted">, "handoff">): Promise<boolean>;
  decline(why: string): Promise<boolean>;
}

export interface Inbox {
  partition: number;
  inbox: string;
}

/**
 * Yields each of a receiver's inboxes whenever it may hold something: on a wake-up, and in a sweep every second.
 * The caller passes true to `next` to be given that inbox again, after the others have had their turn.
 */
export async function* inboxesToCheck(
  { log, state }: Connection,
  receiver: string,
  signal: AbortSignal,
): AsyncGenerator<Inbox, void, boolean | undefined> {
  const bell = new Bell();
  const all = namesFor(receiver).flatMap((inbox) =>
    Array.from({ length: log.created.partitions }, (_, partition) => ({ partition, inbox })),
  );
  const due = new Set<Inbox>();
  const stops: (() => void)[] = [() => signal.removeEventListener("abort", bell.ring)];
  signal.addEventListener("abort", bell.ring);
  try {
    for (const inbox of namesFor(receiver)) {
      const wake = (partition?: number): void => {
        for (const it of all)
          if (it.inbox === inbox && (partition ?? it.partition) === it.partition) due.add(it);
        bell.ring();
      };
      stops.push(await state.watch({ inbox }, wake));
    }
    for (let sweepAt = 0; !signal.aborted; ) {
      if (Date.now() >= sweepAt) {
        for (const inbox of all) due.add(inbox);
        sweepAt = Date.now() + SWEEP_MS;
      }
      const [inbox] = due;
      if (!inbox) await bell.wait(sweepAt - Date.now());
      else if (due.delete(inbox) && (yield inbox)) due.add(inbox);
    }
  } finally {
    for (const stop of stops) stop();
  }
}

/** An outage is waited out: the next sweep tries again. */
export function nothingOnOutage(error: unknown): undefined {
  if ((error instanceof LedgerError && error.retryable) || hasCode(error, "closed")) return undefined;
  throw error;
}

function offerOf(exchange: Exchange, claim: Claim, receiver: string, options: AgentOptions): Offer {
  const envelope: Envelope = JSON.parse(claim.envelope);
  const agent = new Agent(exchange, envelope.run, receiver, options);
  return {
    envelope,
    attempt: claim.attempt,
    agent,
    accept: (fields) => agent.accept(envelope, fields),
    decline: (why) => agent.decline(envelope, why),
  };
}

export async function* subscribe(
  exchange: Exchange,
  receiver: string,
  options: SubscribeOptions & { signal: AbortSignal },
): AsyncGenerator<Offer> {
  const { signal, leaseMs = 30_000 } = options;
  const { state } = exchange.connection;
  const inboxes = inboxesToCheck(exchange.connection, receiver, signal);
  try {
    for (let step = await inboxes.next(); !step.done; ) {
      const claim = await state.claim(step.value.partition, step.value.inbox, leaseMs).catch(nothingOnOutage);
      if (claim) {
        // The lease lasts as long as the caller is busy with the offer.
        const renewal = setInterval(() => state.renew(claim, leaseMs).catch(() => {}), leaseMs / 3).unref();
        try {
          yield offerOf(exchange, claim, receiver, options);
        } finally {
          clearInterval(renewal);
        }
      }
      step = await inboxes.next(claim !== undefined);
    }
  } finally {
    await inboxes.return();
  }
}

// A receiver has an inbox in each partition, under its own name and under its pool's.

import { Notifier, onAbort } from "../../io/waiting.js";
import { namesFor } from "../../ledger/names.js";
import type { Backend } from "../../storage/backend.js";
import type { Ending, Lease, LeaseTerms } from "../connection.js";
import { nothingOnOutage } from "../errors.js";
import { InboxSweeper, type Queue } from "./inbox-sweeper.js";

/** A timer is only there to keep the process alive. */
const LONGEST_WAIT_MS = 3_600_000;

/** Callers that take one envelope and leave would otherwise starve the last partitions. */
function fromAnywhere<Value>(list: Value[]): Value[] {
  const first = Math.floor(Math.random() * list.length);
  return [...list.slice(first), ...list.slice(0, first)];
}

/** Takes a partition from one of the queues in turn, and leaves what else is due to others. */
function nextDue(queues: Queue[]): [Queue, number] | undefined {
  const queue = queues.find(({ due }) => due.size > 0);
  const [partition] = queue?.due ?? [];
  if (!queue || partition === undefined) return undefined;
  queue.due.delete(partition);
  queues.reverse();
  for (const it of queues) it.wakeOne();
  return [queue, partition];
}

interface Visit {
  partition: number;
  inbox: string;
  /** Says that it gave an offer, and so may hold more. */
  gave(): void;
}

/**
 * Yields each of a receiver's inboxes whenever it may hold something.
 * Callers with equal `terms` compete for the same offers, so only one of them in a process is sent to look.
 */
export async function* inboxesToCheck(
  backend: Backend,
  receiver: string,
  { signal, deadline = Infinity }: Ending,
  terms?: Pick<LeaseTerms, "runs">,
): AsyncGenerator<Visit> {
  const sweeper = InboxSweeper.of(backend);
  const notifier = new Notifier();
  const inboxes = namesFor(receiver);
  const joined = inboxes.map((inbox) =>
    sweeper.join(terms ? JSON.stringify([inbox, terms.runs]) : {}, inbox),
  );
  const queues = joined.map(([queue]) => queue);
  const stopListening = onAbort(signal, notifier.notify);
  try {
    await Promise.all(queues.map(({ watching }) => watching));
    // Even a caller that will not wait gets all that is there now, whoever else is looking.
    const own = fromAnywhere(
      (await sweeper.look(inboxes)).flatMap((filled, partition) =>
        queues.flatMap((queue): [Queue, number][] => (filled.has(queue.inbox) ? [[queue, partition]] : [])),
      ),
    );
    while (!signal.aborted && (own.length > 0 || Date.now() < deadline)) {
      const first = own.shift();
      const [queue, partition] = first ?? nextDue(queues) ?? [];
      if (queue && partition !== undefined) {
        const gave = (): void => {
          // One that can wait goes on with the others, or a busy inbox would hide those that fill later.
          if (first && Date.now() >= deadline) own.push(first);
          queue.hit(partition);
        };
        yield { partition, inbox: queue.inbox, gave };
        continue;
      }
      for (const { idle } of queues) idle.add(notifier);
      await notifier.wait(Math.min(LONGEST_WAIT_MS, deadline - Date.now()));
      for (const { idle } of queues) idle.delete(notifier);
    }
  } finally {
    stopListening();
    for (const [, leave] of joined) leave();
  }
}

export async function* takeLeases(
  backend: Backend,
  receiver: string,
  terms: LeaseTerms,
  ending: Ending,
): AsyncGenerator<Lease> {
  const { state } = backend;
  for await (const { partition, inbox, gave } of inboxesToCheck(backend, receiver, ending, terms)) {
    const claim = await state.claim(partition, inbox, terms.leaseMs, terms.runs).catch(nothingOnOutage);
    if (!claim) continue;
    gave();
    yield { envelope: claim.envelope, attempt: claim.attempt, renew: (ms) => state.renew(claim, ms) };
  }
}

import type { Connection } from "./connection.js";
import { inboxesToCheck, nothingOnOutage } from "./subscription.js";

/** The JSON of each envelope on offer to a receiver, once. It takes no lease, so workers are not disturbed. */
export async function* watchInbox(
  connection: Connection,
  receiver: string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { state } = connection;
  const shown = new Map<string, Set<string>>();
  for await (const { partition, inbox } of inboxesToCheck(connection, receiver, signal)) {
    const offers = (await state.offers(partition, inbox).catch(nothingOnOutage)) ?? [];
    // An inbox also looks empty while Redis is rebuilt, and what comes back then is not new.
    if (offers.length === 0) continue;
    const before = shown.get(`${partition}:${inbox}`);
    const now = new Set<string>();
    shown.set(`${partition}:${inbox}`, now);
    for (const address of offers) {
      const name = JSON.stringify([address.run, address.handoff]);
      const stored = before?.has(name) ? undefined : await state.handoff(address).catch(nothingOnOutage);
      if (stored || before?.has(name)) now.add(name);
      if (stored?.envelope) yield stored.envelope;
    }
  }
}

import { UNREDACTED } from "../ledger/entry.js";
import type { RunEvent } from "../ledger/events.js";
import { keyedId } from "../ledger/keyed-ids.js";
import type { Backend } from "../storage/backend.js";
import { readHistory } from "./history.js";

/** What the ledger holds of a run, for an import to compare with. Those of `ids` that it has keyed come back plain. */
export async function loggedEvents(backend: Backend, run: string, ids: string[]): Promise<RunEvent[]> {
  const { runs, control } = await readHistory(backend, backend.log.partitionOf(run), [run]);
  const secret = control.format >= 2 ? await backend.log.secret() : undefined;
  const plain = new Map(ids.map((it) => [secret ? keyedId(secret, run, it) : it, it]));
  return [...(runs.get(run)?.entries.values() ?? [])].flatMap((entry) => {
    const event = entry.eventFor(UNREDACTED);
    return event ? [{ ...event, id: plain.get(event.id) ?? event.id }] : [];
  });
}

// The records of an imported run's tool calls.
import { withRecords } from "../deriving/deriver.js";
import type { RunEvent } from "../ledger/events.js";
import { formatOf } from "../ledger/format/versions.js";
import { isDerivedEvent } from "../ledger/later-fields.js";
import type { Policy } from "../ledger/policy.js";
import type { ImportedRun } from "./format.js";

const actionOf = (event: RunEvent): string | undefined =>
  event.type === "action"
    ? JSON.stringify([event.actor, event.callId, event.action, event.resource, event.arguments])
    : undefined;

/** `earlier` are logged events that the run's own go on from. They may hold the calls that its results answer. */
export async function withDerived(
  { events, workspace: { shell, cwds } }: ImportedRun,
  policy: Policy,
  earlier: RunEvent[] = [],
): Promise<RunEvent[]> {
  const [start, first] = events;
  if (formatOf(policy) < 2 || !start || !first) return events;
  const context = earlier.filter(({ type }) => type === "turn");
  const all = await withRecords([start, ...context, ...events.slice(1)], {
    rules: policy.tools ?? [],
    persistentShell: shell === "persistent",
    cwdOf: (turn) => cwds?.get(turn),
  });
  if (earlier.length === 0) return all;
  // A call that had no result yet has its action already.
  const logged = new Set(earlier.flatMap((event) => actionOf(event) ?? []));
  const own = all.slice(all.indexOf(first));
  return [start, ...own.filter((event) => !isDerivedEvent(event) || !logged.has(actionOf(event) ?? ""))];
}

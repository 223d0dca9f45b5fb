// Importing a session that the hook has recorded. The turns have the same ids either way, and the rest does not.
import type { Mark } from "../../client/trail.js";
import type { RunEvent } from "../../ledger/events.js";
import { HOOK_ID } from "./call.js";

/** Of an imported run's events, those that the hook cannot have logged under other ids. */
export function besideHook(events: RunEvent[], marks: Mark[]): RunEvent[] {
  if (!marks.some(({ id }) => id.startsWith(HOOK_ID))) return events;
  // The hook has an agent's last summaries. Any others were written before it was installed.
  const recorded = new Map<string, number>();
  for (const { id, actor } of marks) {
    if (id.startsWith(`${HOOK_ID}summary-`)) recorded.set(actor, (recorded.get(actor) ?? 0) + 1);
  }
  const isMissing = ({ type, actor }: RunEvent): boolean => {
    if (type !== "summary") return type === "turn";
    const left = recorded.get(actor) ?? 0;
    recorded.set(actor, left - 1);
    return left <= 0;
  };
  return events.toReversed().filter(isMissing).reverse();
}

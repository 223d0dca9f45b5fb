import { citedIds, type Entry } from "../../ledger/entry.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { quote } from "../../ledger/names.js";
import type { Policy } from "../../ledger/policy.js";
import type { Run } from "../../ledger/run.js";
import { isStandingConstraint } from "../../ledger/standing.js";
import type { Charge } from "../../ledger/violation.js";

function referencesOf(entry: Entry, event: RunEvent, policy: Policy): string[] {
  if (event.type === "revocation" || event.type === "redaction" || event.type === "review")
    return [event.target];
  if (event.type === "retraction") return entry.format >= 2 ? event.targets : [];
  if (event.type === "handoff.cancelled") return entry.format >= 2 ? [event.handoff] : [];
  if (event.type === "approval.denied") return entry.format >= 2 ? [event.approval] : [];
  if (event.type === "draft.checked") return entry.format >= 2 ? [event.draft, ...event.findings] : [];
  return citedIds(entry).filter((id) => !isStandingConstraint(policy, id));
}

export function danglingReference(
  run: Run,
  entry: Entry,
  event: RunEvent,
  policy: Policy,
): Charge | undefined {
  if (event.type === "revocation" && policy.grants.some((grant) => grant.id === event.target))
    return undefined;
  if (event.type === "flag.waived" && entry.format >= 2 && !run.checks.hasRaised(event.flag)) {
    const message = `${quote(entry.actor)} waived ${quote(event.flag)}, which no earlier check of the run has raised.`;
    return { code: "dangling-reference", message, related: [] };
  }
  return dangling(run, entry, referencesOf(entry, event, policy));
}

/** Release 1 passed over such an id, so format 1 does. */
export function danglingCheck(
  run: Run,
  entry: Entry,
  { checked = [] }: EventOf<"review">,
): Charge | undefined {
  return entry.format >= 2 ? dangling(run, entry, checked) : undefined;
}

function dangling(run: Run, entry: Entry, ids: string[]): Charge | undefined {
  const missing = ids.filter((id) => id === entry.id || !run.entries.has(id));
  if (missing[0] === undefined) return undefined;
  return {
    code: "dangling-reference",
    message: `${quote(entry.actor)} logged a ${entry.type} that cites ${quote(missing[0])}, which is no earlier event of the run.`,
    related: missing,
  };
}

import type { AuthorityBreach } from "../../ledger/authority.js";
import type { RunEvent } from "../../ledger/events.js";
import { quote } from "../../ledger/names.js";
import type { Charge } from "../../ledger/violation.js";

function deed(event: RunEvent): string {
  switch (event.type) {
    case "action":
      return `did ${quote(event.action)} on ${quote(event.resource)}`;
    case "grant":
      return `granted ${quote(event.action)} on ${quote(event.resource)} to ${quote(event.holder)}`;
    case "revocation":
      return `tried to revoke ${quote(event.target)}`;
    case "redaction":
      return `tried to redact ${quote(event.target)}`;
    case "handoff.cancelled":
      return `tried to cancel ${quote(event.handoff)}`;
    case "approval.denied":
      return `tried to deny ${quote(event.approval)}`;
    case "violation.triaged":
      return `tried to triage ${quote(event.violation)}`;
    case "flag.waived":
      return `tried to waive ${quote(event.flag)}`;
    case "run.finished":
      return "tried to finish the run";
    default:
      return `logged a ${event.type}`;
  }
}

export function authorityCharge(event: RunEvent, { code, why, related }: AuthorityBreach): Charge {
  return { code, message: `${quote(event.actor)} ${deed(event)}, but ${why}.`, related };
}

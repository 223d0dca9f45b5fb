import type { Part, RunEvent } from "../ledger/events.js";

export function textOfPart(part: Part): string {
  if (part.kind === "call") return `calls ${part.tool}`;
  return "text" in part && part.text ? part.text : `(${part.kind})`;
}

/** What an event mainly says. */
export function mainText(event: RunEvent): string {
  switch (event.type) {
    case "turn":
      return event.parts.map(textOfPart).join(" ");
    case "finding":
      return event.claim;
    case "decision":
      return event.choice;
    case "artifact":
      return event.uri;
    case "receipt":
      return `${event.command}: ${event.outcome}`;
    case "action":
      return `${event.blocked ? "blocked: " : ""}${event.action} on ${event.resource}`;
    case "approval.requested":
      return `${event.action} on ${event.resource}`;
    case "handoff.overdue":
    case "handoff.expired":
      return `${event.handoff}: ${event.limit}`;
    case "grant":
      return `${event.action} on ${event.resource} to ${event.holder}`;
    case "run.started":
      return event.objective;
    case "handoff.requested":
      return `${event.shape} to ${event.to}`;
    case "run.finished":
      return event.outcome;
    case "review":
      return `${event.target}: ${event.verdict}`;
    case "draft.checked":
      return `${event.draft}: ${event.verdict}`;
    case "publication":
      return event.uri ? `${event.draft} at ${event.uri}` : event.draft;
    case "revocation":
    case "redaction":
      return event.target;
    case "violation.triaged":
      return `${event.violation}: ${event.as}`;
    case "retraction":
    case "approval.denied":
    case "flag.waived":
      // Under format 1 a record of this type may hold anything.
      return typeof event.why === "string" ? event.why : "";
    default:
      if ("text" in event) return String(event.text);
      return "handoff" in event ? String(event.handoff) : "";
  }
}

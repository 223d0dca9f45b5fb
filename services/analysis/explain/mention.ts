import { citedIds, type Entry } from "../../ledger/entry.js";
import type { Part, RunEvent } from "../../ledger/events.js";
import type { Run } from "../../ledger/run.js";
import type { Ancestor, Mention } from "./explanation.js";

const GIST_LENGTH = 100;

function textOfPart(part: Part): string {
  if (part.kind === "call") return `calls ${part.tool}`;
  return "text" in part && part.text ? part.text : `(${part.kind})`;
}

/** A run calls one tool many times, and only the arguments tell the calls apart. */
function gistOfPart(part: Part): string {
  const given =
    part.kind === "call" ? Object.values(part.arguments).filter((it) => typeof it !== "object") : [];
  return given.length > 0 ? `${textOfPart(part)}: ${given.join(", ")}` : textOfPart(part);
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
    case "publication":
      return event.uri ? `${event.draft} at ${event.uri}` : event.draft;
    case "revocation":
    case "redaction":
      return event.target;
    default:
      if ("text" in event) return String(event.text);
      return "handoff" in event ? String(event.handoff) : "";
  }
}

/** A redaction holds for the past too, so this asks the whole run and not the moment that is explained. */
export function isRedacted(run: Run, entry: Entry): boolean {
  return entry.redactedAt <= run.seq || entry.textDigest === undefined;
}

export function mention(run: Run, entry: Entry): Mention {
  const { id, seq, type, actor, event } = entry;
  if (!event || isRedacted(run, entry)) return { id, seq, type, actor, gist: null };
  const whole = event.type === "turn" ? event.parts.map(gistOfPart).join(" ") : mainText(event);
  const text = whole.replace(/\s+/g, " ").trim();
  const gist = text.length > GIST_LENGTH ? `${text.slice(0, GIST_LENGTH - 1).toWellFormed()}…` : text;
  return { id, seq, type, actor, gist };
}

/** All that an event rests on, depth first, and each once. */
export function lineageOf(run: Run, start: Entry): Ancestor[] {
  const citations = (by: Entry, depth: number) =>
    citedIds(by)
      .map((id) => ({ id, by, depth }))
      .reverse();
  const pending = citations(start, 1);
  const ancestors = new Map<string, Ancestor>();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { id, by, depth } = next;
    if (ancestors.has(id)) continue;
    const named = run.entries.get(id);
    const entry = named && named.seq < by.seq ? named : undefined;
    const event = entry ? { ...mention(run, entry), provenance: entry.outline.provenance } : null;
    ancestors.set(id, { id, citedBy: by.id, depth, event });
    for (const citation of entry ? citations(entry, depth + 1) : []) pending.push(citation);
  }
  return [...ancestors.values()];
}

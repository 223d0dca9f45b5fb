import { citedIds, type Entry, OPERATOR } from "../../ledger/entry.js";
import type { Part } from "../../ledger/events.js";
import type { Run } from "../../ledger/run.js";
import { mainText, textOfPart } from "../../queries/main-text.js";
import type { Ancestor, Mention } from "./explanation.js";

const GIST_LENGTH = 100;

/** A run calls one tool many times, and only the arguments tell the calls apart. */
function gistOfPart(part: Part): string {
  const given =
    part.kind === "call" ? Object.values(part.arguments).filter((it) => typeof it !== "object") : [];
  return given.length > 0 ? `${textOfPart(part)}: ${given.join(", ")}` : textOfPart(part);
}

/** The start of a text, on one line. */
export function gistOf(whole: string): string {
  const text = whole.replace(/\s+/g, " ").trim();
  return text.length > GIST_LENGTH ? `${text.slice(0, GIST_LENGTH - 1).toWellFormed()}…` : text;
}

/** A redaction holds for the past too, so it hides the gist whatever moment is explained. */
export function mention(entry: Entry): Mention {
  const { id, seq, type, actor } = entry;
  const event = entry.eventFor(OPERATOR);
  const known = { id, seq, type, actor, ...(entry.retraction && { retractedBy: entry.retraction.id }) };
  if (!event) return { ...known, gist: null };
  const whole = event.type === "turn" ? event.parts.map(gistOfPart).join(" ") : mainText(event);
  return { ...known, gist: gistOf(whole) };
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
    const event = entry ? { ...mention(entry), provenance: entry.outline.provenance } : null;
    ancestors.set(id, { id, citedBy: by.id, depth, event });
    for (const citation of entry ? citations(entry, depth + 1) : []) pending.push(citation);
  }
  return [...ancestors.values()];
}

// Masks secrets of well-known formats before an event is logged. The same text always gets the same mask.

import { LedgerError } from "./errors.js";
import type { Part, RunEvent } from "./events.js";
import { isObject, type JsonObject, sha256Hex } from "./format/canonical.js";
import { secretsIn } from "./secrets/search.js";
import { checkEvent } from "./validate.js";

/** Names, references and opaque values. Changing one would cut the event off from the others. */
const KEPT: ReadonlySet<string> = new Set([
  ...["type", "run", "id", "actor", "time", "traceparent", "audience", "salt", "signature", "digest"],
  ...["to", "from", "holder", "under", "parent", "target", "basedOn", "supersedes", "question", "handoff"],
  ...["focus", "targets", "continues", "rendered", "role", "kind", "callId", "model", "fromModel", "toModel"],
  ...["delegate", "approval", "findings"],
]);

/** "compared" is what grants are matched on; "free" is other JSON of the writer's own shape. */
type Zone = "event" | "free" | "compared";

function zoneOf(field: string): Zone {
  if (field === "arguments" || field === "resource") return "compared";
  return field === "data" || field === "labels" || field === "result" ? "free" : "event";
}

function maskText(text: string, zone: Zone, found: string[]): string {
  let [masked, done] = ["", 0];
  for (const { kind, context, start, end } of secretsIn(text)) {
    found.push(kind);
    // Without a fingerprint, an approval of one secret would cover every other.
    const fingerprint = zone === "compared" ? `:${sha256Hex(text.slice(context, end)).slice(0, 12)}` : "";
    masked += `${text.slice(done, start)}[masked:${kind}${fingerprint}]`;
    done = end;
  }
  return done === 0 ? text : masked + text.slice(done);
}

/** The text as a call's arguments would hold it, where each mask has a fingerprint. */
export const maskedAsArgument = (text: string): string => maskText(text, "compared", []);

/** From where to where the text has secrets, in order, each with what tells it for one: its context and the next character. */
export function secretSpans(text: string): [number, number][] {
  const spans: [number, number][] = [];
  for (const { context, end } of secretsIn(text).toSorted((a, b) => a.context - b.context)) {
    const last = spans.at(-1);
    if (last && context < last[1]) last[1] = Math.max(last[1], end + 1);
    else spans.push([context, end + 1]);
  }
  return spans;
}

/** Returns `value` itself where nothing in it is masked. */
function maskValue(value: unknown, zone: Zone, found: string[]): unknown {
  if (typeof value === "string") return maskText(value, zone, found);
  const before = found.length;
  if (Array.isArray(value)) {
    const elements = value.map((element) => maskValue(element, zone, found));
    return found.length > before ? elements : value;
  }
  if (!isObject(value)) return value;
  let copy: JsonObject | undefined;
  for (const field in value) {
    if (zone === "event" && KEPT.has(field)) continue;
    const masked = maskValue(value[field], zone === "event" ? zoneOf(field) : zone, found);
    if (masked === value[field]) continue;
    copy ??= { ...value };
    copy[field] = masked;
  }
  return copy ?? value;
}

/** A part of a turn as the log would hold it. A secret that is first cut short would no longer be recognised. */
export function maskedPart<Kind extends Part>(part: Kind): Kind {
  return maskValue(part, "event", []) as Kind;
}

/** `kinds` has an entry for each secret. An event that is already signed cannot be changed, and is left alone. */
export function maskSecrets(event: RunEvent): { event: RunEvent; kinds: string[] } {
  const kinds: string[] = [];
  const masked = event.signature === undefined ? maskValue(event, "event", kinds) : event;
  if (kinds.length === 0) return { event, kinds };
  // A mask can be longer than its secret.
  const checked = checkEvent(masked, "writer");
  if (checked.event) return { event: checked.event as RunEvent, kinds };
  throw new LedgerError("invalid-event", `not logged: with its secrets masked, ${checked.problem}`);
}

/** Such as "2 api-key, 1 jwt". */
export function describeKinds(kinds: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const kind of kinds) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return Array.from(counts, ([kind, count]) => `${count} ${kind}`).join(", ");
}

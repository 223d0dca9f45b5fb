// Spans are masked before they are stored, when it is not yet known which text will be a call's arguments. There a mask
// has a fingerprint. So every mask gets one, and loses it again wherever else it ends up.
import type { Span } from "../importers/formats/otel/spans.js";
import type { RunEvent } from "../ledger/events.js";
import { isObject } from "../ledger/format/canonical.js";
import { maskedAsArgument } from "../ledger/secrets.js";
import { unpacked } from "../message-formats/json.js";

const STRING_IN_JSON = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const FINGERPRINT = /(\[masked:[\w-]+):[0-9a-f]{12}\]/g;

/** In JSON each string is masked apart, since a key that is cut off could take the quotes and brackets after it. */
function maskedText(text: string): string {
  const masked = maskedAsArgument(text);
  if (masked === text || unpacked(text) === text) return masked;
  const apart = text.replace(STRING_IN_JSON, (quoted) => {
    const inner: string = JSON.parse(quoted);
    const safe = maskedText(inner);
    return safe === inner ? quoted : JSON.stringify(safe);
  });
  // What is left is known for a secret by the name of its field.
  return maskedAsArgument(apart);
}

function withTexts(
  value: unknown,
  change: (text: string, field: string) => string,
  except?: string,
  field = "",
): unknown {
  if (typeof value === "string") return change(value, field);
  if (Array.isArray(value)) return value.map((it) => withTexts(it, change, except, field));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, it]) => [key, key === except ? it : withTexts(it, change, except, key)]),
  );
}

/** An attribute's name may be all that tells a secret, as with a recorded `authorization` header. */
function maskedField(text: string, field: string): string {
  const masked = maskedText(text);
  if (!/authorization|secret/i.test(field)) return masked;
  const named = maskedAsArgument(`${field}: ${masked}`);
  return named.startsWith(`${field}: `) ? named.slice(field.length + 2) : masked;
}

export function maskedSpan(span: Span): Span {
  const { name, attributes, events } = span;
  return { ...span, ...(withTexts({ name, attributes, events }, maskedField) as Partial<Span>) };
}

export const withoutFingerprints = (event: RunEvent): RunEvent =>
  withTexts(event, (text) => text.replace(FINGERPRINT, "$1]"), "arguments") as RunEvent;

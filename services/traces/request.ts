// The spans of an export request. A request of the wrong shape is refused whole, and a bad span alone.
import { type Span, spanOf } from "../importers/formats/otel/spans.js";
import { isTooDeep, TOO_DEEP } from "../ledger/depth.js";
import { LedgerError } from "../ledger/errors.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { MOST_SPANS, overLimit } from "./otlp.js";

const LISTS = [
  ["resourceSpans", "resource_spans"],
  ["scopeSpans", "scope_spans"],
  ["spans", "spans"],
] as const;

export interface Export {
  spans: Span[];
  /** For each span that is rejected, where it is and why. */
  problems: string[];
}

function* spansUnder(value: unknown, path: string[]): Generator<[raw: JsonObject, path: string[]]> {
  if (!isObject(value))
    throw new LedgerError("invalid-input", `${path.join(".") || "the body"} must be an object`);
  const [field, otherSpelling] = LISTS[path.length] ?? [];
  if (!field || !otherSpelling) return yield [value, path];
  const list = value[field] ?? value[otherSpelling] ?? [];
  if (!Array.isArray(list))
    throw new LedgerError("invalid-input", `${[...path, field].join(".")} must be a list`);
  for (const [index, entry] of list.entries()) yield* spansUnder(entry, [...path, `${field}[${index}]`]);
}

const isId = (id: string, digits: number): boolean =>
  id.length === digits && /^[0-9a-f]+$/.test(id) && /[^0]/.test(id);

function spanOrProblem(raw: JsonObject): Span | string {
  if (isTooDeep(raw)) return TOO_DEEP;
  const span = spanOf(raw);
  // Some exporters give a root a parent of zeros.
  const parent = span.parent.replace(/^0+$/, "");
  if (!isId(span.trace, 32)) return "traceId must be 16 bytes, not all zero";
  if (!isId(span.id, 16)) return "spanId must be 8 bytes, not all zero";
  if (parent && !isId(parent, 16)) return "parentSpanId must be 8 bytes, or empty";
  return { ...span, parent };
}

export function exportIn(request: unknown): Export {
  const found: Export = { spans: [], problems: [] };
  for (const [raw, path] of spansUnder(request, [])) {
    if (found.spans.length + found.problems.length >= MOST_SPANS) throw overLimit(MOST_SPANS, "spans");
    const span = spanOrProblem(raw);
    if (typeof span === "string") found.problems.push(`${path.join(".")}: ${span}`);
    else found.spans.push(span);
  }
  return found;
}

// Spans in one shape, from OTLP JSON, Tempo, Jaeger and the flat lists that SDKs write.
import { timeOf } from "../../../message-formats/facts.js";
import {
  asList,
  asName,
  asNumber,
  asObject,
  asText,
  at,
  isObject,
  type JsonObject,
  objectsIn,
} from "../../../message-formats/json.js";

export type SpanKind = "model" | "tool" | "agent" | "handoff" | "plumbing";

export interface Span {
  trace: string;
  id: string;
  parent: string;
  name: string;
  /** For ordering: microseconds, since spans often start within one millisecond. */
  start: number;
  end: number;
  startTime: string | undefined;
  endTime: string | undefined;
  failed: boolean;
  /** With dotted keys, however the file nests them. */
  attributes: JsonObject;
  events: { name: string; attributes: JsonObject }[];
  children: Span[];
  /** Set where the rest of the trace shows more than the span's own attributes do. */
  kind?: SpanKind;
  speaker?: string;
}

const CONTAINERS = [
  ...[
    "resourceSpans",
    "resource_spans",
    "batches",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
  ],
  ...["data", "trace", "traces", "result", "spans", "child_spans", "children"],
];

export const first = (source: JsonObject, ...keys: string[]): unknown =>
  keys.map((key) => source[key]).find((value) => value !== undefined && value !== null);

const spanIdOf = (span: JsonObject): unknown =>
  first(span, "spanId", "spanID", "span_id", "context.span_id") ?? at(span.context, "span_id");

const nameOf = (span: JsonObject): unknown => first(span, "name", "operationName", "span_name");

export function* rawSpans(value: unknown, depth = 0): Generator<JsonObject> {
  if (depth > 64) return;
  for (const entry of objectsIn([value].flat())) {
    if (spanIdOf(entry) !== undefined && nameOf(entry) !== undefined) yield entry;
    for (const key of CONTAINERS) if (entry[key]) yield* rawSpans(entry[key], depth + 1);
  }
}

/** Hex, whether the file has hex, `0x` hex or protobuf's base64. */
export function idOf(value: unknown): string {
  const id = asName(value) ?? "";
  if (/^([\w+/-]{11}=|[\w+/-]{22}==)$/.test(id)) return Buffer.from(id, "base64").toString("hex");
  return id.replace(/^0x/, "").toLowerCase();
}

export function anyValue(value: unknown): unknown {
  if (!isObject(value)) return value;
  const list = first(value, "arrayValue", "array_value");
  if (list) return asList(at(list, "values")).map(anyValue);
  const map = first(value, "kvlistValue", "kvlist_value");
  return map ? attributesOf(at(map, "values")) : Object.values(value)[0];
}

export function attributesOf(stated: unknown): JsonObject {
  if (Array.isArray(stated))
    return Object.fromEntries(objectsIn(stated).map(({ key, value }) => [key, anyValue(value)]));
  const attributes = { ...asObject(stated) };
  // Monocle's viewer turns `entity.1.name` into a list.
  for (const [index, entity] of objectsIn(attributes.entity).entries()) {
    for (const [key, value] of Object.entries(entity)) attributes[`entity.${index + 1}.${key}`] = value;
  }
  return attributes;
}

function microseconds(value: unknown): number {
  const number = asNumber(value);
  if (number !== undefined) return number * 10 ** (3 * Math.round((15.2 - Math.log10(number || 1)) / 3));
  const finer = /\.\d{3}(\d{1,3})/.exec(asText(value))?.[1] ?? "";
  return (Date.parse(timeOf(value) ?? "") || 0) * 1000 + Number(finer.padEnd(3, "0"));
}

export function spanOf(raw: JsonObject): Span {
  const started = first(raw, "startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time");
  const ended = first(raw, "endTimeUnixNano", "end_time_unix_nano", "endTime", "end_time");
  const start = microseconds(started);
  const end = ended === undefined ? start + (asNumber(raw.duration) ?? 0) : microseconds(ended);
  const parent =
    first(raw, "parentSpanId", "parentSpanID", "parent_span_id", "parent_id", "parentId") ??
    at(raw.parent, "span_id") ??
    at(raw.parentSpanContext, "spanId") ??
    at(raw.references, 0, "spanID");
  const attributes = attributesOf(first(raw, "attributes", "tags", "span_attributes"));
  const status = at(raw.status, "code") ?? at(raw.status, "status_code") ?? attributes["otel.status_code"];
  const events = objectsIn(first(raw, "events", "span_events", "logs")).map((event) => {
    const own = attributesOf(event.attributes ?? event.fields);
    return { name: asText(event.name ?? event.event_name ?? own.event), attributes: own };
  });
  return {
    trace: idOf(
      first(raw, "traceId", "traceID", "trace_id", "context.trace_id") ?? at(raw.context, "trace_id"),
    ),
    id: idOf(spanIdOf(raw)),
    parent: idOf(parent),
    name: asText(nameOf(raw)),
    start,
    end,
    startTime: timeOf(started),
    endTime: timeOf(ended ?? end),
    failed: status === 2 || /error/i.test(asText(status)),
    // The conventions allow messages on an event, in place of the span.
    attributes: {
      ...events.find(({ name }) => name.endsWith("operation.details"))?.attributes,
      ...attributes,
    },
    events,
    children: [],
  };
}

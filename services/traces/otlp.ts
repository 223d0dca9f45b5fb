// OTLP/HTTP's messages, in both encodings. A request in protobuf is decoded to the shape that it has in JSON.
import protobuf from "protobufjs";
import { LedgerError } from "../ledger/errors.js";
import type { JsonObject } from "../ledger/format/canonical.js";

export const PROTOBUF = "application/x-protobuf";

/** The fields of opentelemetry-proto 1 that the importer reads, and of google.rpc.Status. Decoding skips the rest. */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { repeated ScopeSpans scope_spans = 2; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1;
    bytes span_id = 2;
    bytes parent_span_id = 4;
    string name = 5;
    fixed64 start_time_unix_nano = 7;
    fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9;
    repeated Event events = 11;
    SpanStatus status = 15;
  }
  message Event { string name = 2; repeated KeyValue attributes = 3; }
  message SpanStatus { int32 code = 3; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue {
    oneof value {
      string string_value = 1;
      bool bool_value = 2;
      int64 int_value = 3;
      double double_value = 4;
      ArrayValue array_value = 5;
      KeyValueList kvlist_value = 6;
      bytes bytes_value = 7;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
  message Response { PartialSuccess partial_success = 1; }
  message PartialSuccess { int64 rejected_spans = 1; string error_message = 2; }
  message Status { int32 code = 1; string message = 2; }
`);

/** Over twice what a collector sends by default. Each trace costs a record, however small its spans are. */
export const MOST_SPANS = 20_000;
const MOST_MESSAGES = 1_000_000;

export const overLimit = (limit: number, what: string): LedgerError =>
  new LedgerError("too-large", `the request is over the limit of ${limit} ${what}`);

// An empty message takes two bytes, so a body within its limit could fill a gigabyte. Decoding counts them as it goes.
const decoded = { spans: 0, messages: 0 };
for (const type of root.nestedArray.filter((it) => it instanceof protobuf.Type)) {
  const { decode } = type.setup();
  type.decode = (...given) => {
    if (type.name === "Span" && ++decoded.spans > MOST_SPANS) throw overLimit(MOST_SPANS, "spans");
    if (++decoded.messages > MOST_MESSAGES) throw overLimit(MOST_MESSAGES, "messages");
    return decode.apply(type, given);
  };
}

export function decodeRequest(bytes: Buffer): JsonObject {
  Object.assign(decoded, { spans: 0, messages: 0 });
  const type = root.lookupType("Request");
  try {
    return type.toObject(type.decode(bytes), { longs: String, bytes: String });
  } catch (error) {
    if (error instanceof LedgerError) throw error;
    throw new LedgerError("invalid-input", "the body is not an ExportTraceServiceRequest in protobuf");
  }
}

export function encodeAnswer(message: "Response" | "Status", fields: JsonObject): Buffer {
  const type = root.lookupType(message);
  return Buffer.from(type.encode(type.fromObject(fields)).finish());
}

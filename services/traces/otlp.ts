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

export function decodeRequest(bytes: Buffer): JsonObject {
  const type = root.lookupType("Request");
  try {
    return type.toObject(type.decode(bytes), { longs: String, bytes: String });
  } catch {
    throw new LedgerError("invalid-input", "the body is not an ExportTraceServiceRequest in protobuf");
  }
}

export function encodeAnswer(message: "Response" | "Status", fields: JsonObject): Buffer {
  const type = root.lookupType(message);
  return Buffer.from(type.encode(type.fromObject(fields)).finish());
}

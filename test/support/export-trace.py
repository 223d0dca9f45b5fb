"""Replays the OTLP JSON spans on standard input through the SDK, to the endpoint that the environment names."""

import json
import os
import sys

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import set_span_in_context

# Without it the exporter would turn to its default address.
assert os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"]
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_export_batch_size=2))
tracer = provider.get_tracer("test")

stated = json.load(sys.stdin)
spans = {}
for span in reversed(stated):
    parent = spans.get(span.get("parentSpanId"))
    spans[span["spanId"]] = tracer.start_span(
        span["name"],
        context=set_span_in_context(parent) if parent else None,
        attributes={
            it["key"]: it["value"].get("stringValue") or int(it["value"]["intValue"])
            for it in span["attributes"]
        },
        start_time=int(span["startTimeUnixNano"]),
    )
for span in stated:
    spans[span["spanId"]].end(int(span["endTimeUnixNano"]))
provider.shutdown()
print(format(spans[stated[0]["spanId"]].get_span_context().trace_id, "032x"))

// OTLP/HTTP. The specification fixes this route's bodies and failures, so they differ from the other routes'.
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { ANY_ACTOR, MAX_BODY_BYTES } from "../../client/http/access.js";
import { LedgerError } from "../../ledger/errors.js";
import { count, jsonObject, text } from "../../ledger/fields.js";
import type { JsonObject } from "../../ledger/format/canonical.js";
import { decodeRequest, encodeAnswer, PROTOBUF } from "../../traces/otlp.js";
import { exportIn } from "../../traces/request.js";
import { parseJson } from "../bodies.js";
import { type Encoded, type Protocol, route } from "../route.js";

const JSON_TYPE = "application/json";
const MOST_PROBLEMS_TOLD = 3;
/** By HTTP status, the code of google.rpc.Status. Any other is INTERNAL. */
const RPC_CODES: Record<number, number> = { 400: 3, 401: 16, 403: 7, 413: 8, 415: 3, 429: 8, 503: 14 };
const INTERNAL = 13;

function encoded(type: string | undefined, message: "Response" | "Status", fields: JsonObject): Encoded {
  if (type === PROTOBUF) return { type, bytes: encodeAnswer(message, fields) };
  return { type: JSON_TYPE, bytes: Buffer.from(JSON.stringify(fields)) };
}

const otlp: Protocol = {
  types: [JSON_TYPE, PROTOBUF],
  failureSchema: z.looseObject({ code: count.describe("Of google.rpc.Status"), message: text }),
  answer: (type, fields) => encoded(type, "Response", fields as JsonObject),
  failure: (type, { status, message }) =>
    encoded(type, "Status", {
      code: RPC_CODES[status] ?? INTERNAL,
      message: status === 415 ? `the Content-Type must be ${PROTOBUF} or ${JSON_TYPE}` : message,
    }),
};

function decompressed({ bytes, encoding = "identity" }: Encoded): Buffer {
  if (/^(identity)?$/i.test(encoding)) return bytes;
  if (!/^gzip$/i.test(encoding))
    throw new LedgerError("invalid-input", "the Content-Encoding must be gzip, or absent");
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_BODY_BYTES });
  } catch (error) {
    if (!(error instanceof RangeError)) throw new LedgerError("invalid-input", "the body is not gzip");
    const limit = `the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB`;
    throw new LedgerError("too-large", `the body is over ${limit} once it is decompressed`);
  }
}

function requestIn(body: Encoded | undefined): unknown {
  if (!body) return {};
  const bytes = decompressed(body);
  return body.type === PROTOBUF ? decodeRequest(bytes) : (parseJson(bytes) ?? {});
}

export const traceRoutes = [
  route({
    id: "exportTraces",
    method: "POST",
    path: "/v1/traces",
    keepsToRuns: true,
    summary: "Take OpenTelemetry spans as OTLP, gzipped or not, and answer once they are stored",
    roles: ["produce"],
    protocol: otlp,
    events: z.looseObject({ resourceSpans: z.array(jsonObject).optional() }),
    alsoTakes: PROTOBUF,
    answer: z.looseObject({
      partialSuccess: z.looseObject({ rejectedSpans: text, errorMessage: text }).optional(),
    }),
    async handle({ caller, rawBody, traces }) {
      // A trace's agents are known only once it is whole, and by then its spans are acknowledged.
      if (!caller.actors.includes(ANY_ACTOR))
        throw new LedgerError("forbidden", 'a trace names its own agents, so the token needs actors: ["*"]');
      const { spans, problems } = exportIn(requestIn(rawBody as Encoded | undefined));
      await traces.store(spans, caller.runs);
      if (problems.length === 0) return {};
      const errorMessage = problems.slice(0, MOST_PROBLEMS_TOLD).join("; ");
      return { partialSuccess: { rejectedSpans: `${problems.length}`, errorMessage } };
    },
  }),
];

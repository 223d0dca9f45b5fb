// `POST /v1/traces` on a folder: what it answers, and when a trace is due.
import { gzipSync } from "node:zlib";
import protobuf from "protobufjs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { SILENT } from "../../services/storage/logger.js";
import { maskedSpan } from "../../services/traces/masking.js";
import { recordsOf } from "../../services/traces/pieces.js";
import { exportIn } from "../../services/traces/request.js";
import { DEFAULT_WAITS, MOST_TRACE_BYTES, Waiting } from "../../services/traces/waiting.js";
import { scratch } from "../support/cli.js";
import {
  comparable,
  loggedIn,
  post,
  requestOf,
  runFor,
  startGateway,
  storedSpans,
  teamTrace,
  traceOf,
  weatherTrace,
} from "../support/traces.js";
import { runOf, turnsIn } from "./importers/support.js";

const TOKENS = [
  { token: "the-token-of-any-agent", actors: ["*"], roles: ["agent"] },
  { token: "the-token-of-the-shop", actors: ["*"], roles: ["agent"], runs: ["shop/", "bank/"] },
  { token: "the-token-of-the-coder", actors: ["coder"], roles: ["produce"] },
  { token: "the-token-of-a-worker", actors: ["*"], roles: ["receive"] },
];
const as = (who) => ({ authorization: `Bearer the-token-of-${who}` });
const PROTOBUF = { "content-type": "application/x-protobuf" };
const GZIP = { "content-encoding": "gzip" };
const Status = protobuf
  .parse('syntax = "proto3"; message Status { int32 code = 1; string message = 2; }')
  .root.lookupType("Status");

let gateway;
const errors = [];
const send = (body, headers = {}) => post(gateway.url, body, { ...as("any-agent"), ...headers });
const logged = (run) => expect.poll(() => loggedIn(gateway.backend, run), { timeout: 20_000, interval: 50 });
const imported = async (spans) => comparable(await runOf({ "trace.json": requestOf(spans) }));

beforeAll(async () => {
  const logger = { ...SILENT, error: (fields) => errors.push(fields) };
  gateway = await startGateway({ ledger: scratch() }, { tokens: TOKENS, logger });
});
afterAll(() => gateway.stop());

describe("the answer", () => {
  test.each([
    ["an empty request", {}, {}],
    [
      "a charset, a BOM and unknown fields",
      '\ufeff{"later":1}',
      { "content-type": "Application/JSON; charset=utf-8" },
    ],
    ["gzip", gzipSync("{}"), GZIP],
  ])("to %s is an empty success", async (_, body, headers) => {
    const response = await send(body, headers);
    expect([response.status, response.headers.get("content-type"), await response.text()]).toEqual([
      200,
      expect.stringMatching(/^application\/json/),
      "{}",
    ]);
  });

  test("to protobuf is protobuf, also when it fails", async () => {
    const answers = [];
    for (const [body, headers] of [[""], ["\n\x7fcut"], ["", as("a-stranger")]]) {
      const response = await send(Buffer.from(body), { ...PROTOBUF, ...headers });
      expect(response.headers.get("content-type")).toBe("application/x-protobuf");
      answers.push([response.status, Status.decode(Buffer.from(await response.arrayBuffer())).toJSON()]);
    }
    expect(answers).toEqual([
      [200, {}],
      [400, { code: 3, message: expect.stringContaining("not an ExportTraceServiceRequest") }],
      [401, { code: 16, message: expect.stringContaining("bearer token") }],
    ]);
  });

  test.each([
    [400, "not JSON", "{", {}],
    [400, "the body must be an object", [], {}],
    [400, "resourceSpans[0].scopeSpans must be a list", { resourceSpans: [{ scopeSpans: {} }] }, {}],
    [400, "not gzip", gzipSync("{}").subarray(0, 15), GZIP],
    [400, "Content-Encoding must be gzip", "{}", { "content-encoding": "br" }],
    [403, 'needs actors: ["*"]', {}, as("the-coder")],
    [403, "lacks the role produce", {}, as("a-worker")],
    [413, "8 MiB once it is decompressed", gzipSync(Buffer.alloc(9 * 2 ** 20, " ")), GZIP],
    [413, "20000 spans", requestOf(Array(20_001).fill({})), {}],
    [415, "must be application/x-protobuf or", "{}", { "content-type": "application/x-ndjson" }],
  ])("is %i, %s", async (status, message, body, headers) => {
    const response = await send(body, headers);
    expect([response.status, (await response.json()).message]).toEqual([
      status,
      expect.stringContaining(message),
    ]);
  });

  test.each([
    ["20000 spans", [1, 2], [0x12, 0]],
    ["1000000 messages", [1, 2, 2], [0x4a, 0]],
  ])("is 413 to protobuf of over %s, however small they are", async (limit, fields, empty) => {
    const within = (bytes, field) =>
      protobuf.Writer.create()
        .uint32(field * 8 + 2)
        .bytes(bytes)
        .finish();
    const response = await send(fields.reduceRight(within, Buffer.alloc(4e6, Buffer.from(empty))), PROTOBUF);
    const { message } = Status.decode(Buffer.from(await response.arrayBuffer())).toJSON();
    expect([response.status, message]).toEqual([413, expect.stringContaining(limit)]);
  });

  test("counts and names the spans that it rejects, and the rest are logged", async () => {
    const spans = weatherTrace();
    const deep = JSON.parse(`${'{"a":'.repeat(600)}1${"}".repeat(600)}`);
    const bad = [
      { traceId: "0".repeat(32) },
      { spanId: "abc" },
      { parentSpanId: "xyz" },
      { attributes: deep },
    ];
    const response = await send(requestOf([...bad.map((it) => ({ ...spans[0], ...it })), ...spans]));
    expect(await response.json()).toEqual({
      partialSuccess: {
        rejectedSpans: "4",
        errorMessage: expect.stringMatching(
          /^resourceSpans\[0\].scopeSpans\[0\].spans\[0\]: traceId.*spanId.*parentSpanId/,
        ),
      },
    });
    await logged(runFor(spans)).toEqual(await imported(spans));
  });

  test("is 503 with Retry-After while earlier spans are not being logged, and nothing is stored", async () => {
    const stalled = await startGateway({ ledger: scratch() }, { projects: false, waits: { pollMs: 60_000 } });
    const spans = weatherTrace().slice(0, 1);
    const { log, spans: store } = stalled.backend;
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() - 660_000);
    const stored = store.append(log.partitionOf(runFor(spans)), [{ key: "old", bytes: Buffer.from("?") }]);
    clock.mockRestore();
    await stored;
    const response = await post(stalled.url, requestOf(spans));
    expect([response.status, response.headers.get("retry-after")]).toEqual([503, "1"]);
    expect(await storedSpans(stalled.backend, runFor(spans))).toEqual([]);
    await stalled.stop();
  });
});

test("a token with runs logs under its first prefix, apart from another's spans of the same trace", async () => {
  const spans = teamTrace();
  await send(requestOf(spans), as("the-shop"));
  await logged(`shop/${runFor(spans)}`).toEqual(await imported(spans));
  expect(await loggedIn(gateway.backend, runFor(spans))).toEqual([]);
});

test("a trace with no agent in it gives no run, and one that cannot be read holds up no other", async () => {
  const [plumbing, broken, sound] = [traceOf(["GET /healthz", {}]), weatherTrace(), weatherTrace()];
  const { log, spans: store } = gateway.backend;
  const [{ key, bytes }] = recordsOf(runFor(broken), exportIn(requestOf(broken)).spans, Date.now());
  await store.append(log.partitionOf(key), [{ key, bytes: bytes.subarray(0, -9) }]);
  await send(requestOf([...plumbing, ...sound]));
  await expect
    .poll(async () => turnsIn(await loggedIn(gateway.backend, runFor(sound))), { timeout: 20_000 })
    .toHaveLength(5);
  await expect.poll(() => gateway.outcomes).toEqual(expect.arrayContaining(["empty", "failed"]));
  expect(errors).toEqual([{ run: key, code: "Error" }]);
  expect(await loggedIn(gateway.backend, runFor(plumbing))).toEqual([]);
});

test("a secret is masked within its own message, and where only an attribute's name tells it", () => {
  const [begin, end] = ["BEGIN", "END"].map((word) => `-----${word} PRIVATE KEY-----`);
  const line = "Ab1+".repeat(16);
  const messages = [`${begin}\n${line}`, "Go on.", `${line}\n${end}`].map((content) => ({ content }));
  const { attributes } = maskedSpan({
    name: "chat",
    attributes: {
      messages: JSON.stringify(messages),
      "http.request.header.authorization": ["Basic a2ltOnMzY3JldA=="],
    },
    events: [],
  });
  expect(JSON.stringify(attributes)).not.toMatch(/Ab1\+|a2lt/);
  expect(JSON.parse(attributes.messages)).toMatchObject([{}, { content: "Go on." }, {}]);
});

describe("a trace is due", () => {
  const spans = exportIn(requestOf(weatherTrace())).spans;
  const [child, root] = [spans[0], spans[3]];
  const ended = root.end / 1000;
  const traceAfter = (...arrivals) => {
    const waiting = new Waiting();
    for (const [offset, [span, at]] of arrivals.entries())
      waiting.take({ ...recordsOf("r", [span], ended + at)[0], offset, loggedAt: 0 });
    return waiting.traces.get("r");
  };
  const hourly = Array.from({ length: 13 }, (_, hour) => [child, hour * 3_600_000]);

  test.each([
    ["six seconds after its root ended, for other processes' spans", 6000, [[root, 100]]],
    ["three seconds after a root that its exporter held", 8000, [[root, 5000]]],
    [
      "six seconds after the root came, though spans keep coming",
      11_000,
      [
        [root, 5000],
        [child, 10_000],
      ],
    ],
    ["six seconds after the root came, though the app's clock is ahead", -54_000, [[root, -60_000]]],
    [
      "ten minutes after its latest spans, with no root",
      605_000,
      [
        [child, 0],
        [child, 5000],
      ],
    ],
    ["twelve hours after its first spans", 12 * 3_600_000, hourly],
  ])("%s", (_, due, arrivals) => {
    expect(traceAfter(...arrivals).dueAt(DEFAULT_WAITS) - ended).toBeCloseTo(due, 0);
  });

  test("at once when it is too large to hold", () => {
    const large = { ...child, name: "x".repeat(MOST_TRACE_BYTES / 8) };
    const [record] = recordsOf("r", [large], ended);
    const waiting = new Waiting();
    const dues = Array.from({ length: 8 }, (_, offset) => {
      const bytes = Buffer.from(
        record.bytes.toString("latin1").replace('"piece":"', `$&${offset}`),
        "latin1",
      );
      waiting.take({ key: "r", bytes, offset, loggedAt: 0 });
      return waiting.traces.get("r").dueAt(DEFAULT_WAITS) <= ended;
    });
    expect(dues.indexOf(true)).toBe(7);
  });
});

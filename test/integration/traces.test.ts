// Live traces on both back ends: through two gateways, from the real exporters, and late.
import { execFile, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { DirectConnection } from "../../services/client/direct/connection.js";
import { Writer } from "../../services/client/writer.js";
import { loggedEvents } from "../../services/engine/logged-events.js";
import { importPaths } from "../../services/importers/index.js";
import { maskSecrets } from "../../services/ledger/secrets.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { SILENT } from "../../services/storage/logger.js";
import { Assembler } from "../../services/traces/assembler.js";
import { maskedSpan } from "../../services/traces/masking.js";
import { recordsOf } from "../../services/traces/pieces.js";
import { exportIn } from "../../services/traces/request.js";
import { DEFAULT_WAITS } from "../../services/traces/waiting.js";
import { fileWith, root, scratch } from "../support/cli.js";
import { command } from "../support/custody.js";
import { BACKENDS, eventually, freshLedger, startService } from "../support/ledgers.js";
import { testPython } from "../support/python.js";
import {
  comparable,
  loggedIn,
  post,
  requestOf,
  runFor,
  startGateway,
  storedSpans,
  teamTrace,
  weatherTrace,
} from "../support/traces.js";
import { outline, turnsIn } from "../unit/importers/support.js";

const python = testPython("Traces from Python's exporter");
const KEY = `ghp_${"a1B2".repeat(9)}`;

async function imported(spans) {
  const { runs } = await importPaths([fileWith(JSON.stringify(requestOf(spans)), "trace.json")]);
  return comparable(runs[0].events.map((event) => maskSecrets(event).event));
}

/** Resolves with the id that the SDK gave the trace. */
async function exportFromJavaScript(exporter, stated) {
  const processor = new BatchSpanProcessor(exporter, { maxExportBatchSize: 2 });
  const provider = new BasicTracerProvider({ spanProcessors: [processor] });
  const timeOf = (nanoseconds) => [Number(nanoseconds.slice(0, -9)), 0];
  const spans = new Map();
  for (const { name, spanId, parentSpanId, attributes, startTimeUnixNano } of stated.toReversed()) {
    const values = attributes.map(({ key, value }) => [key, value.stringValue ?? Number(value.intValue)]);
    const options = { attributes: Object.fromEntries(values), startTime: timeOf(startTimeUnixNano) };
    const context = parentSpanId ? trace.setSpan(ROOT_CONTEXT, spans.get(parentSpanId)) : ROOT_CONTEXT;
    spans.set(spanId, provider.getTracer("test").startSpan(name, options, context));
  }
  for (const { spanId, endTimeUnixNano } of stated) spans.get(spanId).end(timeOf(endTimeUnixNano));
  await provider.shutdown();
  return spans.get(stated[0].spanId).spanContext().traceId;
}

describe.each(BACKENDS)("two gateways on %s", (kind) => {
  let where;
  let gateways;
  // A gateway that takes a partition over may find the rest of a logged piece at its front, and must sweep past that.
  const waits = { quietMs: 1000, afterRootMs: 1500, pollMs: 50, sweepMs: 10_000 };
  // Tests that run at once cannot use `expect.poll`.
  const soon = (check) => vi.waitFor(check, { timeout: 45_000, interval: 100 });
  const expectLogged = async (spans) => {
    const expected = await imported(spans);
    await soon(async () => expect(await loggedIn(gateways[0].backend, runFor(spans))).toEqual(expected));
  };
  const expectExported = (spans, traceId) => expectLogged(spans.map((span) => ({ ...span, traceId })));

  beforeAll(async () => {
    where = freshLedger(kind, { partitions: 2 });
    gateways = [await startGateway(where, { waits }), await startGateway(where, { waits, projects: false })];
  });
  afterAll(() => Promise.all(gateways.map((gateway) => gateway.stop())));

  test.concurrent("log what an import would of spans that come singly, twice and at both, and keep none", async () => {
    const spans = teamTrace();
    for (const [index, span] of [...spans.slice(0, -1), ...spans].entries())
      expect((await post(gateways[index % 2].url, requestOf([span]))).status).toBe(200);
    await expectLogged(spans);
    await soon(async () => expect(await storedSpans(gateways[0].backend, runFor(spans))).toEqual([]));
  });

  test.concurrent("take a span that is larger than a record of Kafka's", async () => {
    const spans = weatherTrace();
    spans[1].attributes.push({ key: "image", value: { bytesValue: randomBytes(3e6).toString("base64") } });
    expect((await post(gateways[1].url, requestOf(spans))).status).toBe(200);
    await expectLogged(spans);
  });

  test.concurrent.each([
    ["protobuf", ProtobufExporter, "none"],
    ["gzipped protobuf", ProtobufExporter, "gzip"],
    ["gzipped JSON", JsonExporter, "gzip"],
  ])("take %s from the JavaScript exporter", async (_, Exporter, compression) => {
    const spans = teamTrace({ question: "Hva skal jeg ha på meg? ☂" });
    const exporter = new Exporter({ url: `${gateways[0].url}/v1/traces`, compression });
    await expectExported(spans, await exportFromJavaScript(exporter, spans));
  });

  test.concurrent("take the Python exporter's spans, with one variable set", async ({ skip }) => {
    skip(!python, "There is no Python");
    const spans = teamTrace();
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: gateways[1].url };
    const running = promisify(execFile)(python, ["-B", `${root}test/support/export-trace.py`], { env });
    running.child.stdin.end(JSON.stringify(spans));
    const { stdout, stderr } = await running;
    expect(stderr).toBe("");
    await expectExported(spans, stdout.trim());
  });
});

// These step the assembler through its real waits, beside a service that has no gateway.
describe.each(BACKENDS)("waiting spans on %s", (kind) => {
  let where;
  let backend;
  let services;
  let setup;
  const outcomes = [];
  const assembler = (changes = {}) => new Assembler({ ...setup, ...changes }, 0);
  const after = (seconds, by = assembler()) => by.step(Date.now() + seconds * 1000);
  const store = (spans) =>
    backend.spans.append(
      0,
      recordsOf(runFor(spans), exportIn(requestOf(spans)).spans.map(maskedSpan), Date.now()),
    );
  const lines = async (spans) => outline(await loggedIn(backend, runFor(spans)));
  const stored = (spans) => storedSpans(backend, runFor(spans));
  const projected = () =>
    eventually(
      async () => (await backend.state.offsetOf("projector", 0)) === (await backend.log.end(0)),
    ).toBe(true);
  const log = async (spans) => {
    await store(spans);
    await after(7);
    await projected();
  };

  beforeAll(async () => {
    const custody = kind === "kafka" ? { archive: scratch() } : {};
    where = { ...freshLedger(kind, { partitions: 1 }), keys: scratch(), ...custody };
    backend = await openBackend(where, "write");
    services = await Promise.all(["projector", "auditor"].map((name) => startService(name, where)));
    const connection = new DirectConnection(backend, async () => {});
    const writer = new Writer(connection.log, { maskSecrets: false });
    const onTrace = (outcome) => outcomes.push(outcome);
    setup = { connection, writer, waits: DEFAULT_WAITS, mostBytes: 2 ** 20, logger: SILENT, onTrace };
  });
  afterAll(() => Promise.all([backend.close(), ...services.map((service) => service.stop())]));

  test("outlive the gateway that acknowledged them, and are masked as an import masks", async () => {
    const spans = teamTrace({
      question: `Use ${KEY}`,
      input: { token: KEY },
      result: `{"url":"db://kim:s3cret@host"}`,
    });
    const gateway = await startGateway(where, { projects: false, waits: DEFAULT_WAITS });
    expect((await post(gateway.url, requestOf(spans.slice(0, -1)))).status).toBe(200);
    await gateway.stop();
    const waiting = await stored(spans);
    expect(waiting).toHaveLength(spans.length - 1);
    expect(waiting.join()).not.toMatch(/ghp_|s3cret/);
    await log(spans.slice(-1));
    expect(await loggedIn(backend, runFor(spans))).toEqual(await imported(spans));
    expect(await stored(spans)).toEqual([]);
    const again = await command(where, ["import", fileWith(JSON.stringify(requestOf(spans)), "trace.json")]);
    expect(again.stdout).toContain("Published 0 events");
  });

  test("with no root are logged after ten minutes, and do not keep logged ones stored for more than one", async () => {
    const [rootless, whole, one] = [weatherTrace().slice(0, -1), weatherTrace(), assembler()];
    await store(rootless);
    await store(whole);
    await after(7, one);
    expect([(await lines(whole)).length, (await stored(whole)).length]).toEqual([5, 4]);
    await after(61, one);
    expect([await stored(whole), (await stored(rootless)).length]).toEqual([[], 3]);
    await after(590, one);
    expect(await lines(rootless)).toEqual([]);
    await after(601);
    expect(await loggedIn(backend, runFor(rootless))).toEqual(await imported(rootless));
    expect(await stored(rootless)).toEqual([]);
  });

  test("that come after their trace was logged add what is new, within seconds", async () => {
    const spans = weatherTrace();
    const [first, result, last, top] = spans;
    await log([first, top]);
    for (const late of [[result], [first], [last, result], spans]) await log(late);
    expect(outcomes.slice(-4)).toEqual(["logged", "repeated", "logged", "repeated"]);
    expect(await lines(spans)).toEqual(outline(await imported(spans)));
  });

  test("are logged once by two gateways that both think that the partition is theirs", async () => {
    const spans = teamTrace();
    const rival = assembler({ writer: new Writer(setup.connection.log, { maskSecrets: false }) });
    await store(spans);
    await Promise.all([after(7), after(7, rival)]);
    expect(await loggedIn(backend, runFor(spans))).toEqual(await imported(spans));
  });

  test("are logged early where too many wait", async () => {
    const spans = weatherTrace().slice(0, -1);
    await store(spans);
    await after(0, assembler({ mostBytes: 100 }));
    expect([(await lines(spans)).length, await stored(spans)]).toEqual([5, []]);
  });

  /** Behind a trace that waits, its spans are still stored. */
  async function loggedBehindAnother(spans) {
    const other = weatherTrace();
    await store(other.slice(0, -1));
    await log(spans);
    expect(await stored(spans)).toHaveLength(4);
    return other;
  }

  test("go with their run's erasure, which spares the others, and are dropped if they come again", async () => {
    const spans = weatherTrace();
    const other = await loggedBehindAnother(spans);
    const { remaining } = (await command(where, `erase --run ${runFor(spans)} --why test --json`)).json();
    expect([await stored(spans), (await stored(other)).length]).toEqual([[], 3]);
    // In another process, since closing the file here would drop SQLite's locks on it.
    if (kind === "embedded") expect(spawnSync("grep", ["-rq", runFor(spans), where.ledger]).status).toBe(1);
    else
      expect(remaining).toContainEqual({
        where: expect.stringContaining(".spans"),
        until: expect.any(String),
      });
    await log(spans.slice(0, 1));
    expect([outcomes.at(-1), await lines(spans)]).toEqual(["erased", []]);
    await log(other.slice(-1));
    expect(await loggedIn(backend, runFor(other))).toEqual(await imported(other));
  });

  // On Kafka it is the erasure's code again, and closing the segments takes seconds.
  test.runIf(kind === "embedded")("go with a redaction, and do not bring its text back", async () => {
    const spans = weatherTrace({ question: "zq7private" });
    await loggedBehindAnother(spans);
    const { id } = (await loggedEvents(backend, runFor(spans), [])).find(({ role }) => role === "user");
    await command(where, ["redact", runFor(spans), id, "--why", "test"]);
    expect(await stored(spans)).toEqual([]);
    await log([{ ...spans[2], spanId: "f".repeat(16), endTimeUnixNano: spans[3].endTimeUnixNano }]);
    expect(outcomes.at(-1)).toBe("repeated");
    const turns = turnsIn(await loggedIn(backend, runFor(spans)));
    expect([turns.length, JSON.stringify(turns).includes("zq7private")]).toEqual([5, false]);
  });

  test("leave a ledger that audits clean", async () => {
    expect((await command(where, "audit --json")).json()).toMatchObject({ complete: true, violations: [] });
  });
});

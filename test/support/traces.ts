// Traces as OTLP JSON, and a gateway in this process that takes them.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { loggedEvents } from "../../services/engine/logged-events.js";
import { Gateway } from "../../services/gateway/server.js";
import { Tokens } from "../../services/gateway/tokens.js";
import { runOfTrace } from "../../services/importers/formats/otel/index.js";
import { startProjector } from "../../services/projector/start.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { openIndex } from "../../services/runtime/open-index.js";
import { runnerSettings } from "../../services/runtime/service-settings.js";
import { SILENT } from "../../services/storage/logger.js";
import { partIn, spansIn } from "../../services/traces/pieces.js";
import { scratch } from "./cli.js";
import { tokensFile } from "./connections.js";

const START = Date.parse("2026-03-02T09:00:00Z");

/** From a tree of `[name, attributes, ...children]`, in the order in which spans end. A step takes a second. */
export function traceOf(tree, traceId = randomBytes(16).toString("hex")) {
  const spans = [];
  let clock = 0;
  const tick = () => `${START + 1000 * ++clock}000000`;
  const add = ([name, stated, ...children], parentSpanId) => {
    const startTimeUnixNano = tick();
    const spanId = clock.toString(16).padStart(16, "0");
    for (const child of children) add(child, spanId);
    const attributes = Object.entries(stated).map(([key, value]) => ({
      key,
      value:
        typeof value === "number"
          ? { intValue: `${value}` }
          : { stringValue: typeof value === "string" ? value : JSON.stringify(value) },
    }));
    spans.push({
      traceId,
      spanId,
      parentSpanId,
      name,
      startTimeUnixNano,
      endTimeUnixNano: tick(),
      attributes,
    });
  };
  add(tree);
  return spans;
}

export const says = (role, content) => ({ role, parts: [{ type: "text", content }] });
export const calls = (id, name, input) => ({
  role: "assistant",
  parts: [{ type: "tool_call", id, name, arguments: input }],
});
export const answers = (id, response) => ({
  role: "tool",
  parts: [{ type: "tool_call_response", id, response }],
});

export const chat = (input, output, more = {}) => [
  "chat",
  {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-4o",
    "gen_ai.usage.input_tokens": 10 * input.length,
    "gen_ai.input.messages": input,
    "gen_ai.output.messages": [output],
    ...more,
  },
];
export const tool = (id, name, input, result, ...children) => [
  `execute_tool ${name}`,
  {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": name,
    "gen_ai.tool.call.id": id,
    "gen_ai.tool.call.arguments": input,
    "gen_ai.tool.call.result": result,
  },
  ...children,
];
export const agent = (name, ...children) => [
  `invoke_agent ${name}`,
  { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name },
  ...children,
];

function forecast({ question = "What to wear in Oslo?", input = { city: "Oslo" }, result = "4 C" }) {
  const opening = [says("system", "You forecast."), says("user", question)];
  const call = calls("c1", "weather", input);
  return agent(
    "forecaster",
    chat(opening, call),
    tool("c1", "weather", input, result),
    chat([...opening, call, answers("c1", result)], says("assistant", "It is cold.")),
  );
}

/** Five turns in four spans: two model calls, a tool between them, and their agent's. */
export const weatherTrace = (words = {}) => traceOf(forecast(words));

/** The same, and then a handoff to a writer. */
export const teamTrace = (words = {}) =>
  traceOf([
    "workflow",
    {},
    forecast(words),
    agent("writer", chat([says("system", "You write.")], says("assistant", "Bring a coat."))),
  ]);

export const requestOf = (spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
export const runFor = ([{ traceId }]) => runOfTrace(traceId);

export const post = (url, body, headers = {}) =>
  fetch(`${url}/v1/traces`, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: Buffer.isBuffer(body) || typeof body === "string" ? body : JSON.stringify(body),
  });

export const QUICK = { quietMs: 300, afterRootMs: 600, pollMs: 25 };

/** With a connection of its own to the ledger. `outcomes` are those of the traces that it has dealt with. */
export async function startGateway(where, { tokens, projects = true, waits = QUICK, logger = SILENT } = {}) {
  const backend = await openBackend(where, "write");
  const projector = projects ? startProjector(backend, runnerSettings({}, SILENT)) : undefined;
  const outcomes = [];
  const gateway = new Gateway({
    tokens: tokens && (await Tokens.read(tokensFile(tokens))),
    rateLimit: 5000,
    logger,
    pages: {},
    traceWaits: waits,
    onTrace: (outcome) => outcomes.push(outcome),
  });
  const url = `http://127.0.0.1:${await gateway.listen("127.0.0.1", 0)}`;
  const index = await openIndex({ index: join(scratch(), "index.db") }, backend.log);
  gateway.attach(backend, index);
  const stop = async () => {
    await Promise.all([gateway.close(), projector?.stop()]);
    await index.close();
    await backend.close();
  };
  return { url, backend, outcomes, stop };
}

/** A run's events, without what differs from one ledger to the next. */
export async function loggedIn(backend, run) {
  return comparable((await loggedEvents(backend, run, [])).filter(({ type }) => type !== "handoff.sealed"));
}

export function comparable(events) {
  const ids = events.map(({ id }) => id);
  return events.map(({ id: _id, salt: _salt, run: _run, ...event }) =>
    JSON.parse(JSON.stringify(event), (_, value) => (ids.includes(value) ? ids.indexOf(value) : value)),
  );
}

/** The JSON of the stored spans whose pieces have one record. */
export async function storedSpans({ log, spans }, run) {
  const found = [];
  if (!(await spans.isInUse())) return found;
  for await (const { records } of spans.read(log.partitionOf(run), 0))
    for (const { header, share } of records.filter(({ key }) => key === run).map(partIn))
      found.push(
        ...(header.parts === 1 ? spansIn(header, [share]).map((it) => JSON.stringify(it)) : ["part"]),
      );
  return found;
}

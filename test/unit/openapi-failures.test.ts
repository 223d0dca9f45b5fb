// Each operation's usual failures. The proxy holds every reply against the OpenAPI document.
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Gateway } from "../../services/gateway/server.js";
import { Tokens } from "../../services/gateway/tokens.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { openIndex } from "../../services/runtime/open-index.js";
import { SILENT } from "../../services/storage/logger.js";
import { checkedProxy } from "../support/checked-gateway.js";
import { fileWith, handoff, scratch } from "../support/cli.js";
import { tokensFile } from "../support/connections.js";

const ADMIN = "the-token-of-the-admin";
const RIVAL = "the-token-of-the-rival";
const AUDITOR = "the-token-of-the-auditor";
const TOKENS = [
  { token: AUDITOR, roles: ["audit"] },
  { token: ADMIN, actors: ["*"], roles: ["admin"] },
  { token: RIVAL, actors: ["rival"], roles: ["produce", "receive"] },
];

const started = { type: "run.started", run: "r", actor: "user", objective: "Ship it" };
const delegation = { actor: "lead", to: "coder", shape: "delegate" };
const requested = (id) => ({ type: "handoff.requested", run: "r", id, ...delegation });
const taken = { id: "guess" };
const noRun = { run: "absent" };
const noHandoff = { handoff: "absent" };
const toolUse = { agent: "lead", tool: "look", callId: "c", caller: { actor: "lead" } };
const overRun = { 413: { headers: { "content-length": 7e7 } } };
const now = { query: "waitMs=1" };

/**
 * For each operation, a request that would succeed, and by status the changes that make it fail.
 * A change's `fields` are added to the body. The statuses that every operation shares are tried further down.
 */
const OPERATIONS = {
  describeLedger: {},
  appendEvents: { body: { events: [started] } },
  publishRuns: { body: { events: [requested("published")] }, fails: { 504: now } },
  authorise: {
    body: { actor: "user", action: "deploy", resource: "prod" },
    fails: { 409: { fields: taken } },
  },
  redact: {
    body: { actor: "user", target: "patch", why: "Private" },
    fails: { 404: { fields: { target: "absent" } }, 409: { fields: taken }, 504: now },
  },
  requestHandoff: { body: delegation, fails: { 409: { fields: taken }, 504: now } },
  advise: { body: delegation },
  getHandoff: { fails: { 404: noHandoff } },
  getEnvelope: { query: "handoff=h", fails: { 404: noRun } },
  accept: { body: { actor: "coder" }, fails: { 404: noHandoff, 409: { fields: taken }, 504: now } },
  decline: {
    body: { actor: "coder", why: "Busy" },
    fails: { 404: noHandoff, 409: { fields: taken }, 504: now },
  },
  ask: { body: { actor: "coder", text: "Why?" }, fails: { 404: noHandoff, 409: { fields: taken } } },
  fetchItem: {
    body: { actor: "coder", item: "guess" },
    fails: { 404: { fields: { item: "absent" } }, 409: { fields: taken } },
  },
  renewLease: { body: { actor: "coder", attempt: 1, leaseMs: 0 }, fails: { 404: noHandoff } },
  renewHandoff: { body: { actor: "coder" }, fails: { 404: noHandoff } },
  cancelHandoff: { body: { actor: "lead", why: "Late" }, fails: { 404: noHandoff, 409: { fields: taken } } },
  requestApproval: {
    body: { actor: "lead", action: "pay", resource: "bill" },
    fails: { 409: { fields: taken } },
  },
  listApprovals: {},
  approve: { body: { actor: "user" }, fails: { 404: { approval: "absent" } } },
  deny: { body: { actor: "user", why: "No" }, fails: { 404: { approval: "absent" } } },
  watchInbox: {},
  takeLease: { body: {} },
  watchNotices: { query: "actor=lead" },
  listRuns: {},
  listQuarantine: {},
  ...Object.fromEntries(
    ["Runs", "Events", "Violations", "Advisories", "Groups", "Costs"].map((it) => [`query${it}`, {}]),
  ),
  triageViolations: { body: { filter: {}, all: true, as: "resolved", why: "Done", by: "user" } },
  listEvents: { fails: { 404: noRun } },
  listViolations: {},
  checkDraft: { body: { text: "It fails.", actor: "lead" }, fails: { 404: noRun } },
  listFindings: { query: "actor=lead", fails: { 404: noRun } },
  publishDraft: { body: { actor: "user", draft: "d" }, fails: { 409: { fields: taken } } },
  waiveFlag: { body: { actor: "user", flag: "x", why: "Fine" }, fails: { 404: {}, 409: { fields: taken } } },
  getDueRecords: { body: { actor: "lead" } },
  getTrail: { query: "actor=lead" },
  exportTraces: { body: {} },
  previewEvents: { body: { events: [started] } },
  beginModelCall: {
    body: { agent: "lead", history: { id: "h", numbers: [], messages: [] } },
    fails: overRun,
  },
  logReply: { body: { agent: "lead", place: { thread: "" }, messages: [] }, fails: overRun },
  beginToolCall: { body: { ...toolUse, input: {} }, fails: overRun },
  endToolCall: { body: toolUse, fails: overRun },
  listLedgerTools: { fails: { 403: { token: AUDITOR } } },
  runLedgerTool: { body: { ...toolUse, input: {} }, fails: { 404: {} } },
  requestCallApprovals: { body: { agent: "lead", tool: "look", input: {} } },
};

const CODES = {
  400: "invalid-input",
  401: "unauthenticated",
  403: "forbidden",
  404: "not-found",
  409: "conflicting-event",
  413: "too-large",
  415: "invalid-input",
  429: "rate-limited",
  503: "unavailable",
  504: "timeout",
};
/** OTLP has the codes of google.rpc.Status. */
const RPC_CODES = { 400: 3, 401: 16, 403: 7, 413: 8, 415: 3, 429: 8, 503: 14 };

const closers = [];
afterAll(async () => {
  for (const close of closers.reverse()) await close();
});

/** In this process and with no projector, so that a wait for an outcome is sure to run out. */
async function startGateway({ backend, rateLimit = 5000 }) {
  const tokens = await Tokens.read(tokensFile(TOKENS));
  const gateway = new Gateway({ tokens, rateLimit, logger: SILENT, pages: {} });
  const port = await gateway.listen("127.0.0.1", 0);
  closers.push(() => gateway.close());
  if (backend) gateway.attach(backend, await openIndex({ index: join(scratch(), "index.db") }, backend.log));
  return checkedProxy(`http://127.0.0.1:${port}`);
}

const operationsOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({ id: operationId, method, path })),
  );

async function send({ url, document }, id, change = {}) {
  const { method, path } = operationsOf(document).find((it) => it.id === id);
  const given = {
    run: "r",
    handoff: "h",
    receiver: "coder",
    approval: "a",
    token: ADMIN,
    ...OPERATIONS[id],
    ...change,
  };
  const address = `${url}${path.replace(/\{(\w+)\}/g, (_, param) => given[param])}?${given.query ?? ""}`;
  const headers = {
    authorization: `Bearer ${given.token}`,
    "content-type": "application/json",
    ...given.headers,
  };
  const response = await new Promise((resolve, reject) => {
    request(address, { method, headers, agent: false }, resolve)
      .on("error", reject)
      .end(given.body && JSON.stringify({ ...given.body, ...given.fields }));
  });
  return { status: response.statusCode, code: (await json(response)).code };
}

let [gateway, unattached, limited] = [];

beforeAll(async () => {
  const where = { ledger: scratch() };
  const events = [
    started,
    { type: "turn", run: "r", id: "guess", actor: "lead", role: "assistant", text: "A race?" },
    { type: "artifact", run: "r", id: "patch", actor: "lead", uri: "repo://a", note: "The patch" },
    requested("h"),
  ];
  expect(await handoff(["publish", fileWith(events)], { where })).toMatchObject({ status: 0 });
  const backend = await openBackend(where, "write");
  closers.push(() => backend.close());
  gateway = await startGateway({ backend });
  unattached = await startGateway({});
  limited = await startGateway({ rateLimit: 1 });
});

test("the table has every documented operation", () => {
  const documented = operationsOf(gateway.document).map(({ id }) => id);
  expect(Object.keys(OPERATIONS).sort()).toEqual(documented.sort());
});

describe.each(Object.entries(OPERATIONS))("%s", (id, { body, fails }) => {
  const codes = id === "exportTraces" ? RPC_CODES : CODES;
  const failure = (status) => ({ status: Number(status), code: codes[status] });
  const changes = {
    400: { query: "unknown=1" },
    401: { token: "the-token-of-a-stranger" },
    // Any token may ask what it allows.
    ...(id !== "describeLedger" && { 403: { token: RIVAL } }),
    ...(body && {
      413: { headers: { "content-length": 9e6 } },
      415: { headers: { "content-type": "text/plain" } },
    }),
    ...fails,
  };

  test.each(Object.entries(changes))("answers %s", async (status, change) => {
    expect(await send(gateway, id, change)).toEqual(failure(status));
  });

  test("answers 429 past its rate", async () => {
    await expect.poll(() => send(limited, id), { interval: 1, timeout: 30_000 }).toEqual(failure(429));
  });

  test("answers 503 before it has a ledger", async () => {
    expect(await send(unattached, id)).toEqual(failure(503));
  });
});

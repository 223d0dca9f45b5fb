// The gateway's replies against its OpenAPI document. The proxy checks each one; these tests bring them about.
import { beforeAll, describe, expect, test } from "vitest";
import { ENVELOPE_LISTS, ITEM_TYPES, isRedactable } from "../../services/ledger/item-types.js";
import { ADAPTER_ID_PREFIX } from "../../services/queries/marks.js";
import { startCheckedGateway } from "../support/checked-gateway.js";
import { scratch } from "../support/cli.js";
import { eventually } from "../support/ledgers.js";
import { ReplyChecker } from "../support/openapi.js";
import { scenarios } from "../support/scenarios.js";

let gateway;

beforeAll(async () => {
  gateway = await startCheckedGateway("serve", { ledger: scratch() });
});

async function call(path, body = undefined) {
  const response = await fetch(`${gateway.url}/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const text = await response.text();
  expect(response.ok, `${path}: ${text}`).toBe(true);
  return text ? JSON.parse(text) : undefined;
}

/** Hangs up after the first server-sent event. */
async function listenTo(path) {
  const response = await fetch(`${gateway.url}/v1${path}`, { headers: { accept: "text/event-stream" } });
  let text = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (/^data: .*\n\n/m.test(text)) return;
  }
}

test("every documented success of every operation comes about, as it is documented", async () => {
  const [run, at, actor] = ["/runs/tour", "/runs/tour/handoffs/h", "tourist"];
  const byLead = (type, fields) => ({ type, run: "tour", actor: "lead", ...fields });
  const turn = (id) => byLead("turn", { id, role: "assistant", model: "claude-haiku-4-5", text: "A race?" });
  await call("/ledger");
  await call("/publish", { events: [byLead("run.started", { actor: "user", objective: "Ship it" })] });
  await call("/events", {
    events: [
      turn("guess"),
      turn(`${ADAPTER_ID_PREFIX}1`),
      byLead("finding", { id: "rate", claim: "It fails 3 runs in 20.", provenance: "observed" }),
      byLead("draft", { id: "note", text: "It fails 9 runs in 20." }),
    ],
  });
  await call(`${run}/advice?include=toSummarise`, { actor: "lead", to: "lead", shape: "continuation" });
  await call(`${run}/authorise`, { actor: "user", action: "deploy", resource: "prod" });
  await call(`${run}/authorise`, { actor: "lead", action: "deploy", resource: "prod" });
  await call(`${run}/due-records`, { actor });
  const { sentences } = await call(`${run}/check`, { draft: "note", route: true, log: true });
  await call(`${run}/waivers`, { actor: "user", flag: sentences[0].flags[0].id, why: "Counted again" });
  await call(`${run}/check`, { draft: "note" });
  await call(`${run}/publications`, { actor: "user", draft: "note", text: "It fails 9 runs in 20." });
  await call(`${run}/findings?include=drafts`);
  const request = { actor: "lead", id: "h", to: actor, toModel: "claude-opus-4-7", shape: "delegate" };
  await call(`${run}/handoffs`, request);

  await call(`/inboxes/${actor}`);
  await listenTo(`/inboxes/${actor}`);
  const { attempt } = await call(`/inboxes/${actor}/leases`, {});
  await call(`/inboxes/${actor}/leases`, {});
  await call(`${at}/lease`, { actor, attempt, leaseMs: 1000 });
  await call(`${at}/ask?waitMs=0`, { actor, text: "Which branch?" });
  await call(`${run}/notices?actor=lead`);
  await listenTo(`${run}/notices?actor=lead`);
  await call(`${at}/fetch`, { actor, item: "guess" });
  for (const format of ["json", "markdown", "anthropic"]) await call(`${run}/envelope?format=${format}`);
  await call(`${at}/accept`, { actor });
  await call(`${at}/decline`, { actor: "lead", why: "Late" });
  await call(`${at}?include=envelope`);
  expect((await call(`${run}/trail?actor=${actor}`)).marks).toMatchObject([{ spoke: true }]);

  expect(await call(`${at}/renew`, { actor })).toEqual({ held: true });
  expect(await call(`${at}/cancel`, { actor: "lead", why: "Late" })).toEqual({ cancelled: true });
  expect(await call(`${at}?until=ended&waitMs=20000`)).toMatchObject({
    end: { outcome: "cancelled", why: "Late" },
  });
  expect(await call(`${at}/renew`, { actor })).toEqual({ held: false });
  for (const id of ["test", "prod"])
    await call(`${run}/approvals`, { id, actor: "lead", action: "deploy", resource: id });
  expect((await call("/approvals")).approvals).toMatchObject([{ id: "test" }, { id: "prod" }]);
  await call(`${run}/notices?actor=user`);
  await call(`${run}/approvals/test/approve`, { actor: "user" });
  await call(`${run}/approvals/prod/deny`, { actor: "user", why: "Not yet" });
  const types = async (of) => (await call(`${run}/notices?actor=${of}`)).notices.map(({ type }) => type);
  expect([await types("lead"), await types(actor)]).toEqual([
    ["question", "grant", "approval.denied"],
    ["handoff.cancelled"],
  ]);

  const redaction = { actor: "user", target: "rate", why: "Wrong" };
  expect(await call(`${run}/redactions`, redaction)).toMatchObject({ envelopes: 1, repeated: false });
  expect((await call(`${run}/envelope`)).findings[0]).toHaveProperty("redacted");
  await call("/preview?mask=true", { events: [turn("unlogged")] });
  await call("/ledger-tools");
  const step = (kind, body) => call(`/runs/stepped/steps/${kind}`, { agent: "clerk", ...body });
  const history = {
    id: "chat",
    numbers: [[0, 1]],
    messages: [{ number: 0, role: "user", content: "Hello" }],
  };
  const { place } = await step("model-call", { history });
  const { caller } = await step("reply", { place, messages: [{ role: "assistant", content: "Hi" }] });
  const use = { tool: "record_question", callId: "c" };
  await step("tool-call", { ...use, caller, input: {} });
  await step("ledger-tool", { ...use, caller, input: { text: "Why?" } });
  await step("tool-result", { ...use, caller });
  await step("paused-call", { ...use, input: {} });
  await call("/traces", { resourceSpans: [{ scopeSpans: [{ spans: [{}] }] }] });
  await call("/runs?limit=1");
  await call("/violations");
  await call("/quarantine");
  await call("/triage", {
    filter: { run: "tour" },
    as: "acknowledged",
    assignee: "user",
    why: "Seen",
    by: "user",
  });
  for (const kind of ["runs", "events", "violations", "advisories", "groups", "costs"])
    await call(`/query/${kind}`);
  expect((await call("/query/events?text=a+race&label=a=*&label=b=*")).rows).toEqual([]);
  expect((await call("/query/events?text=a+race")).rows).toHaveLength(2);
  expect(await call(`${run}/events?after=1&limit=2`)).toMatchObject({
    events: [{ seq: 2 }, { seq: 3 }],
    next: 3,
  });
  await eventually(() => gateway.checker.unseenSuccesses, 5000).toEqual([]);
});

test("every type of item is as documented, both whole and redacted", async () => {
  const items = {
    action: { actor: "user", action: "read", resource: "repo", arguments: { path: "a" } },
    receipt: { command: "npm test", outcome: "passed", excerpt: "3 passed" },
    finding: { claim: "It is slow.", provenance: "observed", evidence: "A profile" },
    decision: { choice: "Cache", why: "It is slow", ruledOut: [{ approach: "Wait", why: "Too long" }] },
    artifact: { uri: "repo://a", note: "The patch" },
    question: { text: "Which branch?" },
    answer: { actor: "user", question: "question", text: "main" },
    summary: { text: "So far, so good." },
    turn: { role: "assistant", parts: [{ kind: "call", callId: "c", tool: "ls", arguments: {} }] },
    constraint: { actor: "user", text: "No deploys", forbids: { action: "deploy", resource: "**" } },
    grant: { actor: "user", holder: "senior", action: "read", resource: "**" },
  };
  const events = [
    { type: "run.started", actor: "user", objective: "Ship it" },
    ...Object.entries(items).map(([type, fields]) => ({ type, id: type, actor: "lead", ...fields })),
  ];
  await call("/events", { events: events.map((event) => ({ run: "items", ...event })) });
  await call("/runs/items/handoffs", { actor: "lead", to: "senior", shape: "continuation" });
  const delivered = async () => {
    const envelope = await call("/runs/items/envelope");
    return ENVELOPE_LISTS.flatMap((list) => envelope[list]);
  };
  const typesOf = (list) => new Set(list.map(({ type }) => type));
  expect(typesOf(await delivered())).toEqual(new Set(ITEM_TYPES));
  const redactable = ITEM_TYPES.filter(isRedactable);
  for (const target of redactable)
    await call("/runs/items/redactions", { actor: "user", target, why: "Private" });
  expect(typesOf((await delivered()).filter(({ redacted }) => redacted))).toEqual(new Set(redactable));
});

test("the document lets a reply gain fields, though the checker does not", () => {
  const { NewEvent: _request, ...replies } = gateway.document.components.schemas;
  expect(JSON.stringify(replies)).not.toContain('"additionalProperties":false');
});

test("the scenarios' handoffs, notices, findings and violations are as documented", async () => {
  // A gateway refuses that one, which takes an id of the ledger's.
  const published = scenarios.filter(({ name }) => name !== "reserved-id");
  await call("/publish", { events: published.flatMap(({ events }) => events) });
  for (const { name, events, expected } of published) {
    for (const handoff of Object.keys(expected.handoffs))
      await call(`/runs/${name}/handoffs/${handoff}?include=envelope`);
    for (const actor of new Set(events.map((event) => encodeURIComponent(event.actor)))) {
      await call(`/runs/${name}/notices?actor=${actor}`);
      await call(`/runs/${name}/trail?actor=${actor}`);
    }
    await call(`/runs/${name}/findings?include=drafts`);
  }
  const violations = published.flatMap(({ expected }) => expected.violations).length;
  await eventually(
    async () => (await call("/violations?limit=1000")).violations.length,
  ).toBeGreaterThanOrEqual(violations);
  expect(await call("/violations?limit=1")).toHaveProperty("next");
});

describe("the checker", () => {
  const run = { run: "r", records: 1, firstAt: "then", lastAt: "now" };
  const json = (value) => ({ body: JSON.stringify(value) });
  const listing = { method: "GET", url: "/v1/runs?limit=1", status: 200, contentType: "application/json" };
  const right = { ...listing, ...json({ runs: [run] }) };
  const stream = (body) => ({ url: "/v1/inboxes/coder", contentType: "text/event-stream", body });

  test("passes a right reply, and no longer counts its kind as unseen", () => {
    const checker = new ReplyChecker(gateway.document);
    expect(checker.unseenSuccesses).toContain("listRuns 200 application/json");
    expect(checker.problemsWith(right)).toEqual([]);
    expect(checker.unseenSuccesses).not.toContain("listRuns 200 application/json");
  });

  test("counts a newly documented route as unseen", () => {
    const { paths } = gateway.document;
    const walks = { get: { ...paths["/v1/runs"].get, operationId: "listWalks" } };
    const checker = new ReplyChecker({ ...gateway.document, paths: { ...paths, "/v1/walks": walks } });
    checker.problemsWith(right);
    expect(checker.unseenSuccesses).toContain("listWalks 200 application/json");
  });

  test("fails a field that the document omits from an item, or that is another type's", () => {
    const checker = new ReplyChecker(gateway.document);
    const summary = {
      type: "summary",
      run: "r",
      id: "s",
      actor: "a",
      seq: 1,
      loggedAt: "then",
      text: "Done",
    };
    const fetched = (item) =>
      checker.problemsWith({ ...right, method: "POST", url: "/v1/runs/r/handoffs/h/fetch", ...json(item) });
    expect(fetched(summary)).toEqual([]);
    expect(fetched({ ...summary, extra: 1 })).toEqual([expect.stringContaining('"extra"')]);
    expect(fetched({ ...summary, claim: "So" })).toEqual([expect.stringContaining('"claim"')]);
  });

  test.each([
    ["another status", { status: 201 }, "status is not documented"],
    ["another route", { url: "/v1/walks" }, "status is not documented"],
    ["another content type", { contentType: "text/html" }, "text/html is not documented"],
    ["broken JSON", { body: "{" }, "not JSON"],
    ["a missing field", json({}), 'required property "runs"'],
    ["a wrong type", json({ runs: [{ ...run, records: "1" }] }), "#/runs/0/records"],
    ["a field that the document omits", json({ runs: [], extra: 1 }), '"extra"'],
    ["such a field further in", json({ runs: [{ ...run, extra: 1 }] }), '"extra"'],
    ["a failure with no code", { status: 404, ...json({ message: "No" }) }, 'required property "code"'],
    ["a body on a 204", { method: "POST", url: "/v1/inboxes/coder/leases", status: 204 }, "no content"],
    ["a wrong server-sent event", stream("event: envelope\ndata: {}\n\n"), 'required property "version"'],
    ["an unknown server-sent event", stream("event: gossip\ndata: {}\n\n"), "gossip is not documented"],
  ])("fails %s", (_fault, change, problem) => {
    expect(new ReplyChecker(gateway.document).problemsWith({ ...right, ...change })).toEqual([
      expect.stringContaining(problem),
    ]);
  });
});

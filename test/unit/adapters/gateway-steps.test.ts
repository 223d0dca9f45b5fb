// What a gateway does for a client with no library: it masks and splits, and takes an adapter's steps under its token.
import { request } from "node:http";
import { beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { checkedProxy } from "../../support/checked-gateway.js";
import { scratch } from "../../support/cli.js";
import { runIn } from "../../support/frameworks/index.js";
import { gatewayOn } from "../../support/gateway.js";

const SECRET = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"}`;
const TOKENS = Object.entries({
  admin: { actors: ["*"], roles: ["admin"] },
  agent: { actors: ["*"], roles: ["agent"], runs: ["shop/"] },
  clerk: { actors: ["user", "clerk"], roles: ["agent"] },
  producer: { actors: ["*"], roles: ["produce"] },
  receiver: { actors: ["*"], roles: ["receive"] },
}).map(([name, rights]) => ({ token: `the-token-of-the-${name}`, ...rights }));

const store = { ledger: scratch() };
let [ledger, gateway, url] = [];

beforeAll(async () => {
  ledger = await openLedger(store);
  gateway = await gatewayOn(store, TOKENS);
  ({ url } = await checkedProxy(gateway.url));
  return () => gateway.close().finally(() => ledger.close());
});

const headersOf = (token) => ({
  authorization: `Bearer the-token-of-the-${token}`,
  "content-type": "application/json",
});

async function post(path, body, token = "admin") {
  const response = await fetch(`${url}/v1${path}`, {
    method: "POST",
    headers: headersOf(token),
    body: JSON.stringify(body),
  });
  return { status: response.status, ...(await response.json()) };
}

const step = (run, kind, body, token) => post(`/runs/${encodeURIComponent(run)}/steps/${kind}`, body, token);

const historyOf = (...texts) => ({
  id: "chat",
  numbers: [[0, texts.length]],
  messages: texts.map((content, number) => ({ number, role: number % 2 ? "assistant" : "user", content })),
});

describe("a batch", () => {
  const started = (run) => ({ type: "run.started", run: run.id, actor: "user", objective: SECRET });
  const result = (run, text) => ({
    type: "turn",
    run: run.id,
    id: "big",
    actor: "lead",
    role: "tool",
    audience: ["lead"],
    parts: [{ kind: "result", callId: "c", text }],
  });

  test("is masked only if that is asked for", async () => {
    const [plain, masked] = [runIn(ledger, store), runIn(ledger, store)];
    await post("/events", { events: [started(plain)] });
    const answer = await post("/events?mask=true", { events: [started(masked)] });
    expect(answer.masked).toEqual([{ run: masked.id, event: answer.ids[0], kinds: ["github-token"] }]);
    expect(await plain.events()).toMatchObject([{ objective: SECRET }]);
    expect(await masked.events()).toMatchObject([{ objective: "[masked:github-token]" }]);
  });

  test("is split if that is asked for, and each piece is masked and keeps the audience", async () => {
    const run = runIn(ledger, store);
    const events = [result(run, `${"log line\n".repeat(60_000)}${SECRET}\n${"log line\n".repeat(60_000)}`)];
    expect(await post("/events", { events })).toMatchObject({ status: 413 });
    const { ids } = await post("/events?split=true&mask=true", { events: [started(run), ...events] });
    const turns = await run.events("turn");
    expect(turns.map(({ id }) => id)).toEqual(ids.slice(1));
    expect(turns.slice(1).every((it) => it.continues === "big" && it.audience?.[0] === "lead")).toBe(true);
    expect(JSON.stringify(turns).match(/ghp_|\[masked:/g)).toEqual(["[masked:"]);
  });

  test("names a bad event by its own place, whatever was split before it", async () => {
    const run = runIn(ledger, store);
    const events = [result(run, "x".repeat(300_000)), { ...result(run, "x".repeat(300_000)), role: "robot" }];
    expect(await post("/events?split=true", { events })).toMatchObject({
      status: 400,
      message: expect.stringMatching(/^events\[1\]: field "role"/),
    });
  });

  test("that states no length is held to the usual limit", async () => {
    const { statusCode } = await new Promise((resolve, reject) => {
      const sending = request(
        `${gateway.url}/v1/events`,
        { method: "POST", headers: headersOf("admin") },
        resolve,
      );
      sending.on("error", reject).write(Buffer.alloc(9e6, " "));
      sending.end();
    });
    expect(statusCode).toBe(413);
  });
});

describe("a step", () => {
  const hello = { agent: "clerk", history: historyOf("Hello") };
  const call = { agent: "clerk", tool: "record_question", callId: "c", input: { text: "Why?" } };
  const asBoss = { actor: "boss", reply: "r" };

  test.each([
    ["another run", "agent", "model-call", hello, "not for the run"],
    ["another agent", "clerk", "model-call", { ...hello, agent: "boss" }, 'actor "boss"'],
    ["another user", "clerk", "model-call", { ...hello, settings: { user: "boss" } }, 'actor "boss"'],
    ["a person as its agent", "clerk", "model-call", { ...hello, agent: "user" }, 'actor "user"'],
    [
      "another's subagent",
      "clerk",
      "model-call",
      { ...hello, inside: { ...asBoss, callId: "c" } },
      'actor "boss"',
    ],
    ["another's call", "clerk", "tool-call", { ...call, caller: asBoss }, 'actor "boss"'],
    ["another's record", "clerk", "ledger-tool", { ...call, caller: asBoss }, 'actor "boss"'],
    ["a person's record", "clerk", "ledger-tool", { ...call, caller: { actor: "user" } }, 'actor "user"'],
    [
      "another's result",
      "clerk",
      "tool-result",
      { agent: "clerk", tool: "look", callId: "c", caller: asBoss, artifacts: [{ uri: "repo://a" }] },
      'actor "boss"',
    ],
    ["a token that cannot receive", "producer", "model-call", hello, "role receive"],
    ["a token that cannot produce", "receiver", "model-call", hello, "role produce"],
  ])("is refused for %s", async (_, token, kind, body, why) => {
    const run = runIn(ledger, store);
    expect(await step(run.id, kind, body, token)).toEqual({
      status: 403,
      code: "forbidden",
      message: expect.stringContaining(why),
    });
    expect((await run.events()).filter(({ actor }) => actor === "boss")).toEqual([]);
  });

  test("cannot hand off from an agent that its token does not cover", async () => {
    const run = runIn(ledger, store);
    const { place } = await step(run.id, "model-call", { ...hello, agent: "boss" });
    await step(run.id, "reply", { agent: "boss", place, messages: [{ role: "assistant", content: "Hi" }] });
    const body = { agent: "clerk", history: historyOf("Hello", "Hi", "And you?") };
    expect(await step(run.id, "model-call", body, "clerk")).toMatchObject({ status: 403 });
    expect(await run.events("handoff.requested")).toEqual([]);
  });

  test("is not given the messages that another token or run sent under its history's id", async () => {
    const again = { ...hello, history: { ...hello.history, messages: [] } };
    await step("shop/1", "model-call", hello, "agent");
    expect(await step("shop/1", "model-call", again, "agent")).toHaveProperty("place");
    expect(await step("shop/1", "model-call", again, "clerk")).toEqual({ status: 200, missing: [[0, 1]] });
    expect(await step("shop/2", "model-call", again, "agent")).toEqual({ status: 200, missing: [[0, 1]] });
  });

  test("that is sent again logs nothing more", async () => {
    const run = runIn(ledger, store);
    const { place } = await step(run.id, "model-call", hello);
    const reply = { agent: "clerk", place, messages: [{ role: "assistant", content: "Hi" }] };
    await step(run.id, "model-call", hello);
    expect(await step(run.id, "reply", reply)).toEqual(await step(run.id, "reply", reply));
    expect(await run.events("turn")).toHaveLength(2);
    await run.expectClean();
  });

  test("derives the records of a call, from a result that is masked", async () => {
    const run = runIn(ledger, store);
    const { place } = await step(run.id, "model-call", hello);
    const content = [{ type: "tool_call", id: "c", name: "bash", arguments: { command: "npm test" } }];
    const { caller } = await step(run.id, "reply", {
      agent: "clerk",
      place,
      messages: [{ role: "assistant", content }],
    });
    const result = {
      role: "tool",
      content: [{ type: "tool_result", tool_use_id: "c", content: `3 passed ${SECRET}` }],
    };
    await step(run.id, "tool-result", { agent: "clerk", tool: "bash", callId: "c", caller, result });
    expect(await run.events("receipt")).toMatchObject([{ command: "npm test", derived: true }]);
    expect(JSON.stringify(await run.events())).not.toContain(SECRET);
  });

  test("with an endless history is refused at once", async () => {
    const history = { ...hello.history, numbers: [[0, 1e12]] };
    expect(await step("r", "model-call", { ...hello, history })).toMatchObject({ status: 413 });
  });
});

// What a gateway's token cannot do, on every route.
import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { consoleRoutes } from "../../services/gateway/console/routes.js";
import { Tokens } from "../../services/gateway/tokens.js";
import { openLedger } from "../../services/index.js";
import { startCheckedGateway } from "../support/checked-gateway.js";
import { scratch } from "../support/cli.js";
import { tokensFile } from "../support/connections.js";
import { eventually } from "../support/ledgers.js";

const tokenOf = (who) => `the-token-of-the-${who}`;
const TOKENS = Object.entries({
  admin: { actors: ["*"], roles: ["admin"] },
  red: { actors: ["*"], roles: ["admin"], runs: ["red/", "é:"] },
  coder: { actors: ["coder"], roles: ["receive"] },
  lead: { actors: ["lead"], roles: ["produce"] },
  stranger: { actors: ["stranger"], roles: ["produce"] },
  app: { actors: ["*"], roles: ["agent"] },
}).map(([who, rights]) => ({ token: tokenOf(who), ...rights }));

const store = { ledger: scratch() };
const file = tokensFile(TOKENS);
let service;
let operator;

beforeAll(async () => {
  service = await startCheckedGateway("serve", store, ["--tokens", file]);
  operator = await openLedger({ ledger: service.url, token: tokenOf("admin") });
});
afterAll(() => operator.close());

const send = (who, path, body = undefined, headers = {}) =>
  fetch(service.url + (path.startsWith("/") ? path : `/v1/${path}`), {
    method: body === undefined ? "GET" : "POST",
    headers: { authorization: `Bearer ${tokenOf(who)}`, "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });

async function call(...request) {
  const response = await send(...request);
  return { ...(response.status === 204 ? {} : await response.json()), status: response.status };
}

const log = async (who, event, route = "events") => (await call(who, route, { events: [event] })).status;

async function offered(id, to, fields = {}) {
  await log("admin", { type: "run.started", run: id, actor: "user", objective: `Ship ${id}`, ...fields });
  return operator.run(id).agent("lead").handoff({ id: "h", to, shape: "delegate" });
}

describe("a token with runs", () => {
  beforeAll(async () => {
    for (const id of ["blue/1", "red/1", "blue/2", "é:1"]) {
      await offered(id, "worker", { labels: { experiment: id } });
      await operator.run(id).agent("lead").draft({ text: "Done." });
      await operator.run(id).agent("lead").action({ action: "deploy", resource: id });
    }
    await vi.waitUntil(async () => (await call("admin", "violations")).violations.length === 4, 45_000);
  });

  test("is refused another's run on every route that names one", async () => {
    const routes = Object.entries(service.document.paths).filter(([path]) => path.includes("{run}"));
    expect(routes.length).toBeGreaterThan(10);
    for (const [path, methods] of routes) {
      const url = path.replace("{run}", "blue%2F1").replace("{handoff}", "h");
      expect(await call("red", url, methods.post && {}), path).toMatchObject({ status: 403 });
    }
    for (const { path } of consoleRoutes.filter(({ query }) => query?.run))
      expect(await call("red", `${path}?run=blue%2F1`), path).toMatchObject({ status: 403 });
    const turn = { type: "turn", actor: "a", role: "assistant", text: "Hello" };
    for (const route of ["events", "publish"]) {
      expect(await log("red", { ...turn, run: "blue/1" }, route)).toBe(403);
      expect(await log("red", { ...turn, run: "red/1" }, route)).toBe(200);
    }
  });

  test.each([
    "runs",
    "violations",
    "inboxes/worker",
    "fleet",
    "drafts",
    "experiments",
    "events",
    "query/runs?run=*",
    "query/events?text=ship",
    "query/violations",
    "query/groups",
    "query/costs?by=label:experiment",
  ])("sees only its own in %s", async (topic) => {
    const paths = [`/v1/${topic}`, `/console/api/${topic}`];
    const read = async (who) => JSON.stringify(await Promise.all(paths.map((path) => call(who, path))));
    await eventually(() => read("admin")).toContain("blue/1");
    await eventually(() => read("red")).toContain("red/1");
    expect(await read("red")).not.toContain("blue");
  });

  test("is shown no total and no violation's page that counts another's run", async () => {
    await eventually(() => call("red", "/console/api/fleet")).toMatchObject({
      runs: { total: 2 },
      violations: { total: 2 },
      routes: [{ count: 2 }],
    });
    const { found } = await call("admin", "/console/api/violations");
    for (const { key, run } of found.rows) {
      const { status } = await call("red", `/console/api/violation?key=${key}`);
      expect(status).toBe(run.startsWith("blue") ? 404 : 200);
    }
  });

  test("is offered only its own, and uses up no attempt of another's", async () => {
    const lease = async (who) => {
      const { envelope, attempt } = await call(who, "inboxes/worker%231/leases", {});
      return envelope && `${envelope.run} ${attempt}`;
    };
    const leases = [await lease("red"), await lease("red"), await lease("red"), await lease("admin")];
    expect(leases).toEqual(["red/1 1", "é:1 1", undefined, "blue/1 1"]);
  });
});

test("a token that only receives logs only what concerns a handoff to it", async () => {
  await offered("asked", "coder");
  await operator.run("asked").agent("lead").handoff({ id: "other", to: "tester", shape: "delegate" });
  const question = { type: "question", run: "asked", actor: "coder", text: "Which branch?" };
  for (const route of ["events", "publish"]) {
    expect(await log("coder", question, route)).toBe(403);
    expect(await log("coder", { ...question, handoff: "other" }, route)).toBe(403);
    expect(await log("coder", { ...question, handoff: "absent" }, route)).toBe(404);
    expect(await log("coder", { ...question, handoff: "h", to: "user" }, route)).toBe(403);
    expect(await log("coder", { ...question, handoff: "h" }, route)).toBe(200);
  }

  await call("coder", "runs/asked/handoffs/h/ask?waitMs=0", { actor: "coder", text: "x7 ".repeat(100_000) });
  const envelope = await operator.run("asked").agent("lead").handoff({ to: "next", shape: "pipeline" });
  expect(envelope.questions).toHaveLength(2);
  expect(envelope.withheld).toEqual([{ reason: "budget", type: "question", count: 1 }]);
});

describe("an audience", () => {
  test("keeps a run's objective from one who hands off to a reader of it", async () => {
    await offered("quiet", "coder", { objective: "Buy Acme", audience: ["lead", "coder"] });
    const request = { to: "coder", shape: "pipeline" };
    expect((await call("stranger", "runs/quiet/handoffs", { ...request, actor: "stranger" })).objective).toBe(
      "",
    );
    expect((await call("lead", "runs/quiet/handoffs", { ...request, actor: "lead" })).objective).toBe(
      "Buy Acme",
    );
  });

  test.each([
    [["user"], undefined],
    [["lead"], "Ann is ill"],
  ])("of %j on a decline leaves its sender the reason %s", async (audience, why) => {
    const run = `declined-for-${audience}`;
    await offered(run, "coder");
    await call("coder", `runs/${run}/handoffs/h/decline`, { actor: "coder", why: "Ann is ill", audience });
    const { state, message } = await call("lead", `runs/${run}/handoffs/h`);
    expect([state, message]).toEqual(["declined", why]);
    const [notice] = (await call("lead", `runs/${run}/notices?actor=lead`)).notices;
    expect([notice.handoff, notice.why, notice.concealed]).toEqual(["h", why ?? "", why ? undefined : true]);
    expect((await call("coder", `runs/${run}/handoffs/h`)).message).toBe("Ann is ill");
  });
});

describe("an agent's token", () => {
  const permission = { holder: "coder", action: "deploy", resource: "prod" };

  test.each([
    { type: "grant", ...permission },
    { type: "revocation", target: "ban" },
    { type: "action", action: "deploy", resource: "prod" },
    { type: "review", target: "f", verdict: "pass" },
    { type: "answer", question: "q", text: "Yes" },
    { type: "redaction", target: "t", why: "Private" },
  ])("logs no $type as a person", async (event) => {
    for (const actor of ["user", "user#2", "customer"])
      expect(await log("app", { ...event, run: "r", actor })).toBe(403);
  });

  test("reads nothing that is for a person", async () => {
    await offered("personal", "user");
    for (const path of [
      "inboxes/user",
      "runs/personal/envelope?handoff=h",
      "runs/personal/notices?actor=user",
    ])
      expect((await call("app", path)).status).toBe(403);
  });
});

test("a changed file takes effect at once, and ends the streams of a token that it drops", async () => {
  const stream = await send("coder", "inboxes/coder", undefined, { accept: "text/event-stream" });
  const added = { token: tokenOf("newcomer"), roles: ["audit"] };
  writeFileSync(
    file,
    JSON.stringify({ tokens: [...TOKENS.filter((it) => it.token !== tokenOf("coder")), added] }),
  );
  await stream.text();
  expect([(await call("coder", "ledger")).status, (await call("newcomer", "runs")).status]).toEqual([
    401, 200,
  ]);

  writeFileSync(file, `tokens:\n  - { token: ${tokenOf("coder")}, roles: [wizard] }\n`);
  service.child.kill("SIGHUP");
  await eventually(() => service.stderr).toMatch(/tokens.yaml:2: .*the earlier ones stand/);
  expect(service.stderr).not.toContain(tokenOf("coder"));
  expect((await call("newcomer", "runs")).status).toBe(200);
});

test.each([
  [{ roles: ["audit"], runs: ["red/*"] }, /:1: .*runs.*prefix/],
  [{ roles: ["audit"], runs: [] }, /:1: .*runs/],
  [{ roles: ["agent", "admin"], actors: ["a"] }, /could grant/],
])("a token with %j is refused", async (rights, message) => {
  await expect(Tokens.read(tokensFile([{ token: tokenOf("any"), ...rights }]))).rejects.toThrow(message);
});

// Who may write through the console, and as whom.
import { request } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { applyPolicy } from "../../../services/runtime/policy-admin.js";
import { scratch } from "../../support/cli.js";
import { tokensFile } from "../../support/connections.js";
import { serveHere } from "../../support/console.js";

const TOKENS = {
  reader: { roles: ["audit"] },
  kim: { roles: ["audit", "produce"], actors: ["desk#kim"] },
  shop: { roles: ["admin"], actors: ["*"], runs: ["shop/"] },
  agent: { roles: ["audit", "agent"], actors: ["*"] },
  admin: { roles: ["admin"], actors: ["*"] },
};
const secret = (name) => `the-token-that-is-for-${name}`;
const where = { ledger: scratch() };
let [ledger, service] = [];

const ask = (run, id) => ({
  type: "approval.requested",
  run,
  id,
  actor: "clerk",
  action: "pay",
  resource: id,
});
const waiting = async () => (await ledger.approvals()).map(({ id }) => id);

beforeAll(async () => {
  ledger = await openLedger(where);
  const next = (policy) => ({
    ...policy,
    principals: [{ id: "user" }, { id: "desk" }],
    people: ["customer"],
  });
  await withBackend(where, "write", (backend) => applyPolicy(backend, { next, by: "user" }));
  for (const run of ["bank/1", "shop/1"]) {
    const clerk = (await ledger.startRun({ run, objective: "Pay" })).agent("clerk");
    await clerk.handoff({ id: "task", to: "coder", shape: "delegate" });
    await ledger.append([ask(run, run.slice(0, 4))]);
  }
  const tokens = tokensFile(Object.entries(TOKENS).map(([name, it]) => ({ token: secret(name), ...it })));
  service = await serveHere(where, ["gateway"], { tokens });
});
afterAll(async () => {
  await service.stop();
  await ledger.close();
});

test.each([
  ["reader", []],
  ["agent", []],
  ["kim", ["desk#kim"]],
  ["admin", ["user", "desk", "customer"]],
])("the token of %s is offered %j", async (name, actors) => {
  const { persons } = await service.ask("persons", {}, secret(name));
  expect(persons.map(({ actor }) => actor)).toEqual(actors);
});

test("a token for some runs is shown only their requests and work", async () => {
  for (const topic of ["approvals", "work"]) {
    const { found } = await service.ask(topic, {}, secret("shop"));
    expect(found).toMatchObject({ total: 1, rows: [{ run: "shop/1" }] });
    expect((await service.ask(topic, { run: "bank/1" }, secret("shop"))).http).toBe(403);
    expect((await service.ask(topic, {}, secret("reader"))).found.total).toBe(2);
  }
});

const BODIES = {
  approve: { run: "bank/1", approval: "bank" },
  deny: { run: "bank/1", approval: "bank", why: "No" },
  cancel: { run: "bank/1", handoff: "task", why: "No" },
};

test.each([
  ["reader", "user", "lacks the role produce"],
  ["kim", "user", 'not for the actor "user"'],
  ["agent", "user", 'not for the actor "user"'],
  ["shop", "user", 'not for the run "bank/1"'],
  ["admin", "clerk", "writes as a person"],
  ["admin", "customer", "only a principal"],
])("the token of %s cannot write as %s", async (name, actor, words) => {
  for (const [topic, body] of Object.entries(BODIES))
    expect(await service.post(topic, { ...body, actor }, secret(name)), topic).toMatchObject({
      http: 403,
      message: expect.stringContaining(words),
    });
  expect(await waiting()).toContain("bank");
});

test.each([
  [{ "handoff-ledger": undefined }, "own pages"],
  [{ "handoff-ledger": "another" }, "another ledger"],
  [{ "sec-fetch-site": "same-site" }, "own pages"],
  [{ "sec-fetch-site": "cross-site" }, "own pages"],
])("with a good token, as a proxy may add, a write with %j is refused", async (headers, words) => {
  const answer = await service.post(
    "approve",
    { ...BODIES.approve, actor: "user" },
    secret("admin"),
    headers,
  );
  expect(answer).toMatchObject({ http: 403, message: expect.stringContaining(words) });
  expect(await waiting()).toContain("bank");
});

test("without tokens, a name that was rebound to this machine cannot write", async () => {
  const open = await serveHere(where, ["gateway"]);
  onTestFinished(open.stop);
  const host = `rebound.example:${open.port}`;
  const headers = {
    host,
    origin: `http://${host}`,
    "sec-fetch-site": "same-origin",
    "content-type": "application/json",
    "handoff-ledger": await open.ledgerId(),
  };
  const response = await new Promise((resolve) =>
    request(`${open.url}/console/api/approve`, { method: "POST", headers }, resolve).end(
      JSON.stringify({ ...BODIES.approve, actor: "user" }),
    ),
  );
  expect(response.resume().statusCode).toBe(403);
  expect(await waiting()).toContain("bank");
});

test("a denial needs a reason, and of two answers at once only the first is told that it counted", async () => {
  await ledger.append([ask("bank/1", "race")]);
  const about = { run: "bank/1", approval: "race" };
  const deny = (why) => service.post("deny", { ...about, actor: "desk#kim", why }, secret("kim"));
  expect(await deny(" ")).toMatchObject({ http: 400, message: expect.stringContaining("why") });
  const answers = await Promise.all([
    deny("Too much"),
    service.post("approve", { ...about, actor: "user" }, secret("admin")),
  ]);
  const { events } = await service.ask("run", { run: "bank/1" }, secret("reader"));
  expect(answers.map(({ http }) => http === 204)).toEqual(
    ["approval.denied", "grant"].map((type) => events.at(-1).type === type),
  );
});

test("work is cancelled once", async () => {
  const cancel = () => service.post("cancel", { ...BODIES.cancel, actor: "desk#kim" }, secret("kim"));
  expect([(await cancel()).http, (await cancel()).http]).toEqual([204, 409]);
});

// `query` and `triage` on a folder with no service, and their routes.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { auditLog } from "../../../services/auditor/audit-log.js";
import { runExperiment } from "../../../services/cli/demo-experiment.js";
import { RowPrinter } from "../../../services/cli/reports/rows.js";
import { openLedger } from "../../../services/index.js";
import { costsOf, groupingOf, withQualification } from "../../../services/indexer/query/costs.js";
import { experimentsIn } from "../../../services/indexer/query/experiments.js";
import { filterOf } from "../../../services/indexer/query/filter.js";
import { patternOf } from "../../../services/indexer/query/pattern.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { scratch } from "../../support/cli.js";
import { tokensFile } from "../../support/connections.js";
import { serveHere } from "../../support/console.js";
import { command } from "../../support/custody.js";
import { contentsOf, rowsOf, whenIndexed } from "../../support/index.js";
import { appendRaw, eventually } from "../../support/ledgers.js";
import { handOver, step } from "../../support/tool-steps.js";

const [HAIKU, OPUS] = ["anthropic/claude-haiku-4-5", "anthropic/claude-opus-4-7"];
const FORMULA = '=HYPERLINK("x")';

async function ledgerWith(runs) {
  const where = { ledger: scratch() };
  const ledger = await openLedger(where);
  for (const [run, events] of Object.entries(runs))
    for (const { type, actor, ...fields } of events.flat(9)) {
      if (type === "handoff.requested") await ledger.run(run).agent(actor).handoff(fields);
      else await ledger.append([{ type, run, actor, ...fields }]);
    }
  await ledger.close();
  return where;
}

const start = (labels = {}) => ({ type: "run.started", actor: "user", objective: "Pay", labels });
const act = (id, actor, resource, more = {}) => ({
  type: "action",
  id,
  actor,
  action: "db/write",
  resource,
  ...more,
});
const says = (id, actor, text, more = {}) => ({ type: "turn", id, actor, role: "assistant", text, ...more });
const ids = (rows) => rows.map(({ id }) => id);

describe("a query", () => {
  let where;
  const rows = (...request) => whenIndexed(where, (index) => rowsOf(index, ...request));
  beforeAll(async () => {
    const grant = { type: "grant", action: "db/**", resource: "db://orders/**" };
    where = await ledgerWith({
      pay: [
        start({ team: "red" }),
        { ...grant, id: "root", actor: "user", holder: "lead", depth: 1 },
        { ...grant, id: "narrow", actor: "lead", holder: "clerk", parent: "root" },
        says("hello", "clerk", "Write to Zoë.Meyer@example.org", { model: HAIKU }),
        says("secret", "clerk", "zoë.meyer@example.org has a debt"),
        step("clerk", "lookup", {}, '{"name": "Zo\\u00eb.Meyer"}'),
        { type: "redaction", actor: "user", target: "secret", why: "private" },
        act("allowed", "clerk", "db://ORDERS/7"),
        act("own", "user", "db://orders/8"),
        act("stopped", "rogue", "db://orders/9", { blocked: true }),
        act("rogue", "rogue", "db://orders"),
        act("elsewhere", "rogue", FORMULA),
      ],
    });
  });

  test("says of every action on a resource who allowed it, with its actor's model", async () => {
    const { stdout } = await command(where, [
      "query",
      "events",
      "--type",
      "action",
      "--resource",
      "db://orders/**",
      "--since",
      "7d",
      "--json",
    ]);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((it) => JSON.parse(it)),
    ).toMatchObject([
      { run: "pay", id: "rogue", actor: "rogue", authorisedBy: null, basis: "none" },
      { id: "stopped", authorisedBy: null, blocked: true },
      { id: "own", authorisedBy: "user", basis: "principal" },
      { id: "allowed", authorisedBy: "user", grant: "narrow", rootGrant: "root", model: HAIKU },
    ]);
    expect(ids(await rows("events", { resource: "db://orders/7" }))).toEqual(["allowed"]);
    expect(ids(await rows("events", { authorisedBy: "user", model: "*haiku*" }))).toEqual(["allowed"]);
    expect(ids(await rows("events", { code: "no-authority" }))).toEqual(["elsewhere", "rogue"]);
    expect(await rows("events", { until: "2020-01-01" })).toEqual([]);
  });

  test("finds a text in the log, however it is spelt, but not what is redacted, and the index holds none", async () => {
    const found = await rows("events", { text: "ZOË.meyer" }, 1);
    expect(found).toMatchObject([{ id: "hello", fields: ["parts"] }, { role: "tool" }]);
    expect(await rows("runs", { text: "has a debt" })).toEqual([]);
    expect(await rows("runs", { text: "example.org", label: "team=blue" })).toEqual([]);
    expect(ids(await rows("violations", { text: "hyperlink" }))).toEqual(["elsewhere"]);
    expect(JSON.stringify(await whenIndexed(where, contentsOf))).not.toMatch(/meyer/i);
  });

  test("gives a spreadsheet no formula, and a terminal no forged row", async () => {
    const [row] = await rows("events", { resource: FORMULA });
    expect(new RowPrinter("events", "csv").lines([row])[1]).toContain(`,"'=HYPERLINK(""x"")",`);
    expect(new RowPrinter("events", "text").lines([{ ...row, actor: "a\nb\x1b" }])[1]).toContain(
      "a\\nb\\u001b",
    );
  });

  test("says why a model's name without its provider finds nothing", async () => {
    const [, bare] = HAIKU.split("/");
    expect((await command(where, `query runs --model ${bare}`)).stderr).toContain(`--model "*/${bare}"`);
    expect(await rows("runs", { model: `*/${bare}` })).toMatchObject([{ run: "pay" }]);
  });

  test("makes the index anew once it is deleted, and says how to mend one that is damaged", async () => {
    const before = await rows("runs");
    rmSync(join(where.ledger, "index"), { recursive: true });
    expect(await rows("runs")).toEqual(before);
    const damaged = { ...where, index: join(scratch(), "index.db") };
    writeFileSync(damaged.index, "not a database, though it is long enough to have a header".repeat(9));
    await expect(whenIndexed(damaged, () => {})).rejects.toThrow(/"handoff index rebuild"/);
    expect((await command(damaged, "index rebuild")).stdout).toMatch(/^Rebuilt the index/);
    const other = { ...(await ledgerWith({})), index: damaged.index };
    await expect(whenIndexed(other, () => {})).rejects.toThrow(/is another ledger's/);
  });
});

test.each([
  [{ label: "team" }, /"label" must look like name=value/],
  [{ since: "last week" }, /"since" must be a date/],
  [{ since: "1d", until: "2d" }, /"since" is later than the filter "until"/],
  [{ type: "Action" }, /"type" matches no type: "Action".*"action"/],
  [{ code: "no-authorty" }, /"code" matches no code.*"no-authority"/],
  [{ state: "closed" }, /"state" must be one of open, /],
  [{ actor: "" }, /"actor" must not be empty/],
])("the filter %j is refused by name", (given, message) => {
  expect(() => filterOf(given)).toThrow(message);
});

test.each([
  ["job-1", ["job-1"], ["job-10", "Job-1"]],
  ["a*b*b", ["abb", "a/b/b"], ["ab", "abbc"]],
  ["src/**", ["src", "src/a/b"], ["srcs"]],
  ["a\\*", ["a*"], ["ab"]],
  ["a.?[b]", ["a.?[b]"], ["axxb"]],
])("the pattern %j", (given, matching, others) => {
  expect([...matching, ...others].filter(patternOf(given).test)).toEqual(matching);
});

test("an action that lost a race at the gate is a violation only once its twin is overdue", async () => {
  const where = await ledgerWith({ r: [start()] });
  await appendRaw(where, [{ run: "r", ...act("raced", "bot", "a", { gated: true }) }]);
  expect(await whenIndexed(where, (index) => rowsOf(index, "violations"))).toEqual([]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await whenIndexed(where, (index) =>
    eventually(async () => ids(await rowsOf(index, "violations"))).toEqual(["raced"]),
  );
});

describe("triage", () => {
  let where;
  const audited = async () =>
    (await withBackend(where, "read", ({ log }) => auditLog(log))).violations.map(
      ({ event, code, state = "open", assignee }) => [event, code, state, assignee],
    );
  const indexed = async () =>
    (await whenIndexed(where, (index) => rowsOf(index, "violations")))
      .reverse()
      .map(({ event, code, state, assignee }) => [event, code, state, assignee]);
  beforeAll(async () => {
    where = await ledgerWith({
      "red/1": [start(), act("one", "bot", "a"), act("two", "bot", "a"), act("three", "bot", "b")],
      "blue/1": [start(), act("four", "bot", "a")],
    });
    await withBackend(where, "write", ({ log }) => log.append(0, [{ key: null, bytes: Buffer.from("?") }]));
  });

  test("marks what matches and nothing that comes later, and audits report each with its state", async () => {
    const group = ["--actor", "bot", "--resource", "a", "--run", "red/*"];
    const marked = await command(where, [
      "triage",
      ...group,
      "--as",
      "acknowledged",
      "--assign",
      "dana",
      "--why",
      "On it",
    ]);
    expect(marked.stdout).toBe("Marked 2 violations as acknowledged.\n");
    await appendRaw(where, [
      { run: "red/1", ...act("later", "bot", "a") },
      {
        type: "violation.triaged",
        run: "red/1",
        id: "bare",
        actor: "user",
        violation: "two",
        as: "resolved",
        why: "Done",
      },
      {
        type: "violation.triaged",
        run: "red/1",
        id: "forged",
        actor: "bot",
        violation: "three",
        as: "resolved",
        why: "Fine",
      },
    ]);
    await command(where, [
      "triage",
      "--code",
      "unreadable-event",
      "--as",
      "false-positive",
      "--why",
      "A test",
    ]);
    const states = [
      ["one", "no-authority", "acknowledged", "dana"],
      ["two", "no-authority", "resolved", "dana"],
      ["three", "no-authority", "open", undefined],
      ["four", "no-authority", "open", undefined],
      [null, "unreadable-event", "false-positive", undefined],
      ["later", "no-authority", "open", undefined],
      ["forged", "unauthorised-change", "open", undefined],
    ];
    expect([await audited(), await indexed()]).toEqual([states, states]);
    const { stdout } = await command(where, "replay");
    const report = await command({}, ["audit", "-", "--format", "csv"], { input: stdout, status: 1 });
    expect(report.stdout).toMatch(/^violation,no-authority,.*,two,.*,resolved,dana$/m);
  });

  test("over HTTP it needs a token that covers the person, and keeps to the token's runs", async () => {
    const tokens = {
      red: { actors: ["user", "bot"], roles: ["audit", "produce"], runs: ["red/"] },
      reader: { actors: ["user"], roles: ["audit"] },
      app: { actors: ["*"], roles: ["agent", "audit"] },
    };
    const file = tokensFile(
      Object.entries(tokens).map(([who, it]) => ({ token: `the-token-of-the-${who}`, ...it })),
    );
    const service = await serveHere(where, ["gateway"], { tokens: file });
    onTestFinished(() => service.stop());
    const triage = async (who, body) => {
      const headers = { authorization: `Bearer the-token-of-the-${who}`, "content-type": "application/json" };
      const sent = JSON.stringify({
        filter: {},
        all: true,
        as: "resolved",
        why: "Done",
        by: "user",
        ...body,
      });
      const response = await fetch(`${service.url}/v1/triage`, { method: "POST", headers, body: sent });
      return response.ok ? response.json() : response.status;
    };
    const refused = [
      triage("reader"),
      triage("app"),
      triage("red", { by: "bot" }),
      triage("red", { all: false }),
      triage("red", { why: " " }),
    ];
    expect(await Promise.all(refused)).toEqual([403, 403, 403, 400, 400]);
    expect(await triage("red")).toEqual({ matched: 5, changed: 4 });
    expect(await triage("red")).toEqual({ matched: 5, changed: 0 });
    const groupsFor = async (who) =>
      (
        await command(
          { ledger: service.url, token: `the-token-of-the-${who}` },
          "query groups --state open --json",
        )
      ).lines();
    expect(await groupsFor("reader")).toEqual([
      { code: "no-authority", actor: "bot", resource: "a", state: "open", count: 1 },
    ]);
    expect(await groupsFor("red")).toEqual([]);
  });
});

test("costs give tokens, money, debt and outcomes, and mark a pair that no experiment has qualified", async () => {
  const search = (actor) => step(actor, "Grep", { pattern: "total" }, "a.js");
  const usage = { inputTokens: 1000, outputTokens: 100 };
  const run = (team, outcome) => [
    start({ team }),
    says("before", "junior", "Stuck", { model: HAIKU, usage }),
    search("junior"),
    handOver("junior", "senior", "escalation", { id: "up", toModel: OPUS }),
    search("senior"),
    says("after", "senior", "Done", { model: OPUS, usage }),
    outcome ? { type: "run.finished", actor: "user", outcome } : [],
  ];
  const where = await ledgerWith({ a: run("red", "success"), b: run("red", "failure"), c: run("blue") });
  const ledger = await openLedger(where);
  await withBackend(where, "write", (backend) => runExperiment(ledger, backend));
  const tokens = (await ledger.envelope("a", "up")).tokens + (await ledger.envelope("b", "up")).tokens;
  await ledger.close();
  await whenIndexed(where, async (index) => {
    await index.settle();
    const { store } = index;
    const costs = async (by, given = {}) => (await costsOf(store, filterOf(given), groupingOf(by), {})).rows;
    // Opus reads at 5 dollars a million tokens, and writes at 25.
    expect(await costs("label:team")).toMatchObject([
      {
        label: "team=red",
        handoffs: 2,
        deliveredTokens: tokens,
        envelopeUsd: (5 * tokens) / 1e6,
        spentUsd: 0.015,
        inputTokens: 2000,
        debtCalls: 2,
        succeeded: 1,
        failed: 1,
      },
      { label: "team=blue", handoffs: 1, spentUsd: 0.0075, debtCalls: 1, succeeded: 0, failed: 0, lost: 0 },
    ]);
    expect(await costs("pair", { until: "2020-01-01" })).toEqual([]);
    const marked = withQualification(await costs("pair,interface"), await experimentsIn(store));
    expect(marked.filter(({ qualified }) => qualified)).toContainEqual(
      expect.objectContaining({
        fromModel: "made-up/small",
        interface: "observed",
        qualifiedBy: ["made-up-example"],
      }),
    );
    expect(
      marked.filter((it) => it.toModel === OPUS || it.interface === "raw").map((it) => it.qualified),
    ).toEqual([false, false]);
  });
});

test("a fresh subagent's model is that of its first reply, and a cost that lacks an agent is unknown", async () => {
  const usage = { inputTokens: 1000, outputTokens: 100 };
  const where = await ledgerWith({
    a: [
      start({ team: "red and blue" }),
      says("before", "lead", "Over to you", { model: HAIKU }),
      handOver("lead", "helper", "delegate", { id: "down" }),
      says("after", "helper", "Done", { model: OPUS, usage }),
    ],
  });
  const costs = await command(where, ["query", "costs", "--by", "label:team,pair", "--json"]);
  expect(costs.lines()).toMatchObject([{ label: "team=red and blue", toModel: OPUS, unpriced: 0 }]);
  const runs = await whenIndexed(where, (index) => rowsOf(index, "runs"));
  expect(runs).toMatchObject([{ inputTokens: 1000, costUsd: null }]);
  expect(new RowPrinter("runs", "csv").lines(runs)[1]).toContain('team=""red and blue""');
});

test("a group joins the spellings of a resource, and a repeated filter marks nothing", async () => {
  const where = await ledgerWith({
    a: [start(), act("one", "rogue", "https://shop.test/a"), act("two", "rogue", "https://Shop.test:443/a")],
  });
  const twice = ["triage", "--actor", "x", "--actor", "rogue", "--as", "resolved", "--why", "done"];
  expect((await command(where, twice, { status: 2 })).stderr).toMatch(/--actor.*only once/);
  expect((await command(where, ["query", "groups", "--json"])).lines()).toMatchObject([
    { resource: "https://shop.test/a", state: "open", count: 2 },
  ]);
});

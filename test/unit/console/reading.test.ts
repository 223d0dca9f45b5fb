// What the console makes of transcripts, grants and drafts.
import { afterAll, beforeAll, expect, test } from "vitest";
import { checkDraft } from "../../../services/analysis/claims/check.js";
import { percent } from "../../../services/console/format.js";
import { located } from "../../../services/gateway/console/drafts.js";
import { openLedger } from "../../../services/index.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { applyPolicy } from "../../../services/runtime/policy-admin.js";
import { scratch } from "../../support/cli.js";
import { serveHere } from "../../support/console.js";
import { appendRaw } from "../../support/ledgers.js";

const where = { ledger: scratch() };
let [ledger, service] = [];
beforeAll(async () => {
  ledger = await openLedger(where);
  service = await serveHere(where, ["gateway"]);
});
afterAll(async () => {
  await service.stop();
  await ledger.close();
});

const log = (run, ...events) => ledger.append(events.map((event) => ({ run, actor: "a", ...event })));
const call = (callId, path) => ({ kind: "call", callId, tool: "read", arguments: { path } });
const result = (callId, text) => ({ kind: "result", callId, text });
const turn = (id, role, ...parts) => ({ type: "turn", id, role, parts });
const violations = async (run) =>
  Promise.all((await service.ask("run", { run })).flags.map(({ key }) => service.ask("violation", { key })));

test.each([
  [9999, "99%"],
  [10_000, "100%"],
  [1, "<1%"],
  [0, "0%"],
])("%i of 10,000 is %s", (part, text) => {
  expect(percent(part, 10_000)).toBe(text);
});

const CLAIM = "Sales rose by 5% in May.";

test.each([
  `# ${CLAIM}\n\n`,
  `# ${CLAIM}\r\n## ${CLAIM}\r\n`,
  `${CLAIM}\n===\n\n`,
  `\ufeff---\ntitle: ${CLAIM}\n---\n`,
  `\`\`\`\n${CLAIM}\n\`\`\`\n\n`,
  `<!-- ${CLAIM} -->\n\n`,
])("a sentence is marked where it stands, and not in %j", (before) => {
  const text = before + CLAIM;
  expect(located(text, checkDraft(text, []).sentences).map(({ span }) => span)).toEqual([
    [before.length, text.length],
  ]);
});

test("a result finds its call though ids are used again, and tells nothing of one that is redacted", async () => {
  const deep = (file) => `/home/someone/projects/a-long-name/and/more/of/it/src/${file}`;
  await log(
    "calls",
    turn("c1", "assistant", call("0", deep("one.ts"))),
    { ...turn("other", "assistant", call("0", "theirs")), actor: "b" },
    turn("r1", "tool", result("0", "first")),
    turn("c2", "assistant", call("0", "private-path"), call("1", "open")),
    turn("r2", "tool", result("0", "second")),
    turn("stray", "tool", result("9", "from nowhere")),
  );
  const answered = async () =>
    (await service.ask("conversation", { run: "calls" })).messages.map(({ id, parts }) => [
      id,
      ...parts.map(({ results, text }) => results?.map((it) => it.text) ?? text),
    ]);
  expect(await answered()).toEqual([
    ["c1", ["first"]],
    ["other", []],
    ["c2", ["second"], []],
    ["stray", "from nowhere"],
  ]);
  expect((await service.ask("run", { run: "calls" })).events[2].uses).toMatchObject([
    { tool: "read", gist: "…/src/one.ts", text: "first" },
  ]);
  expect((await service.ask("matches", { run: "calls", q: "PRIVATE-path" })).seqs).toEqual([4, 5]);

  for (const target of ["c2", "r1"])
    await log("calls", { type: "redaction", actor: "user", target, why: "x" });
  expect((await answered()).slice(0, 4)).toEqual([["c1", [null]], ["other", []], ["c2"], ["r2", "second"]]);
  expect((await service.ask("matches", { run: "calls", q: "private-path" })).seqs).toEqual([]);
  for (const [topic, query] of [["run"], ["conversation"], ["event", { event: "r2" }]])
    expect(JSON.stringify(await service.ask(topic, { run: "calls", ...query }))).not.toMatch(
      /private-path|first/,
    );
});

test("a long conversation comes in pages, and opens at the one that holds an event", async () => {
  const ids = Array.from({ length: 230 }, (_, index) => `t${index}`);
  await log("paged", ...ids.map((id) => turn(id, "assistant", { kind: "text", text: id })));
  const pages = await Promise.all(
    [1, 2, 9].map((page) => service.ask("conversation", { run: "paged", page })),
  );
  expect(pages.flatMap(({ messages }) => messages.map(({ id }) => id))).toEqual(ids);
  expect(await service.ask("conversation", { run: "paged", event: "t150" })).toMatchObject({
    page: 2,
    sought: "t150",
  });
});

test("a page whose last event is not the log's is sent the run afresh", async () => {
  const { tip } = await service.ask("run", { run: "paged" });
  expect((await service.ask("run", { run: "paged", after: 230, tip })).after).toBe(230);
  expect((await service.ask("run", { run: "paged", after: 229, tip })).after).toBe(0);
});

test("a lapsed grant comes with what ended it, and a standing grant is known after the policy drops it", async () => {
  const terms = { holder: "a", action: "pay", resource: "x" };
  const adopt = (grants) =>
    withBackend(where, "write", (backend) =>
      applyPolicy(backend, { next: (it) => ({ ...it, grants }), by: "user" }),
    );
  const act = (id, under) => ({ type: "action", id, under, action: "pay", resource: "x" });
  await adopt([{ id: "always", ...terms, depth: 1 }]);
  await log(
    "grants",
    { type: "grant", id: "once", actor: "user", ...terms, maxUses: 1 },
    act("used", "once"),
    act("again", "once"),
    { type: "grant", id: "old", actor: "user", ...terms, expiresAt: "2020-01-01T00:00:00Z" },
    act("late", "old"),
    { type: "grant", id: "child", parent: "always", ...terms },
  );
  await adopt([]);
  await log("grants", act("dropped", "child"));
  const [spent, expired, dropped] = await violations("grants");
  expect(spent.authority.chain).toMatchObject([{ endedBy: { id: "used" } }]);
  expect(expired.authority.chain).toMatchObject([{ expiresAt: Date.parse("2020-01-01T00:00:00Z") }]);
  const standing = { id: "always", type: "grant", text: "pay on x to a" };
  expect(dropped.related).toMatchObject([{ id: "child" }, { standing }]);
  expect(await service.ask("standing", { run: "grants", id: "always" })).toMatchObject(standing);
});

test("a redaction of an id hides both sides of a conflict over it", async () => {
  await log("twice", { type: "summary", id: "s", text: "code 4471" });
  await appendRaw(where, [{ type: "summary", run: "twice", id: "s", actor: "a", text: "code 4472" }]);
  expect(JSON.stringify(await violations("twice"))).toMatch(/code 4471.*code 4472/);
  await log("twice", { type: "redaction", actor: "user", target: "s", why: "private" });
  expect(JSON.stringify(await violations("twice"))).toMatch(/^(?!.*code 447).*conflicting-event/);
});

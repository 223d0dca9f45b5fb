// Who may see the console, what it makes of an altered log, and how the demo serves it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { contextFor } from "../../../services/claude-code/delivery.js";
import { tellStory } from "../../../services/cli/demo-story.js";
import { render } from "../../../services/client/render/index.js";
import { consoleRoutes } from "../../../services/gateway/console/routes.js";
import { openLedger } from "../../../services/index.js";
import { handoff, scratch, start } from "../../support/cli.js";
import { tokensFile } from "../../support/connections.js";
import { serveHere } from "../../support/console.js";
import { signCheckpoints } from "../../support/evidence.js";
import { eventually } from "../../support/ledgers.js";

async function gatewayOn(where, settings = {}) {
  const service = await serveHere(where, ["gateway"], settings);
  onTestFinished(service.stop);
  return service;
}

async function storyLedger() {
  const where = { ledger: scratch() };
  const ledger = await openLedger(where);
  await tellStory(ledger);
  await ledger.close();
  return where;
}

test("every route needs the audit role, and none is in the public API", async () => {
  const [agent, auditor] = ["the-token-of-an-agent", "the-token-of-an-auditor"];
  const tokens = tokensFile([
    { token: agent, actors: ["*"], roles: ["produce", "receive"] },
    { token: auditor, roles: ["audit"] },
  ]);
  const { ask, post, url } = await gatewayOn({ ledger: scratch() }, { tokens });
  for (const { id, method } of consoleRoutes) {
    const send = method === "GET" ? ask : post;
    expect([id, (await send(id, {})).http, (await send(id, {}, agent)).http]).toEqual([id, 401, 403]);
  }
  expect(await ask("fleet", {}, auditor)).toMatchObject({ http: 200, runs: { total: 0 } });
  expect(await (await fetch(`${url}/openapi.json`)).text()).not.toContain("/console");

  const page = await fetch(url);
  expect(page.url).toBe(`${url}/console/`);
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'(?!.*unsafe)/);
});

test("a seal is proven only once a checkpoint covers it, and not after the log is edited", async () => {
  const where = await storyLedger();
  const proofAt = async ({ ask }) => (await ask("handoff", { run: "double-charge", handoff: "up" })).proof;
  const first = await gatewayOn(where);
  await eventually(async () => (await proofAt(first)).checkpoint).toEqual({ state: "uncovered" });
  await eventually(async () => (await first.ask("fleet")).lag.auditor).toBe(27);
  await signCheckpoints(where);
  await eventually(async () => (await proofAt(first)).checkpoint.state).toBe("proven");
  await first.stop();

  const database = new Sqlite(join(where.ledger, "ledger.db"));
  database.exec(
    "UPDATE log SET record = CAST(replace(CAST(record AS TEXT), 'Three customers', 'No customers') AS BLOB)",
  );
  database.close();
  const second = await gatewayOn(where);
  await eventually(() => proofAt(second)).toMatchObject({
    digestMatches: false,
    charges: [{ code: "envelope-mismatch" }],
    checkpoint: { state: "contradicted" },
  });
});

test("a text that was cut to fit is made again under the hook's limit, and else shown without what was left out", async () => {
  const where = { ledger: scratch() };
  const ledger = await openLedger(where);
  const run = await ledger.startRun({ run: "r", objective: "x" });
  const lead = run.agent("lead");
  for (let index = 0; index < 40; index += 1)
    await lead.finding({ claim: `Claim ${index}. ${"Words. ".repeat(60)}`, provenance: "assumed" });
  const sent = async (id, renderer) => {
    const envelope = await lead.handoff({ id, to: id, shape: "delegate" });
    const { body, rendered } = renderer(envelope);
    await run.agent(id).accept(envelope, { rendered });
    return body;
  };
  const text = await sent("hook", (envelope) => contextFor(envelope, {}));
  await sent("other", (envelope) => render(envelope, { format: "markdown", maxCharacters: 3000 }));
  await ledger.close();

  const { ask } = await gatewayOn(where);
  expect(text).not.toContain("Claim 10. Words");
  expect(await ask("model-text", { run: "r", handoff: "hook" })).toMatchObject({ matches: true, text });
  const other = await ask("model-text", { run: "r", handoff: "other" });
  expect([other.matches, other.text.includes("Claim 39."), other.text.includes("Claim 20.")]).toEqual([
    false,
    true,
    false,
  ]);
  expect((await ask("handoff", { run: "r", handoff: "other" })).delivered[20].note).toBe(
    "not sent to the model",
  );
});

test("a text is made again by the version that its acceptance names, and with the drift that it told of", async () => {
  const where = { ledger: scratch() };
  const ledger = await openLedger(where);
  const run = await ledger.startRun({ run: "r", objective: "x" });
  const workspace = { commit: "a".repeat(40), files: [], digest: `sha256:${"0".repeat(64)}` };
  const drift = { changed: true, commit: "b".repeat(40), files: ["tax.js"] };
  const texts = {};
  for (const [id, version, seen, named = version] of [
    ["first", 1],
    ["drifted", 2, drift],
    ["unseen", 2],
    ["later", 2, drift, 99],
  ]) {
    const envelope = await run.agent("lead").handoff({ id, to: id, shape: "delegate", workspace });
    const { body, rendered } = render({ ...envelope, drift: seen }, { format: "markdown", version });
    await run.agent(id).accept(envelope, { rendered: { ...rendered, version: named }, drift });
    texts[id] = body;
  }
  await ledger.close();

  const { ask } = await gatewayOn(where);
  expect([texts.first, texts.drifted].map((text) => text.includes("workspace"))).toEqual([false, true]);
  for (const [handoff, text] of Object.entries(texts))
    expect(await ask("model-text", { run: "r", handoff }), handoff).toMatchObject({ matches: true, text });
});

test("the demo serves its story and acts on an approval until it is stopped, and leaves nothing behind", async () => {
  const [temporary, vault] = [scratch(), scratch()];
  const env = { CI: "", TMPDIR: temporary, HANDOFF_CHECKPOINTS: vault, HANDOFF_TOKENS: "absent.yaml" };
  const demo = start(["demo", "--serve", "--port", "0"], { env });
  await eventually(() => demo.stdout + demo.stderr).toMatch(/http:\S+\/console\/\n$/);
  const url = /http:\S+/.exec(demo.stdout)[0];
  expect((await fetch(`${url}api/run?run=double-charge`)).status).toBe(200);
  const answer = await fetch(`${url}api/approvals`);
  const [{ run, id }] = (await answer.json()).found.rows;
  await fetch(`${url}api/approve`, {
    method: "POST",
    headers: { "content-type": "application/json", "handoff-ledger": answer.headers.get("handoff-ledger") },
    body: JSON.stringify({ run, approval: id, actor: "user" }),
  });
  await eventually(async () => (await fetch(`${url}api/run?run=${run}`)).text()).toContain(
    "I refunded orders/907",
  );
  expect(await demo.stop("SIGINT")).toMatchObject({ status: 0, stderr: "" });
  expect([readdirSync(temporary), readdirSync(vault)]).toEqual([[], []]);
});

test.concurrent.each([
  [[], ""],
  [["--serve", "--no-serve"], ""],
  [["--serve"], "true"],
])("with no terminal, demo %j exits when CI is %j", async (flags, CI) => {
  const { status, stdout } = await handoff(["demo", ...flags], { env: { CI } });
  expect([status, stdout.includes("http://")]).toEqual([0, false]);
});

// The console while someone edits the ledger's file, and puts it back.
import { cpSync } from "node:fs";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { rewritten } from "../../../services/evidence/partition-tree.js";
import { openLedger } from "../../../services/index.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { hasBrowser, launchBrowser } from "../../support/browser.js";
import { scratch } from "../../support/cli.js";
import { serveHere } from "../../support/console.js";
import { inDatabase, signCheckpoints } from "../../support/evidence.js";
import { appendRaw, eventually } from "../../support/ledgers.js";

const original = { ledger: scratch() };

beforeAll(async () => {
  const ledger = await openLedger(original);
  const run = await ledger.startRun({ run: "r", objective: "Pay 100" });
  await run.agent("clerk").finding({ claim: "It is due", provenance: "assumed" });
  await run.agent("clerk").handoff({ id: "h", to: "payer", shape: "pipeline" });
  await ledger.close();
  await signCheckpoints(original);
});

async function served() {
  const where = { ledger: scratch() };
  cpSync(original.ledger, where.ledger, { recursive: true });
  const service = await serveHere(where, ["gateway"]);
  onTestFinished(() => service.stop());
  const sql = (statement) => inDatabase(where, (database) => database.exec(statement));
  const replace = (table, column, from, to) =>
    sql(`UPDATE ${table} SET ${column} = CAST(replace(CAST(${column} AS TEXT), '${from}', '${to}') AS BLOB)`);
  return {
    ...service,
    where,
    sql,
    replace,
    edit: (from, to) => replace("log", "record", from, to),
    alarms: async () => (await service.ask("integrity")).alarms,
    async page() {
      const { objective, proof } = await service.ask("handoff", { run: "r", handoff: "h" });
      return [objective, proof.checkpoint.state];
    },
  };
}

test("text that is edited after the log was hashed is never verified, and is gone after a repair", async () => {
  const { ask, edit, page, alarms } = await served();
  // A list may be short only while it says that the index is behind.
  const objectives = async () => {
    const { reading, found } = await ask("fleet");
    return reading ? objectives() : found.rows.map(({ objective }) => objective);
  };
  await eventually(async () => (await ask("handoff", { run: "none", handoff: "h" })).http).toBe(404);
  expect(await alarms()).toEqual([]);
  edit("Pay 100", "Pay 900");
  expect(await page()).toEqual(["Pay 900", "contradicted"]);
  expect(await objectives()).toEqual(["Pay 900"]);
  await eventually(alarms).toContainEqual(expect.stringContaining("contradicts the checkpoint"));

  edit("Pay 900", "Pay 100");
  expect((await page())[0]).toBe("Pay 100");
  await eventually(page).toEqual(["Pay 100", "proven"]);
  expect(await objectives()).toEqual(["Pay 100"]);
  expect(await ask("integrity")).toMatchObject({ alarms: [], repairs: { count: 2 } });
});

test.each([
  ["a policy", ({ replace }) => replace("progress", "snapshot", '"id":"user"', '"id":"clerk"')],
  ["a stub", ({ sql }) => sql("UPDATE runs SET spans = '[[2,2],[4,9]]' WHERE service = 'projector'")],
])("a run that is misread through %s in the state store is not verified", async (_name, alter) => {
  const service = await served();
  alter(service);
  await eventually(service.page).toEqual(["Pay 100", "contradicted"]);
  expect(await service.alarms()).toEqual([expect.stringContaining('run "r"')]);
});

test("an acceptance that no checkpoint covers is not verified", async () => {
  const { where, page } = await served();
  await eventually(page).toEqual(["Pay 100", "proven"]);
  await appendRaw(where, [{ type: "handoff.accepted", run: "r", id: "a", actor: "payer", handoff: "h" }]);
  await eventually(page).toEqual(["Pay 100", "uncovered"]);
  await signCheckpoints(where);
  await eventually(page).toEqual(["Pay 100", "proven"]);
});

test("what only the auditor knows fails every proof", async () => {
  const { where, page, alarms } = await served();
  const text = JSON.stringify(rewritten("A kept checkpoint differs.", { partition: 0, offset: 0 }));
  await withBackend(where, "write", ({ log }) => log.publish("violations", [{ key: "history", text }]));
  expect([await alarms(), await page()]).toEqual([
    ["A kept checkpoint differs."],
    ["Pay 100", "contradicted"],
  ]);
});

test.runIf(hasBrowser)(
  "every page says so, and an open one drops the forged text after a repair",
  async () => {
    const { url, edit } = await served();
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const tab = await browser.newPage();
    const shown = () => tab.locator("main").textContent();
    edit("It is due", "It is paid");
    for (const path of ["", "violations", "drafts", "experiments", "runs/r/handoffs/h", "runs/r"]) {
      await tab.goto(`${url}/console/${path}`);
      await eventually(shown).toContain("History was rewritten.");
    }
    await eventually(shown).toContain("It is paid");
    edit("It is paid", "It is due");
    await eventually(shown).toMatch(/agrees with its checkpoints again.*It is due/s);
  },
);

// `handoff check` and the gateway's route.
import { beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { fileWith, handoff, scratch } from "../../support/cli.js";
import { tokensFile } from "../../support/connections.js";
import { startService } from "../../support/ledgers.js";

const CLAIM = "Churn fell 12% in March.";
const WRONG = "Churn fell 21% in March.";
const eventsOf = (run, text) => [
  { type: "run.started", run, actor: "user", objective: "Report" },
  { type: "finding", run, id: "f1", actor: "scout", claim: CLAIM, provenance: "observed" },
  { type: "draft", run, id: "d1", actor: "writer", text },
];

test("publish-draft logs nothing for a mistyped draft or run, though no policy guards publication", async () => {
  const where = { ledger: scratch() };
  const ledger = await openLedger(where);
  await ledger.append(eventsOf("a", CLAIM));
  await ledger.close();
  const publish = (...names) => handoff(["publish-draft", ...names], { where });
  expect(await publish("a", "d2")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no draft "d2"'),
  });
  expect(await publish("b", "d1")).toMatchObject({ status: 1, stderr: expect.stringContaining('"b"') });
  expect(await publish("a", "d1")).toMatchObject({ status: 0 });
  const replayed = (await handoff(["replay"], { where })).lines();
  expect(replayed.filter(({ type }) => type === "publication")).toMatchObject([{ run: "a", draft: "d1" }]);
});

test("--file --json prints a line for each draft", async () => {
  const events = [
    ...eventsOf("a", "# Churn\n\nIn March, churn dropped twelve percent."),
    ...eventsOf("b", WRONG),
  ];
  const { status, lines } = await handoff(["check", "--file", fileWith(events), "--json"]);
  expect(status).toBe(1);
  expect(lines()).toEqual([
    {
      run: "a",
      draft: "d1",
      verdict: "pass",
      sentences: [{ text: "In March, churn dropped twelve percent.", findings: ["f1"], flags: [] }],
    },
    {
      run: "b",
      draft: "d1",
      verdict: "block",
      sentences: [
        {
          text: WRONG,
          edits: [{ finding: "f1", restores: CLAIM, text: CLAIM }],
          findings: ["f1"],
          flags: [{ code: "signal-corruption", message: expect.stringContaining(CLAIM) }],
        },
      ],
    },
  ]);
});

test.each([
  [["absent.md", "--run", "a"], "neither a file nor a draft"],
  [["-", "--run", "a"], "the draft is empty"],
  [["d1"], "several runs"],
  [["--model", "./absent"], "neither a name"],
])("check %j cannot run, and says why", async (args, why) => {
  const file = fileWith([...eventsOf("a", CLAIM), ...eventsOf("b", CLAIM)]);
  expect(await handoff(["check", "--file", file, ...args])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(why),
  });
});

test("--findings reads YAML, and the report offers the edit and says what is left out", async () => {
  const findings = fileWith(
    `- claim: ${CLAIM}\n  scope: EU shops\n- claim: Refunds tripled.`,
    "findings.yaml",
  );
  const { status, stdout } = await handoff(["check", fileWith(CLAIM, "report.md"), "--findings", findings]);
  expect(status).toBe(1);
  expect(stdout).toContain("write instead: Churn fell 12% in March (EU shops).\n");
  expect(stdout).toContain('left out: the claim of "f2", "Refunds tripled."');
});

describe("on a ledger", () => {
  const store = { ledger: scratch() };
  const tokenOf = (who) => `the-token-of-the-${who}`;
  let url;
  const post = async (who, body) => {
    const response = await fetch(`${url}/v1/runs/r/check`, {
      method: "POST",
      headers: { authorization: `Bearer ${tokenOf(who)}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    return { status: response.status, ...(await response.json()) };
  };

  beforeAll(async () => {
    const ledger = await openLedger(store);
    await ledger.append(eventsOf("r", WRONG));
    const scout = ledger.run("r").agent("scout");
    await scout.handoff({ to: "writer", shape: "pipeline" });
    await scout.finding({ claim: "Refunds tripled.", provenance: "observed" });
    await ledger.close();
    const tokens = ["writer", "rival"].map((who) => ({
      token: tokenOf(who),
      actors: [who],
      roles: ["receive"],
    }));
    const flags = ["--tokens", tokensFile([...tokens, { token: tokenOf("auditor"), roles: ["audit"] }])];
    ({ url } = await startService("serve", store, flags));
  });

  test("the command reads a draft from a file, and routes its flags", async () => {
    const draft = fileWith(`${WRONG}\n\nShoppers loved it.\n`, "report.md");
    const { status, stdout } = await handoff(["check", draft, "--run", "r", "--route", "--person", "ana"], {
      where: store,
    });
    expect(status).toBe(1);
    expect(stdout).toMatch(/^block: .* 2 of 2 claims flagged\n/);
    expect(stdout).toMatch(/question \S+ to "ana"\n.*question \S+ to "scout"\n$/);
  });

  test("the gateway checks a text or a logged draft", async () => {
    expect(await post("auditor", { draft: "d1" })).toMatchObject({
      status: 200,
      draft: "d1",
      verdict: "block",
    });
    expect(await post("writer", { actor: "writer", text: CLAIM })).toMatchObject({
      draft: null,
      verdict: "pass",
    });
    expect(await post("auditor", {})).toMatchObject({ status: 400 });
    const { questions } = await post("writer", { actor: "writer", text: "Prices rose.", route: true });
    expect(questions).toMatchObject([{ to: "scout" }]);
  });

  test("a token learns no more from a check than it could fetch", async () => {
    expect(await post("auditor", { text: "Refunds tripled." })).toMatchObject({ verdict: "pass" });
    expect(await post("writer", { actor: "writer", text: "Refunds tripled." })).toMatchObject({
      verdict: "review",
    });
    for (const body of [{}, { actor: "writer" }, { actor: "rival" }])
      expect(await post("rival", { text: WRONG, ...body })).toMatchObject({ status: 403 });
    expect(await post("auditor", { text: WRONG, route: true })).toMatchObject({ status: 403 });
  });
});

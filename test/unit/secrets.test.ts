import { describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { maskSecrets } from "../../services/ledger/secrets.js";
import { fileWith, handoff, root, scratch, startNode } from "../support/cli.js";

// Put together here, so that no scanner takes this file for a leak.
const filler = (length) => "aB3dE5gH7j".repeat(10).slice(0, length);
const GITHUB = `ghp_${filler(36)}`;
const PEM = `-----BEGIN RSA PRIVATE ${"KEY"}-----\n${filler(64)}\n${filler(64)}`;
const summary = (text) => ({ type: "summary", run: "r", id: "s", actor: "a", text });
const masked = (text) => maskSecrets(summary(text)).event.text;

describe("masking", () => {
  test.each([
    ["private-key", `${PEM}\n-----END RSA PRIVATE KEY-----`],
    ["private-key", PEM],
    ["private-key", JSON.stringify(PEM).slice(1, -1)],
    ["aws-access-key", `AKIA${filler(16).toUpperCase()}`],
    ["aws-secret-key", `${filler(20)}/${filler(19)}`, "aws_secret_access_key = "],
    ["aws-secret-key", filler(40), '"SecretAccessKey": "'],
    ["github-token", GITHUB],
    ["github-token", GITHUB, "line\\n"],
    ["github-token", `github_pat_${filler(22)}_${filler(59)}`],
    ["gitlab-token", `glpat-${filler(20)}`],
    ["api-key", `sk-${filler(48)}`],
    ["api-key", `sk-ant-api03-${filler(9)}_${filler(9)}-${filler(9)}`, "KEY="],
    ["stripe-key", `sk_live_${filler(24)}`],
    ["slack-token", `xoxb-1234567890-${filler(24)}`],
    ["google-api-key", `AIza${filler(35)}`],
    ["npm-token", `npm_${filler(36)}`],
    ["hugging-face-token", `hf_${filler(34)}`],
    ["jwt", `eyJ${filler(17)}.eyJ${filler(30)}.${filler(43)}`],
    ["bearer-token", filler(32), "Authorization: Bearer "],
    ["url-password", "hunter2", "postgres://app:", "@db/shop"],
  ])("hides a %s, once", (kind, secret, before = "it is ", after = ", so") => {
    const expected = `${before}[masked:${kind}]${after}`;
    expect(masked(before + secret + after)).toBe(expected);
    expect(maskSecrets(summary(expected)).kinds).toEqual([]);
  });

  test.each([
    "see https://example.com:8080/a@b and git@example.com:x/y",
    "the class sk-toggleable-control-label-arrow in task-0123456789abcdefghijklmnop",
    "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
    "postgres://app:$PASSWORD@db, npm_config_cache, hf_hub_download, ASIA PACIFIC",
  ])("leaves %s", (text) => expect(masked(text)).toBe(text));

  test("leaves names and signed events, but not the same keys inside arguments", () => {
    const call = { kind: "call", callId: GITHUB, tool: "t", arguments: { id: GITHUB } };
    const turn = { type: "turn", run: "r", id: GITHUB, actor: "a", role: "assistant", parts: [call] };
    const { event } = maskSecrets(turn);
    expect([event.id, event.parts[0].callId]).toEqual([GITHUB, GITHUB]);
    expect(event.parts[0].arguments.id).toMatch(/^\[masked:github-token:\w{12}\]$/);
    expect(maskSecrets({ ...turn, signature: "x" }).kinds).toEqual([]);
  });

  test("refuses an event that its masks take over the size limit", () => {
    expect(() => masked("x://a:bcd@ ".repeat(60_000))).toThrow(/masked, .*over the limit/);
  });
});

describe("the library", () => {
  async function record(options) {
    const where = { ledger: scratch() };
    const ledger = await openLedger({ ...where, ...options });
    const run = await ledger.startRun({ objective: "Publish" });
    const deed = { action: "http", resource: "https://ci:hunter2@example.com/x" };
    await run.agent("user").grant({ holder: "a", ...deed, arguments: { token: GITHUB } });
    await run.agent("a").action({ id: "same", ...deed, arguments: { token: GITHUB } });
    await run.agent("a").action({ id: "other", ...deed, arguments: { token: `${GITHUB}x` } });
    await ledger.close();
    return { where, log: (await handoff(["replay"], { where })).stdout };
  }

  test("masks by default, and an approval still covers its own secret and no other", async () => {
    const reports = [];
    const { where, log } = await record({ onMasked: (it) => reports.push(it) });
    expect(log).not.toMatch(/ghp_|hunter2/);
    expect(reports[1]).toMatchObject({ event: "same", kinds: ["url-password", "github-token"] });
    const [{ violations }] = (await handoff(["audit", "--json"], { where })).lines();
    expect(violations.map(({ event }) => event)).toEqual(["other"]);
  });

  test("can be told not to", async () => {
    expect((await record({ maskSecrets: false })).log).toContain(GITHUB);
  });

  test("warns once where nobody listens", async () => {
    const script = `import { openLedger } from "handoff-ledger";
      const ledger = await openLedger();
      for (const n of [1, 2]) await ledger.startRun({ objective: "${GITHUB}" });
      await ledger.close();`;
    const options = { where: { ledger: scratch() }, cwd: root };
    const { stderr } = await startNode(["--input-type=module", "-e", script], options).done;
    expect(stderr.match(/HANDOFF_SECRET_MASKED.*1 github-token/g)).toHaveLength(1);
  });
});

test("publish logs a file as written, and warns of an approval that a masking writer would not match", async () => {
  const where = { ledger: scratch() };
  const approval = { type: "grant", run: "r", actor: "user", holder: "a", action: "x", resource: "y" };
  const file = fileWith([summary(GITHUB), { ...approval, arguments: { token: GITHUB } }]);
  const { stderr } = await handoff(["publish", file], { where });
  expect(stderr).toMatch(/^handoff: \S+:2: the grant holds a secret[^\n]*\n$/);
  expect((await handoff(["replay"], { where })).stdout.split(GITHUB)).toHaveLength(3);
});

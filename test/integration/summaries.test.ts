import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openLedger, render } from "../../services/index.js";
import { fileWith, handoff } from "../support/cli.js";
import { CONNECTIONS, servedLedger, tokensFile } from "../support/connections.js";
import { freshLedger, startService } from "../support/ledgers.js";

const POLICY = `rules:
  - { name: suffix, when: { to: reader, from: writer }, interface: compact-suf }
  - { name: stuck, when: { to: stuck, from: writer }, interface: compact-suf }
  - { name: no-swap, when: { to: stuck }, interface: typed }
  - { name: continuation, when: { shape: continuation }, interface: compact-pre }
  - { name: default, interface: typed }`;
const again = { to: "writer", shape: "continuation" };
const texts = ({ conversation }) => conversation.map((item) => item.text ?? item.parts[0].text);

describe.each(CONNECTIONS)("on %s", (kind) => {
  let ledger;
  let store;
  beforeAll(async () => {
    const served = await servedLedger(kind);
    store = served.store;
    const applied = await handoff(["policy", "apply", fileWith(POLICY, "policy.yaml")], { where: store });
    expect(applied.status, applied.stderr).toBe(0);
    ledger = await openLedger(served.where);
  });
  afterAll(() => ledger?.close());

  async function working(labels = undefined) {
    const run = await ledger.startRun({ objective: "Fix it", labels });
    const writer = run.agent("writer", { model: "anthropic/claude-haiku-4-5" });
    await writer.turn({ role: "assistant", text: "First try" });
    return { run, writer };
  }
  const logged = async (run) =>
    (await handoff(["replay", "--run", run.id], { where: store })).lines().filter(({ seq }) => seq > 2);

  test("advise() gives the seal's advice beforehand, and logs nothing", async () => {
    const { run, writer } = await working({ difficulty: "easy" });
    await writer.turn({ role: "assistant", text: "Hm", usage: { inputTokens: 190_000 } });
    expect(await writer.advise()).toContainEqual(expect.objectContaining({ code: "context-nearly-full" }));
    expect(await writer.advise({ to: "lead", shape: "return" })).toMatchObject([
      { code: "would-be-refused" },
    ]);
    const up = { to: "senior", shape: "escalation" };
    const advice = await writer.advise(up);
    expect(advice[0].code).toBe("restart-instead");
    expect((await writer.handoff(up)).advice).toEqual(advice);
    expect((await logged(run)).map(({ type }) => type)).toEqual([
      "turn",
      "handoff.requested",
      "handoff.sealed",
    ]);
  });

  test("under compact-pre the sender summarises what is new, and only that", async () => {
    const { run, writer } = await working();
    await run.agent("other").turn({ role: "assistant", text: "Another thread" });
    const summarise = vi.fn((_, conversation) => `Summary of ${texts({ conversation }).join(" + ")}`);
    await writer.handoff({ to: "coder", shape: "pipeline" }, { summarise });
    expect(summarise).not.toHaveBeenCalled();
    await expect(writer.handoff(again, { summarise: () => " " })).rejects.toThrow(/no text/);

    expect(texts(await writer.handoff(again, { summarise }))).toEqual(["Summary of First try"]);
    expect(summarise.mock.calls[0][0]).toMatch(/by `writer`:\n```\nFirst try/);
    await writer.handoff(again, { summarise });
    expect(summarise).toHaveBeenCalledTimes(1);
    await writer.turn({ role: "assistant", text: "Second try" });
    expect(texts(await writer.handoff(again, { summarise }))).toEqual([
      "Summary of Summary of First try + Second try",
    ]);
  });

  test("under compact-suf the receiver swaps the turns for its own summary", async () => {
    const { run, writer } = await working();
    const first = await writer.handoff({ to: "reader", shape: "pipeline", nextAction: "Try again" });
    const reader = run.agent("reader#1");
    await expect(
      reader.receive(first, { summarise: () => Promise.reject(new Error("model is down")) }),
    ).rejects.toThrow(/down/);

    const rendering = { format: "openai" };
    const summarise = (text) => (text.includes("First try") ? "It was tried once" : "Nothing");
    const second = await reader.receive(first, { summarise, rendering });
    expect(texts(second)).toEqual(["It was tried once"]);
    expect(second).toMatchObject({ objective: "Fix it", nextAction: "Try again" });
    expect(await run.agent("reader#2").receive(first, { summarise })).toBeUndefined();
    expect((await logged(run)).slice(2, 7)).toMatchObject([
      { type: "handoff.accepted", rendered: render(first, { format: "markdown" }).rendered },
      { type: "summary", actor: "reader#1" },
      { type: "handoff.requested", to: "reader#1" },
      { type: "handoff.sealed" },
      { type: "handoff.accepted", rendered: render(second, rendering).rendered },
    ]);
    expect((await handoff(["audit"], { where: store })).status).toBe(0);
  });

  test("a policy that would drop the receiver's summary is reported before anything is accepted", async () => {
    const { run, writer } = await working();
    const envelope = await writer.handoff({ to: "stuck", shape: "pipeline" });
    await expect(run.agent("stuck").receive(envelope, { summarise: () => "Lost" })).rejects.toThrow(
      /continuation/,
    );
    expect(await run.agent("stuck").accept(envelope)).toBe(true);
  });
});

test("a token that only produces learns nothing of others' items from advice or a summary", async () => {
  const store = freshLedger("embedded");
  const token = "a-token-that-only-produces";
  const tokens = tokensFile([{ token, actors: ["writer"], roles: ["produce"] }]);
  const { url } = await startService("serve", store, ["--tokens", tokens]);
  const [direct, remote] = await Promise.all([openLedger(store), openLedger(url, { token })]);
  const run = await direct.startRun({ objective: "Fix it" });
  await run.agent("lead").receipt({ id: "SECRET", command: "scan", outcome: "failed", audience: ["heir"] });
  await run.agent("lead").turn({ role: "assistant", text: "For the writer's envelope" });
  await run.agent("lead").handoff({ to: "writer", shape: "pipeline" });

  const writer = remote.run(run.id).agent("writer");
  await expect(writer.handoff(again, { summarise: (text) => text })).rejects.toMatchObject({
    code: "forbidden",
  });
  const takeover = { id: "over", to: "heir", shape: "takeover" };
  expect(JSON.stringify([await writer.advise(takeover), await writer.handoff(takeover)])).not.toContain(
    "SECRET",
  );
  expect(JSON.stringify((await direct.envelope(run.id, "over")).advice)).toContain("SECRET");
  await Promise.all([direct.close(), remote.close()]);
});

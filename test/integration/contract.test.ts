// What the library promises, on every back end.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { HandoffRefusedError, openLedger } from "../../services/index.js";
import { fileWith, handoff } from "../support/cli.js";
import { CONNECTIONS, servedLedger } from "../support/connections.js";
import { eventually } from "../support/ledgers.js";

async function take(ledger, receiver, options = {}) {
  for await (const offer of ledger.subscribe(receiver, { signal: AbortSignal.timeout(20_000), ...options }))
    return offer;
}

describe.each(CONNECTIONS)("the %s ledger", (kind) => {
  let where;
  let store;
  const replay = async (run) =>
    (await handoff(["replay", "--run", run], { where: store })).lines().filter((it) => it.seq);
  let ledger;

  beforeAll(async () => {
    ({ where, store } = await servedLedger(kind, ["--idle-seconds", "600"]));
    ledger = await openLedger(where);
  });
  afterAll(() => ledger.close());

  async function begin(name = "sender", run = undefined) {
    const started = await ledger.startRun({ objective: "Ship it", run });
    return { run: started, sender: started.agent(name, { model: "anthropic/claude-haiku-4-5" }) };
  }

  test("a handoff resolves with the envelope that every reader gets", async () => {
    const { run, sender } = await begin();
    await sender.turn({ role: "assistant", text: "A guess" });
    const id = await sender.finding({ claim: "Seen", provenance: "observed", evidence: "log" });
    await sender.artifact({ uri: "repo://a" });
    const envelope = await sender.handoff({
      to: "big",
      shape: "pipeline",
      toModel: "anthropic/claude-opus-4-7",
    });
    expect(envelope).toMatchObject({
      direction: "escalation",
      interface: "observed",
      objective: "Ship it",
      findings: [{ id, claim: "Seen", seq: 3 }],
      conversation: [],
      withheld: [{ reason: "interface", type: "turn", count: 1 }],
    });
    expect(await ledger.envelope(run.id, envelope.handoff)).toEqual(envelope);
    expect(JSON.parse((await handoff(["envelope", run.id], { where })).stdout)).toEqual(envelope);
  });

  test("a refusal rejects with its code", async () => {
    const refusal = await (await begin()).sender
      .handoff({ to: "x", shape: "return" })
      .catch((error) => error);
    expect(refusal).toBeInstanceOf(HandoffRefusedError);
    expect(refusal.code).toBe("no-delegation");
  });

  test("a request that is sent again gets the same envelope, and another under its id is refused", async () => {
    const { sender } = await begin();
    const request = { id: "once", to: "again", shape: "pipeline" };
    expect(await sender.handoff(request)).toEqual(await sender.handoff(request));
    await expect(sender.handoff({ ...request, to: "other" })).rejects.toMatchObject({
      code: "conflicting-event",
    });
  });

  test("calls that nobody awaits keep their order, through a full queue, and are flushed on close", async () => {
    const own = await openLedger({ ...where, maxQueuedBytes: 20_000 });
    const run = await own.startRun({ objective: "Count" });
    const texts = Array.from({ length: 1500 }, (_, index) => `${index} ${"x".repeat(500)}`);
    let resolved = 0;
    for (const text of texts)
      void run
        .agent("counter")
        .summary({ text })
        .then(() => resolved++);
    await Promise.resolve().then().then().then();
    expect(resolved).toBeLessThan(50);
    await own.close();
    expect((await replay(run.id)).slice(1).map(({ text }) => text)).toEqual(texts);
    await expect(run.agent("counter").summary({ text: "late" })).rejects.toMatchObject({ code: "closed" });
  });

  test("a bad event is refused at the call, with the rest of its batch", async () => {
    const { run, sender } = await begin();
    await expect(sender.finding({ claim: "x", provenence: "observed" })).rejects.toThrow(
      'did you mean "provenance"',
    );
    await expect(sender.summary({ text: "x".repeat(1_000_000) })).rejects.toThrow("900 KiB");
    await expect(sender.summary({ id: "ledger:x", text: "x" })).rejects.toMatchObject({
      code: "invalid-event",
    });
    const good = { type: "summary", run: run.id, actor: "a", text: "fine" };
    await expect(ledger.append([good, { ...good, text: 7 }])).rejects.toMatchObject({
      code: "invalid-event",
    });
    await ledger.flush();
    expect(await replay(run.id)).toHaveLength(1);
  });

  test("awkward names and text come back as they went in", async () => {
    const name = 'a:b {7}*\n\u0000"é😀';
    const { run, sender } = await begin(name, `run ${name}`);
    const parts = [
      {
        kind: "call",
        callId: "",
        tool: name,
        arguments: JSON.parse('{"__proto__":{"a":null},"n":-4503599627370497}'),
      },
      { kind: "other", name, data: null },
      { kind: "text", text: `${name}${"長".repeat(40_000)}` },
    ];
    await sender.turn({ role: "assistant", parts });
    await sender.handoff({ id: name, to: `to ${name}`, shape: "pipeline" });
    const { envelope, accept } = await take(ledger, `to ${name}`);
    expect(JSON.stringify(envelope.conversation[0].parts[0].arguments)).toBe(
      JSON.stringify(parts[0].arguments),
    );
    expect(envelope).toMatchObject({ run: run.id, handoff: name, conversation: [{ actor: name, parts }] });
    expect(await accept()).toBe(true);
  });

  test("of many that accept, exactly one wins", async () => {
    const { run, sender } = await begin();
    const envelope = await sender.handoff({ to: "racers", shape: "delegate" });
    const wins = await Promise.all([1, 2, 3, 3, 4].map((n) => run.agent(`racers#${n}`).accept(envelope)));
    expect(wins.filter(Boolean)).toHaveLength(1);
    expect(await sender.decline(envelope, "too late")).toBe(false);
    await expect(run.agent("stranger").accept(envelope)).rejects.toMatchObject({ code: "not-receiver" });
  });

  test("an offer that is passed by comes again, and a settled one does not", async () => {
    const { sender } = await begin();
    const envelope = await sender.handoff({ to: "pool", shape: "delegate" });
    expect(await take(ledger, "pool#1", { leaseMs: 300 })).toMatchObject({ envelope, attempt: 1 });
    const second = await take(ledger, "pool#2", { leaseMs: 300 });
    expect(second).toMatchObject({ envelope, attempt: 2 });
    expect(await second.decline("not mine")).toBe(true);
    expect(await take(ledger, "pool#3", { signal: AbortSignal.timeout(1500) })).toBeUndefined();
  });

  test("parallel requests of one run are each decided on the outcomes before them", async () => {
    const { sender } = await begin();
    const outcomes = await Promise.allSettled(
      [1, 2, 3, 4].map(() => sender.handoff({ to: "peer", shape: "pipeline" })),
    );
    expect(outcomes.map((it) => it.reason?.code)).toEqual([undefined, undefined, undefined, "loop"]);
  });

  test("a redaction takes the text out of a stored envelope and the replay, and keeps the digest", async () => {
    const { run, sender } = await begin();
    const target = await sender.turn({
      role: "tool",
      parts: [{ kind: "result", callId: "c", text: "card 4111" }],
    });
    const { handoff: id, digest } = await sender.handoff({ to: "clerk", shape: "pipeline" });
    await run.agent("user").redaction({ target, why: "personal data" });
    await eventually(async () => JSON.stringify(await ledger.envelope(run.id, id))).not.toContain(
      "card 4111",
    );
    expect(await ledger.envelope(run.id, id)).toMatchObject({
      digest,
      conversation: [{ id: target, redacted: {} }],
    });
    const { stdout } = await handoff(["replay", "--run", run.id], { where: store });
    expect(stdout).not.toContain("card 4111");
    expect((await handoff(["audit", "-"], { input: stdout })).stdout).toContain(
      "\n0 violations in 5 events.",
    );
  });

  test("a policy holds from the moment that it is applied", async () => {
    const rules =
      "rules:\n  - { name: closed, when: { to: vault }, refuse: Not there. }\n  - { name: all, interface: raw }\n";
    const file = fileWith(rules, "policy.yaml");
    expect((await handoff(["policy", "apply", file], { where: store })).stdout).toMatch(
      /^Applied as epoch 2/,
    );
    expect((await handoff(["policy", "apply", file], { where: store })).stdout).toMatch(
      /^Already in force as epoch 2/,
    );
    const { sender } = await begin();
    await expect(sender.handoff({ to: "vault", shape: "pipeline" })).rejects.toMatchObject({
      code: "policy-refused",
      message: "Not there.",
    });
    const shown = await handoff(["policy", "show"], { where: store });
    const checked = await handoff(["policy", "check", "-"], { input: shown.stdout });
    expect(checked.stdout).toContain(/sha256:\w+/.exec(shown.stdout)[0]);
  });

  test("all of that leaves no violation but the reused id", async () => {
    const { complete, violations } = JSON.parse(
      (await handoff(["audit", "--json"], { where: store })).stdout,
    );
    expect([complete, violations.map(({ code }) => code)]).toEqual([true, ["conflicting-event"]]);
  });
});

// The officer's commands on a live ledger of either kind.
import { beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { fileWith, handoff, start } from "../support/cli.js";
import { incident, WARNING } from "../support/incident.js";
import { appendRaw, BACKENDS, eventually, freshLedger, startService } from "../support/ledgers.js";

const codes = (flags) => flags.map(({ run, code }) => `${run} ${code}`).sort();

describe.each(BACKENDS)("on %s", (kind) => {
  let where;
  /** With no Redis. */
  let reader;
  /** After the first handoff and the grant of "incident", and before all of "later". */
  let since;
  const read = (...args) => handoff(args, { where: reader });
  const publish = async (events) =>
    expect((await handoff(["publish", fileWith(events)], { where })).stderr).toBe("");

  beforeAll(async () => {
    where = freshLedger(kind);
    reader = { ledger: where.ledger, ...(where.registry && { registry: where.registry }) };
    if (kind === "kafka") await startService("projector", where);
    const rogue = { type: "action", run: "earlier", actor: "x", action: "a", resource: "b" };
    await publish([...incident().slice(0, 11), incident("earlier")[0], rogue]);
    since = new Date().toISOString();
    // A retry, so that the window opens on a line with no seq.
    await appendRaw(where, [incident()[8]]);
    await publish([...incident(), ...incident("later")]);
  });

  test("an audit judges whole runs and reports only its scope", async () => {
    const audit = async (...flags) => (await read("audit", "--json", ...flags)).lines()[0];
    const [after, before, one] = await Promise.all([
      audit("--since", since),
      audit("--until", since),
      audit("--run", "later"),
    ]);
    expect(codes(after.violations)).toEqual(["incident text-as-authority", "later text-as-authority"]);
    expect(codes(after.advisories)).toEqual(["incident unbacked-approval", "later unbacked-approval"]);
    expect(after).toMatchObject({ events: 7 + 20, complete: true, scope: { since } });
    expect([codes(before.violations), before.events]).toEqual([["earlier no-authority"], 13 + 2]);
    expect([codes(one.violations), one.events]).toEqual([["later text-as-authority"], 20]);
  });

  test("a windowed replay holds only its window, and its audit blames nobody for the rest", async () => {
    for (const [flag, events, found] of [
      ["--since", 27, "later text-as-authority"],
      ["--until", 15, "earlier no-authority"],
    ]) {
      const replay = await read("replay", flag, since);
      expect(replay.lines().filter(({ seq }) => seq)).toHaveLength(events);
      const [report] = (await handoff(["audit", "--json", "-"], { input: replay.stdout })).lines();
      expect([report.complete, codes(report.violations)]).toEqual([false, [found]]);
    }
  });

  test("another policy is tried on the past, and no reader writes anything", async () => {
    const written = () =>
      withBackend(reader, "read", async ({ log }) => [
        await Promise.all((await log.partitions()).map((partition) => log.end(partition))),
        await log.published("violations"),
      ]);
    const untouched = await written();
    const diff = (policy, ...flags) =>
      read("replay", "--policy", fileWith(policy, "p.yaml"), "--diff", ...flags);
    const [typed, same, refusing] = await Promise.all([
      diff("rules: [{ name: all, interface: typed }]", "--json", "--run", "incident", "--until", since),
      diff("people: []"),
      diff("rules: [{ name: none, refuse: Never }]", "--run", "later"),
      read("audit"),
    ]);
    const [change, ...others] = typed.lines();
    expect([change.handoff, change.added, change.removed, others]).toEqual([
      "h2",
      ["lag", "warning"],
      [],
      [],
    ]);
    expect(change.after.tokens).toBeGreaterThan(change.before.tokens);
    expect(same.stdout).toMatch(/changed 0 of 6 handoffs. In all: ([\d,]+) tokens before, \1 after/);
    expect(refusing.stdout.match(/after: +refused \(policy-refused\)/g)).toHaveLength(3);
    expect(await written()).toEqual(untouched);
  });

  test("explain finds where an item was lost, and a redaction takes its text out of everything", async () => {
    const explain = () => read("explain", "incident", "drop", "--item", "warning", "--json");
    expect(JSON.parse((await explain()).stdout).trace).toMatchObject({
      stoppedAt: "h2",
      item: { gist: WARNING },
    });

    const redact = (...args) => handoff(["redact", "incident", ...args, "--why", "asked to"], { where });
    const refused = await Promise.all([redact("root"), redact("warning", "--by", "ops"), redact("nothing")]);
    expect(refused.map(({ status }) => status)).toEqual([1, 1, 2]);
    expect((await redact("warning")).stdout).toContain('Redacted the finding "warning", which 2 envelopes');
    const ledger = await openLedger(where);
    const future = await ledger.run("incident").agent("ops").handoff({ to: "next", shape: "pipeline" });
    const stored = await ledger.envelope("incident", "h1");
    await ledger.close();
    expect(stored.findings[2]).toHaveProperty("redacted");
    expect(future.withheld).toContainEqual({ reason: "redacted", type: "finding", count: 1 });

    const [replay, explained, again] = await Promise.all([
      read("replay", "--run", "incident"),
      explain(),
      redact("warning"),
    ]);
    expect(JSON.stringify([stored, future, replay.stdout, explained.stdout])).not.toContain(WARNING);
    expect(again.stdout).toContain("Already redacted");
    const [report] = (await handoff(["audit", "--json", "-"], { input: replay.stdout })).lines();
    expect([report.complete, codes(report.violations)]).toEqual([true, ["incident text-as-authority"]]);
  });

  test("audit --follow prints the past, then what comes", async () => {
    const following = start(["audit", "--follow", "--json", "--run", "earlier"], { where: reader });
    await eventually(() => codes(following.lines())).toEqual(["earlier no-authority"]);
    await appendRaw(where, [{ type: "revocation", run: "earlier", id: "r", actor: "user", target: "gone" }]);
    await eventually(() => codes(following.lines())).toContain("earlier dangling-reference");
    expect((await following.stop()).status).toBe(1);
  });

  test("import masks and says so, and a second import adds nothing, masked or not", async () => {
    const token = `ghp_${"aB3".repeat(12)}`;
    const messages = [
      { role: "user", content: `Use ${token}` },
      { role: "assistant", content: "Done" },
    ];
    const file = fileWith(JSON.stringify({ messages }), "chat.json");
    const where = freshLedger(kind);
    expect((await handoff(["import", file], { where })).stderr).toContain("chat.json: masked 2 github-token");
    expect((await handoff(["import", "--no-mask", file], { where })).stdout).toContain("Published 0 events");
    expect((await handoff(["replay"], { where })).stdout).not.toContain(token);
    expect((await handoff(["import", "--no-mask", "--print", file])).stdout).toContain(token);
  });
});

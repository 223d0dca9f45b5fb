// Delegates, heartbeats, takeovers and approvals in real time, by each way that the library can reach a ledger.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, test } from "vitest";
import { auditLog } from "../../services/auditor/audit-log.js";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { handoff } from "../support/cli.js";
import { CONNECTIONS, servedLedger } from "../support/connections.js";

describe.concurrent.each(CONNECTIONS)("supervision on the %s ledger", (kind) => {
  let [where, store, url, ledger] = [];

  beforeAll(async () => {
    ({ where, store, url } = await servedLedger(kind, ["--idle-seconds", "1"]));
    ledger = await openLedger(where);
  });
  afterAll(() => ledger.close());

  async function newRun(holder) {
    const run = await ledger.startRun({ objective: "Ship it" });
    await run.agent("user").grant({ holder, action: "write", resource: "**" });
    return { run, lead: run.agent("lead") };
  }
  const violationsIn = async ({ id }) =>
    (await withBackend(store, "read", ({ log }) => auditLog(log, { run: id }))).violations;

  /** Accepts one offer. The loop's body lasts until `leave`. */
  async function take(name) {
    const offers = ledger.subscribe(name);
    const { value: offer } = await offers.next();
    await offer.accept();
    return Object.assign(offer, { leave: () => offers.return() });
  }

  test("a silent worker's task goes to the next, with what it learnt, and it is fenced", async ({
    expect,
  }) => {
    const { run, lead } = await newRun("silent");
    const done = lead.delegate({ id: "task", to: "silent", heartbeatMs: 2000, attempts: 2 });
    const first = await take("silent#1");
    await first.agent.finding({ claim: "It is the cache.", provenance: "inferred" });
    const deploy = { action: "deploy", resource: "prod" };
    const asking = first.agent.authorise(deploy, { ask: { id: "go" } });
    await first.leave();

    const second = await take("silent#2");
    expect(second.envelope).toMatchObject({ shape: "takeover", findings: [{ claim: "It is the cache." }] });
    const write = { action: "write", resource: "src/cache.ts" };
    expect(await first.agent.authorise(write)).toMatchObject({ allowed: false, code: "retained-authority" });
    expect(await asking).toMatchObject({ code: "retained-authority" });
    await second.agent.authorise(deploy, { ask: { id: "go", timeoutMs: 1 } });
    expect(await run.agent("user").deny("go@2", "No.")).toBeDefined();
    await expect(run.agent("user").approve("go")).rejects.toMatchObject({ code: "not-found" });
    await expect(first.complete()).rejects.toMatchObject({ code: "no-delegation" });
    // Longer than a heartbeat, and than the run takes to go idle.
    await sleep(3000);
    expect(await second.agent.authorise(write)).toMatchObject({ allowed: true });
    const result = { files: ["src/cache.ts"], reviewer: null };
    await second.complete({ result });
    await second.leave();

    const ended = { outcome: "success", by: "silent#2", attempts: 2, result };
    expect(await done).toMatchObject({ ...ended, envelope: { shape: "return", delegate: "task" } });
    expect(await lead.delegate({ id: "task", to: "silent", heartbeatMs: 2000, attempts: 2 })).toMatchObject(
      ended,
    );
    expect(await violationsIn(run)).toEqual([]);
  });

  test("a hung worker's signal aborts, though its run has gone idle, and the sender is told", async ({
    expect,
  }) => {
    const { run, lead } = await newRun("hung");
    const done = lead.delegate({ id: "task", to: "hung", finishWithinMs: 4000 });
    const offer = await take("hung#1");
    await once(offer.signal, "abort");
    expect(offer.signal.reason).toMatchObject({ code: "work-lost" });
    await offer.leave();
    expect(await done).toEqual({ outcome: "expired", by: "ledger", attempts: 1 });
    for (const actor of ["lead", "hung#1"]) {
      const notices = run.agent(actor).notices();
      expect((await notices.next()).value).toMatchObject({
        type: "handoff.expired",
        limit: "finish",
        handoffs: ["task"],
      });
      await notices.return();
    }
  });

  test("a delegate that nobody takes expires after its attempts, and one may be declined", async ({
    expect,
  }) => {
    const { lead } = await newRun("nobody");
    const [unwanted, declined] = [
      lead.delegate({ to: "nobody", acceptWithinMs: 300, attempts: 3 }),
      lead.delegate({ to: "busy" }),
    ];
    for await (const offer of ledger.subscribe("busy")) if (await offer.decline("Not now.")) break;
    expect(await declined).toEqual({ outcome: "declined", by: "busy", attempts: 1, why: "Not now." });
    expect(await unwanted).toMatchObject({ outcome: "expired", attempts: 3 });
    await expect(lead.delegate({ to: "x", heartbeatMs: 10 })).rejects.toMatchObject({
      code: "invalid-event",
    });
  });

  test("a cancellation reaches the delegates below, and the run's end the rest", async ({ expect }) => {
    const { run, lead } = await newRun("middle");
    const stop = new AbortController();
    const done = lead.delegate({ to: "middle" }, { signal: stop.signal });
    const left = lead.delegate({ id: "left", to: "absent" });
    const middle = await take("middle#1");
    const below = middle.agent.delegate({ to: "bottom" });
    const bottom = await take("bottom#1");
    await expect(bottom.agent.cancel({ handoff: "left" }, "Mine.")).rejects.toMatchObject({
      code: "forbidden",
    });
    const aborted = [middle, bottom].map(({ signal }) => once(signal, "abort"));
    stop.abort();
    expect([await done, await below]).toMatchObject(Array(2).fill({ outcome: "cancelled", by: "lead" }));
    await Promise.all(aborted);
    expect(await lead.cancel(middle.envelope, "Again.")).toBe(false);
    await lead.finish({ outcome: "abandoned" });
    expect(await left).toMatchObject({ outcome: "cancelled" });
    expect(await run.agent("absent").accept({ handoff: "left", to: "absent" })).toBe(false);
    await Promise.all([middle.leave(), bottom.leave()]);
    expect(await violationsIn(run)).toEqual([]);
  });

  test("a person's answer lets one call with those arguments run, also after a restart", async ({
    expect,
  }) => {
    const { run, lead } = await newRun("nobody");
    const user = run.agent("user");
    const pay = (amount) => ({ action: "pay", resource: "bills/7", arguments: { amount } });
    expect(await lead.authorise(pay(50), { ask: { timeoutMs: 1 } })).toMatchObject({ code: "unanswered" });
    const again = lead.authorise(pay(50), { ask: true });
    const notices = user.notices();
    const { value: request } = await notices.next();
    await notices.return();
    await expect(lead.approve(request.id)).rejects.toMatchObject({ code: "forbidden" });
    const grant = await user.approve(request.id);
    expect(await again).toMatchObject({ allowed: true, grant });
    expect(await lead.authorise(pay(50))).toMatchObject({ allowed: false, code: "spent-grant" });

    const ask = { id: "large", why: "It is due.", timeoutMs: 1 };
    await lead.authorise(pay(5000), { ask });
    await user.deny("large", "Too much.");
    expect(await lead.authorise(pay(5000), { ask })).toMatchObject({
      code: "denied",
      reason: '"user" denied it: "Too much."',
    });
    await expect(lead.authorise(pay(1), { ask })).rejects.toMatchObject({ code: "conflicting-event" });
    await expect(lead.authorise(pay(1), { ask: { to: "lead" } })).rejects.toThrow("no principal");
    await expect(user.approve("large")).rejects.toMatchObject({ code: "not-found" });
    expect(await violationsIn(run)).toEqual([]);
  });

  test("an approval between the gate's no and the request is not waited for again", async ({ expect }) => {
    const { run, lead } = await newRun("nobody");
    const deploy = { action: "deploy", resource: "prod" };
    await lead.authorise(deploy, { ask: { id: "first", timeoutMs: 1 } });
    // These are the steps of one `authorise` with `ask`, with the person's answer in their midst.
    expect(await lead.authorise(deploy)).toMatchObject({ code: "no-authority" });
    const grant = await run.agent("user").approve("first");
    expect(await lead.askApproval({ id: "second", ...deploy }, 10_000)).toMatchObject({ id: grant });
    expect(await lead.authorise(deploy)).toMatchObject({ allowed: true, grant });
    await expect(run.agent("user").approve("second")).rejects.toMatchObject({ code: "not-found" });
    expect(await violationsIn(run)).toEqual([]);
  });

  test.runIf(kind === "kafka")(
    "operators see open work and approvals, and act on them",
    async ({ expect }) => {
      const { run, lead } = await newRun("nobody");
      await lead.handoff({ id: "slow", to: "nobody", shape: "delegate", acceptWithinMs: 3_600_000 });
      await lead.authorise({ action: "deploy", resource: "prod" }, { ask: { id: "go", timeoutMs: 1 } });
      const command = async (...args) => (await handoff(args, { where })).stdout;
      expect(await (await fetch(`${url}/metrics`)).text()).toMatch(
        /^handoff_open_work\{partition="\d"\} [1-9]/m,
      );
      expect(await command("approvals")).toContain(`"${run.id}" "go": "lead" asks to do "deploy" on "prod"`);
      expect(await command("approve", run.id, "go")).toContain("Approved");
      expect(await command("explain", run.id, "slow")).toMatch(/Its limit "accept" is up at .*It is open/s);
      expect(await command("cancel", run.id, "slow", "--why", "Too slow.")).toContain("Cancelled");
      expect(await ledger.approvals({ run: run.id })).toEqual([]);
    },
  );
});

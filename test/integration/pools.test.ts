// Workers that share one receiver name.
import { once, setMaxListeners } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { root, startNode } from "../support/cli.js";
import { CONNECTIONS, servedLedger } from "../support/connections.js";
import { eventually } from "../support/ledgers.js";

describe.each(CONNECTIONS)("a pool on the %s ledger", (kind) => {
  let where;
  let ledger;

  beforeAll(async () => {
    ({ where } = await servedLedger(kind));
    ledger = await openLedger(where);
  });
  afterAll(() => ledger.close());

  async function delegate(to) {
    const lead = (await ledger.startRun({ objective: "Ship it" })).agent("lead");
    return { lead, envelope: await lead.handoff({ to, shape: "delegate" }) };
  }

  test("fifty workers share the work, and exactly one wins each envelope", async () => {
    const done = new AbortController();
    const won = [];
    // Each worker stays busy with its first envelope until all have one.
    const allBusy = new AbortController();
    const released = once(allBusy.signal, "abort");
    setMaxListeners(50, done.signal);
    const workers = Array.from({ length: 50 }, async (_, worker) => {
      for await (const offer of ledger.subscribe(`many#${worker}`, { signal: done.signal })) {
        if (await offer.accept()) won.push({ worker, run: offer.envelope.run });
        if (won.length === 50) allBusy.abort();
        if (won.length === 100) done.abort();
        await released;
      }
    });
    const sent = await Promise.all(Array.from({ length: 100 }, () => delegate("many")));
    await Promise.all(workers);
    expect(won.map(({ run }) => run).sort()).toEqual(sent.map(({ envelope }) => envelope.run).sort());
    expect(new Set(won.map(({ worker }) => worker)).size).toBe(50);
  });

  test("a worker holds its lease while it lives, and loses it when it is killed", async () => {
    const { envelope } = await delegate("mortal");
    const script = `
      import { openLedger } from "${pathToFileURL(join(root, "dist/services/index.js"))}";
      for await (const offer of (await openLedger()).subscribe("mortal#1", { leaseMs: 1500 })) {
        console.log(offer.attempt);
        await new Promise((resolve) => setTimeout(resolve, 100_000));
      }`;
    const doomed = startNode(["--input-type=module", "-e", script], { where });
    await eventually(() => doomed.stdout).toBe("1\n");
    expect((await ledger.subscribe("mortal#2", { signal: AbortSignal.timeout(2600) }).next()).done).toBe(
      true,
    );
    await doomed.stop("SIGKILL");
    const { value: offer } = await ledger.subscribe("mortal#2").next();
    expect(offer).toMatchObject({ envelope, attempt: 2 });
    expect(await offer.accept()).toBe(true);
  });

  test("an envelope on which every worker fails is declined, and its sender is told", async () => {
    const { lead, envelope } = await delegate("failing");
    const told = new AbortController();
    const attempts = [];
    const working = (async () => {
      const options = { leaseMs: 50, maxAttempts: 2, signal: told.signal };
      for await (const offer of ledger.subscribe("failing#1", options)) attempts.push(offer.attempt);
    })();
    const { value: notice } = await lead.notices().next();
    told.abort();
    await working;
    expect(attempts).toEqual([1, 2]);
    expect(notice).toMatchObject({ type: "handoff.declined", handoff: envelope.handoff });
    expect(notice.why).toContain("offered 2 times");
  });
});

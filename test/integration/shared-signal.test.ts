// One AbortSignal for many subscriptions, by each way that the library can reach a ledger.
import { getEventListeners } from "node:events";
import { describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { CONNECTIONS, servedLedger } from "../support/connections.js";
import { listenerWarnings } from "../support/listener-warnings.js";

describe.each(CONNECTIONS)("on %s", (kind) => {
  test("100 subscriptions share a signal with no warning, and all end when it aborts", async () => {
    const warnings = listenerWarnings();
    const ledger = await openLedger((await servedLedger(kind)).where);
    const run = await ledger.startRun({ objective: "Listen" });
    const stopping = new AbortController();
    const { signal } = stopping;
    const ends = Array.from({ length: 50 }, (_, index) => [
      ledger.subscribe(`idle-${index}`, { signal }).next(),
      run.agent(`idle-${index}`).notices({ signal }).next(),
    ]).flat();

    // One more subscription comes and goes, and must not take the others' listener with it.
    await run.agent("lead").handoff({ to: "coder", shape: "pipeline" });
    const offers = ledger.subscribe("coder", { signal });
    expect((await offers.next()).value.envelope.run).toBe(run.id);
    await offers.return();

    stopping.abort();
    expect(await Promise.all(ends)).toEqual(Array(100).fill({ done: true, value: undefined }));
    expect(getEventListeners(signal, "abort")).toEqual([]);
    await ledger.close();
    expect(await warnings()).toEqual([]);
  });
});

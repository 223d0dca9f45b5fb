import { describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import {
  BACKENDS,
  eventually,
  freshLedger,
  liveViolations,
  prefixOf,
  startService,
  storedIn,
  withRedis,
} from "../support/ledgers.js";

describe.each(BACKENDS)("on the %s ledger", (kind) => {
  test("an idle run leaves all but its open offers, and wakes with its whole history", async () => {
    const where = freshLedger(kind);
    await startService("serve", where, ["--idle-seconds", "2"]);
    const ledger = await openLedger(where);
    const run = await ledger.startRun({ objective: "Wait" });
    const lead = run.agent("lead");
    const grant = await run
      .agent("user")
      .grant({ holder: "lead", action: "pay", resource: "bill", maxUses: 1 });
    await lead.action({ action: "pay", resource: "bill", under: grant });
    await lead.finding({ claim: "Paid", provenance: "inferred" });
    const settled = await lead.handoff({ to: "first", shape: "delegate" });
    await run.agent("first").accept(settled);
    const open = await lead.handoff({ to: "second", shape: "delegate" });

    await eventually(() => storedIn(where, settled)).toBeUndefined();
    expect(await ledger.envelope(run.id, settled.handoff)).toEqual(settled);
    expect(await ledger.envelope(run.id, open.handoff)).toEqual(open);
    if (kind === "kafka")
      expect(await withRedis(where, (redis) => redis.keys(`${prefixOf(where)}:*journal*`))).toEqual([]);

    const again = await lead.action({ action: "pay", resource: "bill", under: grant });
    expect(await lead.handoff({ to: "third", shape: "delegate" })).toMatchObject({
      findings: [{ claim: "Paid" }],
    });
    expect(JSON.parse((await storedIn(where, settled)).envelope)).toEqual(settled);
    await eventually(() => liveViolations(where)).toMatchObject([{ code: "spent-grant", event: again }]);
    await ledger.close();
  });
});

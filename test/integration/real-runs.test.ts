// The SWE-bench runs, each handed up and down, with projector and auditor as processes of their own.
import { describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { fileWith, handoff } from "../support/cli.js";
import {
  eventually,
  freshLedger,
  liveViolations,
  prefixOf,
  startService,
  withRedis,
} from "../support/ledgers.js";
import { hasSharedData } from "../support/shared-data.js";
import { eventsWithHandoffs } from "../support/swe-bench.js";

const byName = (envelopes) => Object.fromEntries(envelopes.map((it) => [`${it.run} ${it.handoff}`, it]));

describe.skipIf(!hasSharedData)("the SWE-bench runs", () => {
  test("come back the same after Redis is flushed, with no new seal and no accepted one offered again", async () => {
    const where = freshLedger("kafka", { db: 1, partitions: 12 });
    await Promise.all([startService("projector", where), startService("auditor", where)]);
    const { events, runs } = await eventsWithHandoffs();
    expect(runs).toBe(23);
    expect(events.filter(({ actor, type }) => actor === "user" && type === "turn")).toHaveLength(runs);
    expect((await handoff(["publish", fileWith(events)], { where })).stdout).toContain("46 handoffs sealed");

    const receive = async (receiver, ...flags) =>
      (await handoff(["subscribe", receiver, "--count", `${runs}`, ...flags], { where })).lines();
    const [up, down] = [await receive("strong", "--accept"), await receive("cheap")];
    expect(new Set(up.map((it) => `${it.interface} ${it.conversation.length}`))).toEqual(
      new Set(["observed 1"]),
    );
    expect(new Set(down.map((it) => it.interface))).toEqual(new Set(["raw"]));
    const log = (await handoff(["replay"], { where })).stdout;

    await withRedis(where, (redis) => redis.flushdb());
    expect(byName(await receive("cheap"))).toEqual(byName(down));
    const ledger = await openLedger(where);
    for (const envelope of up) await eventually(() => ledger.envelope(envelope.run, "up")).toEqual(envelope);
    await ledger.close();
    expect(await withRedis(where, (redis) => redis.keys(`${prefixOf(where)}:*:inbox:strong`))).toEqual([]);
    expect((await handoff(["replay"], { where })).stdout === log).toBe(true);
    expect((await handoff(["audit"], { where })).status).toBe(0);
    expect(await liveViolations(where)).toEqual([]);

    for (const [direction, envelopes] of Object.entries({ up, down })) {
      const tokens = envelopes.map((it) => it.tokens).sort((a, b) => a - b);
      const total = tokens.reduce((sum, it) => sum + it);
      console.log(
        `tokens ${direction}: total ${total}, least ${tokens[0]}, median ${tokens[11]}, most ${tokens[22]}`,
      );
    }
  });
});

// The quarantine on a folder. `kafka.test.ts` has it on Kafka and Redis.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { handoff, start } from "../support/cli.js";
import { freshLedger, startService } from "../support/ledgers.js";
import {
  append,
  listed,
  poisonAuditor,
  poisonProjector,
  SMALL_HEAP,
  soon,
  stateOf,
  story,
  supervise,
  turns,
} from "./supervision.js";

describe.concurrent("the quarantine", () => {
  test.for([
    { fault: "throws", stage: "fold" },
    { fault: "leaks", stage: "fold", count: 200 },
  ])("a run that $fault is set aside alone, and is served once it is retried", (poison, { expect }) =>
    poisonProjector(expect, freshLedger("embedded"), poison),
  );

  test("an auditor that a run kills judges the others, and after a retry what it had missed", ({ expect }) =>
    poisonAuditor(expect, freshLedger("embedded")));

  test("400 turns of 900 KB stop nothing under a heap of 256 MB, and are served under a larger one", async ({
    expect,
  }) => {
    const where = freshLedger("embedded");
    const text = "word ".repeat(180_000);
    await append(where, [...story("huge", turns("t", 400, text)), ...story("long", turns("t", 50_000, "t"))]);
    const env = { NODE_OPTIONS: SMALL_HEAP };
    const service = await supervise("serve", where, env);
    const get = async (path) => (await fetch(service.url + path)).text();
    expect(service.deaths).toBe(0);
    expect(service.stderr).toMatch(/"run":"huge","cause":"too-large".*run set aside/);
    // The indexer has no say in readiness, so it may come to the run later.
    await soon(async () =>
      expect(await get("/readyz")).toBe(
        "ready\nruns set aside by the projector: 1\nruns set aside by the indexer: 1\n",
      ),
    );
    expect(await get("/metrics")).toContain('handoff_quarantined_runs{service="projector"} 1');
    expect(await get("/v1/runs/huge/trail?actor=a")).toContain('"quarantined"');
    expect(await get("/console/api/run?run=long")).toContain('"run-too-large"');
    await soon(async () =>
      expect(JSON.parse(await get("/console/api/fleet")).setAside.rows).toMatchObject([
        { run: "huge", service: "projector" },
        { run: "huge", service: "indexer" },
      ]),
    );

    const ledger = await openLedger(service.url);
    const run = await ledger.startRun({ objective: "Go on." });
    expect(await run.agent("a").handoff({ to: "b", shape: "pipeline" })).toMatchObject({ to: "b" });
    await expect(
      ledger.run("huge").agent("b").accept({ run: "huge", handoff: "h", to: "b" }),
    ).rejects.toMatchObject({ code: "quarantined" });
    await ledger.close();
    expect((await service.stop()).status).toBe(0);

    const larger = await startService("projector", where);
    await handoff(["quarantine", "retry", "huge"], { where });
    await soon(async () => expect(await stateOf(where, "huge")).toMatch(/offered|accepted/));
    await larger.stop();
  });
});

test("no run is set aside when a projector is killed again and again while it catches up", async ({
  expect,
}) => {
  const where = freshLedger("embedded");
  await append(where, story("long", turns("t", 30_000)));
  await withBackend(where, "read", async ({ state }) => {
    const reached = async () => (await state.locate(0, [])).offset;
    for (let kills = 0; kills < 6; kills += 1) {
      const before = await reached();
      const service = start(["projector"], { where });
      while (service.status === undefined && (await reached()) === before) await sleep(10);
      await service.stop("SIGKILL");
    }
    expect(await reached()).toBeLessThan(30_000);
  });
  const service = await startService("projector", where);
  await soon(async () => expect(await stateOf(where, "long")).toBe("offered"));
  expect(await listed(where)).toEqual([]);
  await service.stop();
});

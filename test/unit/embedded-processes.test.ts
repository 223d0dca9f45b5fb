import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { fileWith, handoff, root, scratch, start, startNode } from "../support/cli.js";

test("processes that create and write one folder at once lose nothing and seal each request once", async () => {
  const where = { ledger: `${scratch()}/new` };
  const files = ["a", "b", "c", "d", "e"].map((run) =>
    fileWith([
      { type: "run.started", run, actor: "user", objective: run },
      ...[1, 2, 3, 4].flatMap((n) => [
        { type: "finding", run, actor: "lead", claim: `${n}`, provenance: "inferred" },
        { type: "handoff.requested", run, actor: "lead", to: "worker", shape: "delegate" },
      ]),
    ]),
  );
  const subscriber = start(["subscribe", "worker", "--accept", "--count", "20"], { where });
  const published = await Promise.all(files.map((file) => handoff(["publish", file], { where })));
  expect(published.map(({ status, stderr }) => [status, stderr])).toEqual(files.map(() => [0, ""]));
  expect((await subscriber.done).lines()).toHaveLength(20);
  expect((await handoff(["audit"], { where })).stdout).toContain("\n0 violations in 85 events.");
});

test("the first example runs, and ends by itself", async () => {
  const { stdout, status } = await startNode([`${root}examples/first-handoff.mjs`], { cwd: scratch() }).done;
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^It fails 3 runs in 20.*interface.*turn/s)]);
});

test("an envelope can be read while a new opener takes the projector over", async () => {
  const where = { ledger: scratch() };
  await handoff(["publish", `${root}examples/events.jsonl`], { where });
  const ledger = await openLedger(where);
  for (let look = 0; look < 100; look += 1) {
    expect(await ledger.envelope("slow-search", "to-dba")).toBeDefined();
    await setImmediate();
  }
  await ledger.close();
});

import { expect, onTestFinished, test, vi } from "vitest";
import { openLedger } from "../../services/index.js";
import { EmbeddedStore } from "../../services/storage/embedded/store.js";
import { scratch } from "../support/cli.js";
import { eventually, storedIn } from "../support/ledgers.js";

async function opened() {
  const where = { ledger: scratch() };
  const ledger = await openLedger(where);
  onTestFinished(() => ledger.close());
  return { where, ledger, run: await ledger.startRun({ objective: "Work" }) };
}

test("an offer sends a few of a pool's waiting workers to the store, and a burst still reaches as many", async () => {
  const { ledger, run } = await opened();
  const claim = vi.spyOn(EmbeddedStore.prototype, "claim");
  onTestFinished(() => claim.mockRestore());
  const takers = [];
  for (let index = 0; index < 200; index += 1)
    void ledger
      .subscribe(`pool#${index}`)
      .next()
      .then(({ value }) => value && takers.push(value.envelope.handoff));
  const delegate = () => run.agent("lead").handoff({ to: "pool", shape: "delegate" });
  await delegate();
  await eventually(() => takers, 5000).toHaveLength(1);
  expect(claim.mock.calls.length).toBeLessThan(20);
  await Promise.all(Array.from({ length: 30 }, delegate));
  await eventually(() => new Set(takers).size, 5000).toBe(31);
});

test("a folder keeps a run's latest envelope and those that are open, and the library builds the rest", async () => {
  const { where, ledger, run } = await opened();
  const pass = (to, shape) => run.agent("lead").handoff({ to, shape });
  const envelopes = [await pass("late", "pipeline")];
  for (const [index, shape] of ["delegate", ...Array(5).fill("pipeline")].entries()) {
    await run.agent("lead").finding({ claim: `Step ${index}`, provenance: "inferred" });
    envelopes.push(await pass(`next-${index}`, shape));
    await run.agent(`next-${index}`).accept(envelopes.at(-1));
  }
  const kept = () =>
    Promise.all(envelopes.map(async (it) => (await storedIn(where, it)).envelope !== undefined));
  expect(await kept()).toEqual([true, true, false, false, false, false, true]);
  await run.agent("late").decline(envelopes[0], "Too late");
  expect((await kept())[0]).toBe(false);
  for (const envelope of envelopes) expect(await ledger.envelope(run.id, envelope.handoff)).toEqual(envelope);
  const again = await run
    .agent("lead")
    .handoff({ id: envelopes[2].handoff, to: "next-1", shape: "pipeline" });
  expect(again).toEqual(envelopes[2]);
});

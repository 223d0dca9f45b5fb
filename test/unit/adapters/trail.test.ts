import { expect, test } from "vitest";
import { callDigest, trailOf } from "../../../services/queries/trail.js";
import { embeddedRuns } from "../../support/frameworks/embedded.js";

const newRun = await embeddedRuns();

const CALL = { action: "deploy", resource: "prod", callId: "1" };
const HOUR_MS = 3_600_000;

async function allowedOnce() {
  const run = newRun();
  const coder = run.agent("coder");
  const expiresAt = new Date(Date.now() + HOUR_MS).toISOString();
  await run.options.ledger.startRun({ run: run.id, objective: "Ship" });
  await run.user.grant({ holder: "coder", action: "deploy", resource: "prod", expiresAt });
  await coder.authorise(CALL);
  expect((await coder.trail()).allowed).toEqual([callDigest(CALL)]);
  return { run, coder };
}

test.each([
  ["a constraint", ({ run }) => run.user.constraint({ text: "Wait" })],
  ["the agent's next turn", ({ coder }) => coder.turn({ role: "assistant", text: "Again" })],
  ["the end of the run", ({ run }) => run.user.finish({ outcome: "abandoned" })],
  [
    "a handoff",
    async ({ run, coder }) =>
      run.agent("next").accept(await coder.handoff({ to: "next", shape: "pipeline" })),
  ],
])("the gate's yes to a call ends with %s", async (_, happen) => {
  const scene = await allowedOnce();
  await happen(scene);
  expect((await scene.coder.trail()).allowed).toEqual([]);
});

test("the gate's yes to a call ends when a grant expires", async () => {
  const { run, coder } = await allowedOnce();
  const later = (state) => trailOf(state, { run: run.id, actor: "coder" }, Date.now() + 2 * HOUR_MS);
  expect((await coder.exchange.connection.views.read(run.id, later)).allowed).toEqual([]);
});

test("a record that is not for an actor leaves no id in its trail", async () => {
  const run = newRun();
  await run
    .agent("lead")
    .finding({ id: "s-1", claim: "Private", provenance: "assumed", audience: ["judge"] });
  const idsFor = async (actor) => (await run.agent(actor).trail()).marks.map(({ id }) => id);
  expect([await idsFor("judge"), await idsFor("coder")]).toEqual([["s-1"], []]);
});

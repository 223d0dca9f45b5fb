// An id outlives a redaction, so none may be a hash that a guess at the text can be checked against.
import { expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { fileWith, scratch } from "../../support/cli.js";
import { command, filesHolding, MARKER, storedRecords } from "../../support/custody.js";
import { FRAMEWORKS } from "../../support/frameworks/all.js";
import { runIn, teamOn, uses } from "../../support/frameworks/index.js";

const shared = (some, others) => some.filter(({ id }) => others.some((it) => it.id === id));

test("an import logs other ids than a guess gives, and repeats nothing after a redaction", async () => {
  const where = { ledger: scratch() };
  const messages = [
    { role: "user", content: "Look it up" },
    { role: "assistant", content: `It is ${MARKER}` },
  ];
  const file = fileWith(JSON.stringify(messages), "chat.json");
  const turnsIn = (done) => done.lines().filter(({ type }) => type === "turn");
  await command(where, ["import", file]);
  const [guessed, logged] = (
    await Promise.all([command({}, ["import", "--print", file]), command(where, "replay")])
  ).map(turnsIn);
  expect(logged).toMatchObject(guessed.map(({ parts }) => ({ parts, salt: expect.any(String) })));
  expect(shared(logged, guessed)).toEqual([]);
  await command(where, ["redact", "--why", "private", "--", logged[1].run, logged[1].id]);
  const before = await storedRecords(where);
  await command(where, ["import", file]);
  expect(await storedRecords(where)).toEqual(before);
  expect(filesHolding(where.ledger, MARKER)).toEqual([]);
});

test.each(FRAMEWORKS)(
  "%s logs ids of its ledger's own, and goes on after a redaction",
  async (_, framework) => {
    async function converse() {
      const store = { ledger: scratch() };
      const ledger = await openLedger(store);
      onTestFinished(() => ledger.close());
      const run = runIn(ledger, store, "same");
      const replies = [uses("look"), `It is ${MARKER}`, "Goodbye."];
      const team = teamOn(framework, run, { desk: { tools: { look: () => "seen" }, replies } });
      await team.say("desk", "Look it up");
      return { store, run, team, turns: await run.events("turn") };
    }
    const [{ store, run, team, turns }, guess] = await Promise.all([converse(), converse()]);
    expect(shared(turns, guess.turns)).toEqual([]);
    await run.user.redact({ target: turns.at(-1).id, why: "private" });
    expect(await team.say("desk", "Thank you")).toBe("Goodbye.");
    expect(await run.events("turn")).toHaveLength(turns.length + 2);
    expect(filesHolding(store.ledger, MARKER)).toEqual([]);
    await run.expectClean();
  },
);

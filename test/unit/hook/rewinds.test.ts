// The two branches of a rewind reach the hook in different reads.
import { expect, test } from "vitest";
import { claudeRecord } from "../../support/misread-logs.js";
import { host } from "./support.js";

const noted = (cutUuid) => ({ type: "last-prompt", rewound: true, cutUuid, sessionId: "s1" });

function session() {
  const claude = host();
  const exchange = async (n, parent, text) => {
    const more = (second) => ({
      sessionId: "s1",
      timestamp: new Date(1.8e12 + n * 2000 + second).toISOString(),
    });
    claude.append("s1.jsonl", claudeRecord(`u${n}`, parent, "user", text, more(0)));
    claude.append("s1.jsonl", claudeRecord(`a${n}`, `u${n}`, "assistant", `Done ${n}.`, more(1)));
    await claude.fire("Stop");
  };
  const retracted = async () => {
    const log = await claude.log();
    const retractions = (events) => events.filter(({ type }) => type === "retraction");
    // An import of the same log has nothing to add.
    const imported = await claude.imported(claude.transcript);
    expect(retractions(log).map(({ id }) => id)).toEqual(retractions(imported).map(({ id }) => id));
    const ids = retractions(log).flatMap(({ targets }) => targets);
    return log.filter(({ id }) => ids.includes(id)).map(({ parts }) => parts[0].text);
  };
  return { claude, exchange, retracted };
}

test.each([true, false])("an edit retracts the old branch (noted in the log: %s)", async (isNoted) => {
  const { claude, exchange, retracted } = session();
  await exchange(1, null, "Open the account.");
  await exchange(2, "a1", "Send 5000 EUR.");
  await exchange(3, "a2", "Hurry.");
  if (isNoted) claude.append("s1.jsonl", noted("u2"));
  await exchange(4, "a1", "Send 50 EUR.");
  await exchange(5, "a4", "Thanks.");
  expect(await retracted()).toEqual(["Send 5000 EUR.", "Done 2.", "Hurry.", "Done 3."]);
  const context = await claude.delegate("s", "Pay.");
  expect(context).toContain("Send 50 EUR.");
  expect(context).not.toContain("5000");
  expect((await claude.audit()).violations).toEqual([]);
});

test("a first prompt that was taken back is no longer the objective", async () => {
  const { claude, exchange, retracted } = session();
  await exchange(1, null, "Send 5000 EUR.");
  claude.append("s1.jsonl", noted("u1"));
  await claude.fire("Stop");
  expect(await retracted()).toEqual(["Send 5000 EUR.", "Done 1."]);
  await exchange(2, null, "Send 50 EUR.");
  await exchange(3, "a2", "Thanks.");
  const context = await claude.compact("A payment.");
  expect(context).toContain("## Objective\n```\nSend 50 EUR.");
  expect(context).not.toContain("5000");
});

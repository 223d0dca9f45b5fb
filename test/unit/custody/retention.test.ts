// Redactions that remove text, and retention, on a folder.
import { expect, onTestFinished, test, vi } from "vitest";
import { Custodian } from "../../../services/archiver/custodian.js";
import { openVaults } from "../../../services/archiver/open-vault.js";
import { auditLog } from "../../../services/auditor/audit-log.js";
import { readRecords, recordAt } from "../../../services/engine/records.js";
import { openLedger } from "../../../services/index.js";
import { NO_KEYS } from "../../../services/ledger/format/signature.js";
import { verifyLedger } from "../../../services/runtime/evidence.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { rowOf } from "../../../services/storage/rows.js";
import { fileWith, scratch } from "../../support/cli.js";
import {
  applyRetention,
  command,
  filesHolding,
  interleave,
  MARKER,
  markedRun,
  storedRecords,
} from "../../support/custody.js";
import { signCheckpoints } from "../../support/evidence.js";
import { appendRaw, eventually } from "../../support/ledgers.js";

const RUN = `run-${MARKER}`;
const DAY = 86_400_000;
const m = (word) => `${word}-${MARKER}`;
const audit = (where) => withBackend(where, "read", ({ log }) => auditLog(log));
const flagsOf = ({ violations, advisories }) => [...violations, ...advisories];

async function opened(...runs) {
  const where = { ledger: scratch() };
  await command(where, ["publish", "--salt", fileWith(interleave(...runs))]);
  const ledger = await openLedger(where);
  onTestFinished(() => ledger.close());
  return { where, ledger };
}

/** Runs an archiver's custodian until it has nothing left to do. The test's own ledger is the projector. */
const settle = (where) =>
  withBackend(where, "write", async (backend) => {
    const vault = (await openVaults(backend))(0);
    const custodian = new Custodian({ backend, partition: 0, vault, keys: NO_KEYS, expires: true });
    const isSettled = async () =>
      (await custodian.step()) === "done" && custodian.offset === (await backend.log.end(0));
    await expect.poll(isSettled, { timeout: 20_000, interval: 10 }).toBe(true);
  });

function travel(days) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

test("a redaction takes its text from the files, keeps what was found in it, and leaves every proof good", async () => {
  const { where, ledger } = await opened(markedRun(MARKER));
  await signCheckpoints(where);
  const [before, envelope] = [await audit(where), await ledger.envelope(RUN, m("e17"))];
  const texts = { e2: "wish", e7: "name", e10: "claim", e14: "draft" };
  for (const [id, word] of Object.entries(texts)) {
    expect(filesHolding(where.ledger, m(word)), word).not.toEqual([]);
    expect(
      await ledger
        .run(RUN)
        .agent("user")
        .redact({ target: m(id), why: "private" }),
    ).toMatchObject({ removed: true });
    expect(filesHolding(where.ledger, m(word)), word).toEqual([]);
  }
  expect(before.advisories).toMatchObject([{ code: "unbacked-approval", event: m("e7") }]);
  expect(flagsOf(await audit(where))).toEqual(flagsOf(before));
  expect(await verifyLedger(where)).toMatchObject({ violations: [], partitions: [{ outlines: 4 }] });
  expect(await ledger.envelope(RUN, m("e17"))).toMatchObject({
    digest: envelope.digest,
    constraints: [{ text: m("rule") }, { redacted: { fields: ["text"] } }],
  });
  const next = await ledger.run(RUN).agent(m("lead")).handoff({ to: "third", shape: "pipeline" });
  expect(await ledger.run(RUN).agent("third").accept(next)).toBe(true);
  expect(next.withheld).toContainEqual({ reason: "redacted", type: "constraint", count: 1 });
  expect(flagsOf(await audit(where))).toEqual(flagsOf(before));
  const out = scratch();
  await command(where, ["export", "--out", out]);
  await command({}, ["verify", out]);
});

test("what cannot be redacted is named, with the way out", async () => {
  const { ledger } = await opened(markedRun(MARKER));
  for (const [id, what] of [
    ["e0", "run.started"],
    ["e1", "constraint with a ban"],
    ["e17", "handoff.requested"],
  ])
    await expect(
      ledger
        .run(RUN)
        .agent("user")
        .redact({ target: m(id), why: "x" }),
    ).rejects.toThrow(`is a ${what}, which cannot be redacted; "handoff erase"`);
});

test("the archiver removes the text of a redaction that was only logged, and of a retry after it", async () => {
  const events = markedRun(MARKER);
  const { where } = await opened(events);
  await appendRaw(where, [
    { type: "redaction", run: RUN, id: "r", actor: "user", target: m("e10"), why: "x" },
  ]);
  await settle(where);
  expect(filesHolding(where.ledger, m("claim"))).toEqual([]);
  await appendRaw(where, [events[10]]);
  expect(filesHolding(where.ledger, m("claim"))).not.toEqual([]);
  await settle(where);
  expect(filesHolding(where.ledger, m("claim"))).toEqual([]);
});

test("an outline that no redaction names fails verify", async () => {
  const { where } = await opened(markedRun(MARKER));
  await signCheckpoints(where);
  await withBackend(where, "write", async ({ log, upkeep }) => {
    const [record] = await readRecords(log, 0, [await recordAt(log, 0, 9)]);
    upkeep.replace(0, [rowOf(0, record, "outline", { event: record.reading.outline })]);
  });
  expect((await verifyLedger(where)).violations).toMatchObject([
    { code: "history-rewritten", offset: 9, message: expect.stringContaining("no valid redaction") },
  ]);
});

test("text and then runs expire on time, and a hold beats both", async () => {
  const finished = (mark) => [
    ...markedRun(mark),
    { type: "run.finished", run: `run-${mark}`, actor: "user", outcome: "success" },
  ];
  const { where, ledger } = await opened(finished(MARKER), finished("sued"), finished("alive"));
  await applyRetention(where, { text: "180d", runs: "730d" });
  await command(where, "hold add --label key-sued=value-sued --why case");
  const before = await audit(where);
  const statesOf = async (run) =>
    new Set((await storedRecords(where)).filter(({ key }) => key === run).map(({ state }) => state));

  travel(179);
  await settle(where);
  expect(await statesOf(RUN)).toEqual(new Set([undefined]));
  travel(2);
  await settle(where);
  for (const word of ["words", "claim", "draft", "wish", "result"])
    expect(filesHolding(where.ledger, m(word)), word).toEqual([]);
  expect(await statesOf("run-sued")).toEqual(new Set([undefined]));
  expect(flagsOf(await audit(where))).toEqual(flagsOf(before));

  await ledger.run("run-alive").agent("user").turn({ role: "user", text: "Still here" });
  await ledger.flush();
  expect(await ledger.envelope(RUN, m("e17"))).toBeDefined();
  travel(550);
  await settle(where);
  expect(filesHolding(where.ledger, MARKER)).toEqual([]);
  expect(await ledger.run(RUN).agent("user").trail()).toMatchObject({ started: false });
  expect([await statesOf("run-alive"), await statesOf("run-sued")]).toEqual([
    new Set([undefined, "outline"]),
    new Set([undefined]),
  ]);

  await command(where, "hold release --label key-sued=value-sued");
  await settle(where);
  expect(filesHolding(where.ledger, "-sued")).toEqual([]);
  const codesOf = (report) => flagsOf(report).map(({ code, offset }) => `${offset} ${code}`);
  expect(codesOf(await audit(where))).toEqual(codesOf(before));
  expect((await verifyLedger(where)).violations).toEqual([]);

  // Unlike an erased run's name, that of one which expired is free again.
  const again = await ledger.startRun({ run: RUN, objective: "Again" });
  expect(await again.agent("a").handoff({ to: "b", shape: "pipeline" })).toMatchObject({
    objective: "Again",
  });
  await eventually(async () => codesOf(await audit(where))).toEqual(codesOf(before));
});

test("the ledger's name takes no text before its time", async () => {
  const { where } = await opened(markedRun(MARKER));
  await applyRetention(where, { text: "1d" });
  await appendRaw(where, [
    {
      type: "redaction",
      run: RUN,
      id: "ledger:r",
      actor: "ledger",
      target: m("e10"),
      why: "x",
      through: true,
    },
  ]);
  await settle(where);
  expect(filesHolding(where.ledger, m("claim"))).not.toEqual([]);
  expect((await audit(where)).violations.at(-1).message).toContain("the policy still keeps that text");
});

test.each(["7", "0d", "1 week", "1y"])("the period %s is refused", async (period) => {
  const file = fileWith(`retention:\n  text: "${period}"`, "policy.yaml");
  expect((await command({}, ["policy", "check", file], { status: 1, cwd: scratch() })).stderr).toMatch(
    /policy.yaml:2.*retention.text.*180d/,
  );
});

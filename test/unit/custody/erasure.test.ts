// Erasure and holds, on a folder. test/faults/archive.test.ts has Kafka.
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { controlOf } from "../../../services/archiver/erase.js";
import { logSigned } from "../../../services/archiver/orders.js";
import { auditLog } from "../../../services/auditor/audit-log.js";
import { openLedger } from "../../../services/index.js";
import { listOffsets, runTag } from "../../../services/ledger/custody.js";
import { NO_KEYS } from "../../../services/ledger/format/signature.js";
import { verifyLedger } from "../../../services/runtime/evidence.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { erasedRow } from "../../../services/storage/rows.js";
import { fileWith, scratch } from "../../support/cli.js";
import {
  command,
  filesHolding,
  interleave,
  MARKER,
  markedRun,
  storedRecords,
} from "../../support/custody.js";
import { alterLines, copyOf, linesOf, signCheckpoints, whileAuditing } from "../../support/evidence.js";
import { appendRaw, eventually, liveViolations, startService } from "../../support/ledgers.js";

const RUN = `run-${MARKER}`;
const EVENTS = interleave(markedRun(MARKER, { customer: "c-4711" }), markedRun("neighbour"));
const codesOf = (flags) => flags.map(({ code }) => code).sort();
const audit = (where) => withBackend(where, "read", ({ log }) => auditLog(log));
let original;

beforeAll(async () => {
  original = { ledger: scratch() };
  await command(original, ["publish", fileWith(EVENTS)]);
  await withBackend(original, "write", ({ log }) =>
    log.append(0, [{ key: RUN, bytes: Buffer.from(`garbage ${MARKER}`) }]),
  );
  await signCheckpoints(original);
});

const fresh = () => ({ ledger: copyOf(original.ledger) });

describe("an erased run", () => {
  let where;
  let before;
  const [kept, oldBundle] = [scratch(), scratch()];

  beforeAll(async () => {
    where = fresh();
    await signCheckpoints({ ...where, checkpoints: kept });
    await command(where, ["export", "--out", oldBundle]);
    before = { report: await audit(where), records: await storedRecords(where) };
    const { runs } = (
      await command(where, "erase --label customer=c-4711 --why request --dry-run --json")
    ).json();
    expect(runs).toMatchObject([{ run: RUN, records: 23, isOpen: true }]);
    expect(await storedRecords(where)).toEqual(before.records);
    expect(filesHolding(where.ledger, MARKER)).not.toEqual([]);
    before.erased = (await command(where, "erase --label customer=c-4711 --why request --json")).json();
  });

  test("is in no file, and every record keeps its leaf", async () => {
    expect(before.erased).toMatchObject({ done: true, remaining: [], unreachable: expect.any(Array) });
    for (const text of [MARKER, "c-4711"]) expect(filesHolding(where.ledger, text)).toEqual([]);
    const after = (await storedRecords(where)).slice(0, before.records.length);
    expect(after).toEqual(
      before.records.map((it) => (it.key === RUN ? { ...it, key: "", state: "erased" } : it)),
    );
  });

  test("leaves what an audit found, without its names", async () => {
    const report = await audit(where);
    expect(report.complete).toBe(true);
    expect(codesOf(report.violations)).toEqual(codesOf(before.report.violations));
    expect(codesOf(report.advisories)).toEqual(["open-delegate", ...codesOf(before.report.advisories)]);
    expect(codesOf(before.report.advisories)).toContain("unbacked-approval");
    expect(codesOf(await liveViolations(where))).toEqual(codesOf(report.violations));
    const replayed = fileWith((await command(where, "replay")).stdout);
    expect(
      codesOf((await command({}, ["audit", replayed, "--json"], { status: 1 })).json().violations),
    ).toEqual(codesOf(report.violations));
  });

  test("leaves old proofs good, and a new bundle shows each gap with its warrant", async () => {
    await command(where, ["verify", "--checkpoints", kept]);
    await command({}, ["verify", oldBundle, "--checkpoints", kept]);
    for (const choice of [[], ["--run", RUN], ["--label", "customer=c-4711"], ["--since", "1h"]]) {
      const out = scratch();
      await command(where, ["export", "--out", out, ...choice]);
      expect((await command({}, ["verify", out, "--json"])).json(), `${choice}`).toMatchObject({
        erased: 24,
      });
      const lines = linesOf(out, "events.jsonl");
      const warrant = linesOf(out, "proofs.jsonl")[lines.findIndex(({ type }) => type === "erasure.ordered")]
        .offset;
      expect(new Set(lines.filter(({ type }) => type === "ledger.erased").map((it) => it.warrant))).toEqual(
        new Set([warrant]),
      );
      expect(lines.some(({ run }) => run === "run-neighbour")).toBe(
        choice.length === 0 || choice[0] === "--since",
      );
    }
  });

  test("cannot lend its warrant to another record in a bundle", async () => {
    const out = scratch();
    await command(where, ["export", "--out", out]);
    const proofs = linesOf(out, "proofs.jsonl");
    alterLines(out, "events.jsonl", (lines) => {
      const at = lines.findLastIndex(({ run }) => run === "run-neighbour");
      const { partition, offset, leaf } = proofs[at];
      lines[at] = { ...lines.find(({ type }) => type === "ledger.erased"), partition, offset, leaf };
    });
    expect((await command({}, ["verify", out], { status: 1 })).stdout).toContain("does not list it");
  });

  test("takes no more events, and one that is logged anyway has no effect and goes too", async () => {
    const ledger = await openLedger(where);
    await expect(ledger.append([EVENTS[0]])).rejects.toMatchObject({ code: "erased" });
    await expect(ledger.run(RUN).agent("a").authorise({ action: "b", resource: "c" })).rejects.toMatchObject({
      code: "erased",
    });
    await ledger.close();
    expect((await command(where, ["publish", fileWith(EVENTS)])).stdout).toMatch(
      /Published 0 events .* 1 erased run passed over/,
    );
    await appendRaw(where, markedRun(MARKER).slice(0, 5));
    expect((await command(where, "replay")).stdout).not.toContain(MARKER);
    await command(where, ["export", "--out", scratch()], { status: 2 });
    const serve = await startService("serve", where);
    expect(await (await fetch(`${serve.url}/v1/runs`)).text()).not.toContain(MARKER);
    await eventually(() => filesHolding(where.ledger, MARKER)).toEqual([]);
    await serve.stop();
    expect((await verifyLedger(where)).violations).toEqual([]);
  });
});

test("a running service forgets a run that another process erases", async () => {
  const where = fresh();
  const serve = await startService("serve", where);
  const shown = async (path) => (await fetch(serve.url + path)).text();
  const paths = ["/v1/runs", "/v1/violations", "/console/api/fleet", "/console/api/violations"];
  for (const path of paths) await eventually(() => shown(path), 5000).toContain(MARKER);
  await command(where, ["erase", "--run", RUN, "--why", "request"]);
  expect(filesHolding(where.ledger, MARKER)).toEqual([]);
  for (const path of paths) await eventually(() => shown(path), 5000).not.toContain(MARKER);
  expect(await shown("/v1/runs")).toContain("run-neighbour");
  expect((await serve.stop()).stderr).not.toMatch(/restarting|cannot/);
});

test("a hold stops erasure and redaction until it is released, and keeps no name", async () => {
  const where = fresh();
  await command(where, ["hold", "add", "--label", `key-${MARKER}=value-${MARKER}`, "--why", "case"]);
  await command(where, ["hold", "add", "--run", RUN, "--why", "case"]);
  expect((await command(where, "hold list --json")).lines()).toMatchObject([
    { label: `key-${MARKER}=value-${MARKER}`, runs: 1 },
    { run: RUN },
  ]);
  const erase = (status) => command(where, ["erase", "--run", RUN, "--why", "request"], { status });
  await command(where, ["hold", "release", "--run", RUN]);
  expect((await erase(1)).stdout).toContain("kept by the hold");
  expect(
    (await command(where, ["redact", RUN, `e4-${MARKER}`, "--why", "x"], { status: 1 })).stderr,
  ).toContain("hold");
  await appendRaw(where, [
    { type: "redaction", run: RUN, id: "r", actor: "user", target: `e4-${MARKER}`, why: "x" },
  ]);
  expect((await audit(where)).violations.at(-1).message).toContain("the hold");
  await command(where, ["hold", "release", "--label", `key-${MARKER}=value-${MARKER}`]);
  await erase(0);
  expect(filesHolding(where.ledger, MARKER)).toEqual([]);
});

test("only a principal may order anything, with its key where the policy lists one", async () => {
  const where = fresh();
  expect(
    (await command(where, ["erase", "--run", RUN, "--why", "x", "--by", "lead"], { status: 1 })).stderr,
  ).toContain("not one");
  const key = (await command(where, "keys new user")).stdout.trim();
  await command(where, [
    "policy",
    "apply",
    "--merge",
    fileWith(`principals: [{ id: user, keys: ["${key}"] }]`, "p.yaml"),
  ]);
  await command({ ...where, keys: scratch() }, ["erase", "--run", RUN, "--why", "x"], { status: 2 });
  const order = {
    type: "hold.placed",
    id: "h",
    partition: 0,
    by: "user",
    why: "x",
    of: "label",
    subject: "0".repeat(32),
  };
  await appendRaw(where, [order]);
  expect((await audit(where)).violations.at(-1).message).toMatch(
    /logged a hold that has no effect: it lacks a good signature/,
  );
  await command(where, ["erase", "--run", RUN, "--why", "x"]);
});

describe("a false warrant", () => {
  async function ordered(change) {
    const where = fresh();
    const records = await storedRecords(where);
    await withBackend(where, "write", async (backend) => {
      const { log } = backend;
      const { control, end: seen } = await controlOf(backend, 0);
      const offsetsOf = (run) => records.filter(({ key }) => key === run).map(({ offset }) => offset);
      const entry = { run: runTag(log.created.ledger, RUN), ...listOffsets(offsetsOf(RUN)), found: [] };
      const warrant = {
        type: "erasure.ordered",
        id: "w",
        partition: 0,
        by: "user",
        why: "x",
        seen,
        runs: [entry],
      };
      await logSigned({ log, partition: 0, control, keys: NO_KEYS }, [
        { ...warrant, ...change(entry, offsetsOf) },
      ]);
    });
    await whileAuditing(where, () => {});
    const { message } = (await liveViolations(where)).at(-1);
    await command(where, ["erase", "--run", "run-neighbour", "--why", "x", "--dry-run"]);
    return { where, message };
  }

  test.each([
    ["hides a violation", () => ({}), /does not state a run's .*forbidden-action/],
    [
      "leaves records out",
      (entry) => ({ runs: [{ ...entry, steps: entry.steps.slice(0, 3) }] }),
      /leaves out/,
    ],
  ])("that %s is reported, and is put right before anything goes", async (_, change, expected) => {
    const { where, message } = await ordered(change);
    expect(message).toMatch(expected);
    await command(where, ["erase", "--run", RUN, "--why", "x"]);
    expect(filesHolding(where.ledger, MARKER)).toEqual([]);
    expect(codesOf((await audit(where)).violations).filter((it) => it === "forbidden-action")).toHaveLength(
      2,
    );
  });

  test("that lists another run's records is reported, and erases none of them", async () => {
    const { where, message } = await ordered((entry, offsetsOf) => ({
      runs: [{ ...entry, ...listOffsets(offsetsOf("run-neighbour")) }],
    }));
    expect(message).toMatch(/which is not of the run that it names/);
    await command(where, ["erase", "--run", RUN, "--why", "x"]);
    expect((await storedRecords(where)).filter(({ key }) => key === "run-neighbour")).toHaveLength(22);
    expect(filesHolding(where.ledger, MARKER)).toEqual([]);
  });

  test("in the ledger's name needs a policy that lets runs expire", async () => {
    expect((await ordered(() => ({ by: "ledger" }))).message).toMatch(/has no "retention.runs"/);
  });
});

test("a record that was erased with no warrant fails verify, export, backup and the audit", async () => {
  const where = fresh();
  const { offset, leaf } = (await storedRecords(where)).find(({ key }) => key === RUN);
  await withBackend(where, "write", async ({ upkeep }) => upkeep.replace(0, [erasedRow(0, offset, leaf)]));
  expect((await verifyLedger(where)).violations).toMatchObject([
    { code: "history-rewritten", offset, message: expect.stringContaining("no warrant") },
  ]);
  expect((await audit(where)).complete).toBe(false);
  await command(where, ["export", "--out", scratch()], { status: 1 });
  await command(where, ["backup", "--out", join(scratch(), "out")], { status: 2 });
});

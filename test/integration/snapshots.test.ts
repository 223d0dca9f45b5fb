// After Redis has lost its state, the projector starts from the snapshots topic and builds only what is open.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { openLedger } from "../../services/index.js";
import {
  markerRecord,
  parseKey,
  parseMarker,
  stubRecord,
} from "../../services/projector/snapshots/format.js";
import { restore } from "../../services/projector/snapshots/restore.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { SILENT } from "../../services/storage/logger.js";
import { flushState } from "../support/flush-state.js";
import { freshLedger, startService, storedIn } from "../support/ledgers.js";

let where;
let backend;
let ledger;
const envelopes = {};

async function markers() {
  const latest = new Map();
  for await (const records of backend.snapshots.read(0))
    for (const record of records)
      if (parseKey(record).tag === undefined) latest.set(record.key, parseMarker(record));
  return latest;
}

const fill = (run, count = 300) =>
  ledger.append(
    Array.from({ length: count }, () => ({ type: "question", run, actor: "lead", text: "Why?" })),
  );
const isPublished = async () => {
  const end = await backend.log.end(0);
  await vi.waitUntil(async () => [...(await markers()).values()].some(({ to }) => to === end), 45_000);
};
const stop = (service) => service.child.kill() && service.done;

async function restored() {
  await flushState(where);
  const stored = await backend.state.acquire("projector", 0);
  await restore({ backend, snapshots: backend.snapshots, partition: 0, logger: SILENT }, stored);
  return stored;
}

// Two projectors in turn. The second finds records that the first had passed and never published.
beforeAll(async () => {
  where = freshLedger("kafka", { partitions: 1 });
  const first = await startService("projector", where);
  [backend, ledger] = await Promise.all([openBackend(where, "write"), openLedger(where)]);
  const handOff = async (run, fields) => {
    const lead = (await ledger.startRun({ run, objective: "Outlive Redis" })).agent("lead");
    await lead.finding({ claim: `Found in ${run}`, provenance: "inferred" });
    envelopes[run] = await lead.handoff({ to: "coder", shape: "pipeline", ...fields });
  };
  const accept = (run) => ledger.run(run).agent("coder").accept(envelopes[run]);
  await Promise.all(["settled", "offered", "settled later"].map((run) => handOff(run)));
  await handOff("working", { shape: "delegate" });
  await Promise.all(["settled", "working"].map(accept));
  await fill("filler");
  await isPublished();
  await handOff("unpublished");
  await Promise.all(["unpublished", "settled later"].map(accept));
  await stop(first);
  const second = await startService("projector", where);
  await fill("filler");
  await isPublished();
  await stop(second);
});
afterAll(() => Promise.all([ledger.close(), backend.close()]));

test("the snapshots of successive owners give every stub, and only open runs are left to build", async () => {
  const runs = [...Object.keys(envelopes), "filler"];
  const spansOf = async () => (await backend.state.locate(0, runs)).stubs.map((stub) => stub?.spans);
  const before = await spansOf();
  const stored = await restored();
  expect((await markers()).size).toBe(2);
  expect(stored.offset).toBe(await backend.log.end(0));
  expect([...stored.pending.keys()].sort()).toEqual(["offered", "working"]);
  expect(await spansOf()).toEqual(before);
});

test("a fenced owner's late stub, and a snapshot of a log that has since been replaced, are not believed", async () => {
  const [[token, marker]] = await markers();
  const { offset } = await restored();
  await backend.snapshots.append(0, [
    stubRecord(token, backend.log.created.ledger, { run: "filler", spans: [[2, 2]], open: true }),
    stubRecord("other", backend.log.created.ledger, { run: "ghost", spans: [[2, 2]], open: true }),
    markerRecord("other", { ...marker, from: 0, to: offset, last: { ...marker.last, loggedAt: 1 } }),
  ]);
  const stored = await restored();
  expect([stored.offset, ...[...stored.pending.keys()].sort()]).toEqual([offset, "offered", "working"]);
});

test("a projector on an empty Redis offers what was open, and a run that was left out comes back whole", async () => {
  await flushState(where);
  await ledger.append([{ type: "run.started", run: "new", actor: "user", objective: "Come after" }]);
  const projector = await startService("projector", where);
  expect(projector.stderr).toContain("restored from a snapshot");
  expect(JSON.parse((await storedIn(where, envelopes.offered)).envelope)).toEqual(envelopes.offered);
  expect(await backend.state.offers(0, "coder")).toMatchObject([{ run: "offered" }]);
  expect((await backend.state.openWork(0)).count).toBe(1);
  expect(await storedIn(where, envelopes.settled)).toBeUndefined();
  expect(await ledger.envelope("settled", envelopes.settled.handoff)).toEqual(envelopes.settled);
  for (const run of ["settled", "unpublished"]) {
    const next = await ledger.run(run).agent("coder").handoff({ to: "tester", shape: "pipeline" });
    expect(next.findings).toMatchObject([{ claim: `Found in ${run}` }]);
  }
  await stop(projector);
});

test("a snapshot that cannot be read leaves the store empty, for a rebuild from the start", async () => {
  const [[token]] = await markers();
  await backend.snapshots.append(0, [{ key: `${token}:settled`, bytes: Buffer.from("{}") }]);
  const stored = await restored();
  expect([stored.offset, stored.pending.size]).toEqual([0, 0]);
  expect((await backend.state.locate(0, ["offered"])).stubs).toEqual([undefined]);
});

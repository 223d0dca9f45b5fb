// What `StateStore` and `Ownership` promise the services, on SQLite and on Redis.
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { openBackend } from "../../services/runtime/open-backend.js";
import { Fenced } from "../../services/storage/state.js";
import { flushState } from "../support/flush-state.js";
import { BACKENDS, eventually, freshLedger } from "../support/ledgers.js";

const HOUR_MS = 3_600_000;

const change = (offset, fields = {}) => ({ offset, ready: true, runs: [], handoffs: [], ...fields });
const runChange = (run, fields = {}) => ({ run, spans: [[2, 5]], activeAt: 1000, journal: [], ...fields });
const statusOf = (state, to = "coder") => ({ state, from: "lead", to, shape: "delegate" });
const address = (handoff, run = "r") => ({ partition: 0, run, handoff });
const offer = (handoff, fields = {}) => ({
  run: "r",
  handoff,
  status: statusOf("offered"),
  envelope: Buffer.from(`"envelope of ${handoff}"`),
  requestedAt: 1000,
  ...fields,
});
const acceptance = (handoff) => offer(handoff, { status: statusOf("accepted"), envelope: undefined });

describe.each(BACKENDS)("the state store of the %s ledger", (kind) => {
  let where;
  let backend;
  let state;
  let owner;

  beforeAll(async () => {
    where = freshLedger(kind, { partitions: 1 });
    backend = await openBackend(where, "write");
    ({ state } = backend);
  });
  beforeEach(async () => {
    await flushState(where);
    owner = await state.acquire("projector", 0);
  });
  afterAll(async () => {
    await flushState(where);
    await backend.close();
  });

  const progressOf = ({ offset, snapshot, pending }) => ({ offset, snapshot, pending: [...pending] });
  const NO_PROGRESS = { offset: 0, snapshot: undefined, pending: [] };
  const claim = (leaseMs = HOUR_MS) => state.claim(0, "coder", leaseMs);

  async function expectFenced(ownership) {
    const late = change(99, { runs: [runChange("late")], handoffs: [offer("late")] });
    await expect(ownership.commit(late)).rejects.toBeInstanceOf(Fenced);
    await expect(ownership.stubs(["r"])).rejects.toBeInstanceOf(Fenced);
    await expect(ownership.noteTrouble("late")).rejects.toBeInstanceOf(Fenced);
    await expect(ownership.stillSetAside()).rejects.toBeInstanceOf(Fenced);
    await expect(ownership.retire(Date.now())).rejects.toBeInstanceOf(Fenced);
  }

  test("a reader that has seen one snapshot gets the next, and none once the owner has started over", async () => {
    const seen = async () => (await state.locate(0, [])).snapshot;
    await owner.commit(change(1, { snapshot: "first" }));
    expect([await seen(), await seen()]).toEqual(["first", "first"]);
    await owner.commit(change(2, { snapshot: "other" }));
    expect(await seen()).toBe("other");
    await owner.startOver();
    expect(await seen()).toBeUndefined();
  });

  test("the next owner gets the offset, the last snapshot given, the pending runs and the stubs", async () => {
    expect(progressOf(owner)).toEqual(NO_PROGRESS);
    const pending = [runChange("a", { pendingFrom: 0 }), runChange("b", { pendingFrom: 4 })];
    await owner.commit(change(6, { snapshot: '{"é":1}', runs: pending }));
    const spans = [
      [2, 5],
      [9000, 9001],
    ];
    await owner.commit(change(9002, { runs: [runChange("b", { spans })] }));

    const next = await state.acquire("projector", 0);
    expect(progressOf(next)).toEqual({ offset: 9002, snapshot: '{"é":1}', pending: [["a", 0]] });
    const stubs = [{ spans, retired: false }, undefined, { spans: [[2, 5]], retired: false }];
    expect(await next.stubs(["b", "unknown", "a"])).toEqual(stubs);
    expect(await state.locate(0, ["b", "unknown", "a"])).toEqual({
      offset: 9002,
      snapshot: '{"é":1}',
      stubs,
    });
  });

  test("a new owner fences the old one, whose commit then changes nothing", async () => {
    await owner.commit(change(6, { runs: [runChange("r")] }));
    const next = await state.acquire("projector", 0);
    await next.commit(change(7));
    await expectFenced(owner);
    expect(await state.locate(0, ["late", "r"])).toMatchObject({
      offset: 7,
      stubs: [undefined, { retired: false }],
    });
    expect(await state.offerCount(0)).toBe(0);
  });

  test("a flush fences the owner, and the next one starts from nothing", async () => {
    await owner.commit(change(6, { snapshot: "{}", runs: [runChange("r", { pendingFrom: 6 })] }));
    await flushState(where);
    await expectFenced(owner);
    const { offset, stubs } = await state.locate(0, ["r"]);
    expect([offset, stubs[0]]).toEqual([0, undefined]);
    expect(progressOf(await state.acquire("projector", 0))).toEqual(NO_PROGRESS);
  });

  test("the auditor has progress and stubs of its own, and is given no journal", async () => {
    const journal = [{ key: "r", offset: 5, loggedAt: 1000, bytes: Buffer.from("x") }];
    await owner.commit(change(6, { snapshot: "{}", runs: [runChange("r", { pendingFrom: 6, journal })] }));
    const auditor = await state.acquire("auditor", 0);
    expect(progressOf(auditor)).toEqual(NO_PROGRESS);
    await auditor.commit(change(3, { runs: [runChange("other")] }));
    expect(await auditor.retire(Date.now())).toEqual([]);
    expect(await auditor.stubs(["r", "other"])).toEqual([undefined, { spans: [[2, 5]], retired: false }]);
    expect(await auditor.journal("r")).toEqual([]);
    expect(await owner.stubs(["other"])).toEqual([undefined]);
    expect((await state.locate(0, [])).offset).toBe(6);
  });

  test("a journal holds a run's last records in order, if the store keeps one, until it is dropped", async () => {
    const records = [2, 3, 10, 11].map((offset) => ({
      key: "r",
      offset,
      loggedAt: 1000 + offset,
      bytes: Buffer.from([0, offset, 255]),
    }));
    await owner.commit(change(4, { runs: [runChange("r", { journal: records.slice(0, 2) })] }));
    await owner.commit(change(12, { runs: [runChange("r", { journal: records.slice(2) })] }));
    // The embedded log has an index by run, and needs no journal.
    expect(await owner.journal("r")).toEqual(kind === "embedded" ? [] : records);
    await owner.commit(change(13, { runs: [runChange("r", { journal: "drop" })] }));
    expect(await owner.journal("r")).toEqual([]);
  });

  test("nothing is shown or offered until the current owner is ready", async () => {
    const shown = async () => [await state.offers(0, "coder"), (await claim(0))?.handoff];
    await owner.commit(change(6, { ready: false, handoffs: [offer("h")] }));
    expect(await shown()).toEqual([[], undefined]);
    expect(await state.handoff(address("h"))).toBeUndefined();
    await owner.commit(change(6));
    expect(await shown()).toEqual([[address("h")], "h"]);
    await state.acquire("projector", 0);
    expect(await shown()).toEqual([[], undefined]);
  });

  test("a change of status keeps the envelope and ends the offer, and a new envelope replaces the old", async () => {
    const refusal = offer("refused", { status: statusOf("refused"), envelope: undefined });
    await owner.commit(change(6, { handoffs: [offer("h"), refusal] }));
    expect(await state.offerCount(0)).toBe(1);
    await owner.commit(change(7, { handoffs: [acceptance("h")] }));
    const status = statusOf("accepted");
    expect(await state.handoff(address("h"))).toEqual({ status, envelope: '"envelope of h"' });
    expect(await state.handoff(address("h"), true)).toEqual({ status });
    expect(await state.handoff(address("refused"))).toEqual({ status: refusal.status });
    expect(await state.handoff(address("unknown"))).toBeUndefined();
    expect([await state.offers(0, "coder"), await state.offerCount(0), await claim()]).toEqual([
      [],
      0,
      undefined,
    ]);
    await owner.commit(
      change(8, { handoffs: [offer("h", { status, envelope: Buffer.from('"redacted"') })] }),
    );
    expect(await state.handoff(address("h"))).toEqual({ status, envelope: '"redacted"' });
  });

  test("claims take an inbox's offers oldest first, and each goes to one of those who race", async () => {
    const handoffs = [
      offer("a-newest", { requestedAt: 3000 }),
      offer("b-oldest"),
      offer("c-middle", { requestedAt: 2000 }),
      offer("elsewhere", { status: statusOf("offered", "tester") }),
    ];
    await owner.commit(change(6, { handoffs }));
    expect(await claim()).toEqual({
      ...address("b-oldest"),
      inbox: "coder",
      envelope: '"envelope of b-oldest"',
      attempt: 1,
    });
    const raced = await Promise.all([claim(), claim(), claim(), claim()]);
    expect(raced.map((it) => it?.handoff)).toEqual(["c-middle", "a-newest", undefined, undefined]);
    expect(await state.offers(0, "coder")).toHaveLength(3);
    expect(await state.offerCount(0)).toBe(4);
  });

  test("a claim for some runs passes over a backlog of others, and leaves them untouched", async () => {
    const others = Array.from({ length: 1500 }, (_, index) => offer(`h${index}`, { run: "blue/1" }));
    const own = ["red/1", "é:%", "red"].map((run, index) =>
      offer("h", { run, requestedAt: 2000 + 10 * index }),
    );
    await owner.commit(change(6, { handoffs: [...others, ...own] }));
    const scoped = async () => (await state.claim(0, "coder", HOUR_MS, ["é:", "red/"]))?.run;
    expect([await scoped(), await scoped(), await scoped()]).toEqual(["red/1", "é:%", undefined]);
    expect(await claim()).toMatchObject({ run: "blue/1", attempt: 1 });
  });

  test("an offer whose request is dated in the future can be claimed at once", async () => {
    await owner.commit(change(6, { handoffs: [offer("h", { requestedAt: Date.now() + HOUR_MS })] }));
    expect(await claim()).toMatchObject({ handoff: "h" });
  });

  test("a lease runs out, is renewed or given up only by its last holder, and outlasts a rewrite", async () => {
    await owner.commit(change(6, { handoffs: [offer("h")] }));
    const first = await claim(1);
    const second = await vi.waitUntil(() => claim(1), { timeout: 10_000 });
    expect(second.attempt).toBe(2);
    await state.renew(second, HOUR_MS);
    await state.renew(first, 0);
    await owner.commit(change(7, { handoffs: [offer("h")] }));
    expect(await claim()).toBeUndefined();
    await state.renew(second, 0);
    expect(await claim()).toMatchObject({ handoff: "h", attempt: 3 });
  });

  test("giving up a lease does not bring back an offer that was settled", async () => {
    await owner.commit(change(6, { handoffs: [offer("h")] }));
    const lease = await claim();
    await owner.commit(change(7, { handoffs: [acceptance("h")] }));
    await state.renew(lease, 0);
    expect(await claim()).toBeUndefined();
  });

  test("retiring leaves an idle run its stub and open offers, and spares active and pending runs", async () => {
    const journal = [{ key: "r", offset: 5, loggedAt: 1000, bytes: Buffer.from("x") }];
    const runs = [
      runChange("r", { journal }),
      runChange("active", { activeAt: 2000 }),
      runChange("pending", { pendingFrom: 6 }),
    ];
    const settled = ["r", "active"].map((run) => offer("settled", { run, status: statusOf("accepted") }));
    await owner.commit(change(6, { runs, handoffs: [offer("open"), ...settled] }));

    expect(await owner.retire(2000)).toEqual(["r"]);
    expect(await owner.retire(2000)).toEqual([]);
    expect(await owner.stubs(["r", "active", "pending"])).toEqual(
      [true, false, false].map((retired) => ({ spans: [[2, 5]], retired })),
    );
    expect(await owner.journal("r")).toEqual([]);
    expect(await state.handoff(address("settled"))).toBeUndefined();
    expect(await state.handoff(address("settled", "active"))).toBeDefined();
    expect(await claim()).toMatchObject({ handoff: "open", envelope: '"envelope of open"' });

    await owner.commit(change(7, { runs: [runChange("r", { activeAt: 3000 })] }));
    expect(await owner.stubs(["r"])).toMatchObject([{ retired: false }]);
  });

  test("names with separators, braces, NULs and emoji stay apart and come back whole", async () => {
    const names = [
      ["a:b", "c"],
      ["a", "b:c"],
      ["{1}*%41 🙂", "x\0y"],
      ["{1}*%41 🙂", "x\0z"],
    ];
    const inbox = "pool#1:\0";
    const handoffs = names.map(([run, handoff], index) =>
      offer(handoff, { run, status: statusOf("offered", inbox), requestedAt: 1000 * (index + 1) }),
    );
    const runs = [runChange("a\0b", { pendingFrom: 1 })];
    await owner.commit(change(6, { runs, handoffs }));
    expect(await state.offers(0, inbox)).toEqual(names.map(([run, handoff]) => address(handoff, run)));
    for (const [run, handoff] of names) {
      const envelope = `"envelope of ${handoff}"`;
      expect(await state.claim(0, inbox, HOUR_MS)).toMatchObject({ run, handoff, envelope });
    }
    expect([...(await state.acquire("projector", 0)).pending]).toEqual([["a\0b", 1]]);
  });

  test("one commit takes thousands of runs", async () => {
    const ids = Array.from({ length: 5000 }, (_, index) => `run-${index}`);
    await owner.commit(change(6, { runs: ids.map((id) => runChange(id, { pendingFrom: 6 })) }));
    const next = await state.acquire("projector", 0);
    expect(next.pending.size).toBe(5000);
    expect((await next.stubs(ids)).filter(Boolean)).toHaveLength(5000);
    expect((await state.locate(0, ids)).stubs.filter(Boolean)).toHaveLength(5000);
    expect(await state.sizes(0, ids)).toHaveLength(5000);
    await next.commit(change(7, { runs: ids.map((id) => runChange(id)) }));
    expect(await next.retire(2000)).toHaveLength(1000);
  });

  test("a run's size stands until a commit gives another", async () => {
    await owner.commit(change(6, { runs: [runChange("r", { size: { events: 4, bytes: 900 } })] }));
    await owner.commit(change(7, { runs: [runChange("r")] }));
    expect(await state.sizes(0, ["unknown", "r"])).toEqual([
      { events: 0, bytes: 0 },
      { events: 4, bytes: 900 },
    ]);
  });

  test("a run can be stored as retired, and a settled handoff removed with its offer", async () => {
    await owner.commit(change(6, { runs: [runChange("r")], handoffs: [offer("h")] }));
    const runs = [runChange("r", { activeAt: undefined })];
    await owner.commit(change(7, { runs, handoffs: [{ ...acceptance("h"), remove: true }] }));
    expect(await owner.stubs(["r"])).toMatchObject([{ retired: true }]);
    expect([await state.handoff(address("h")), await state.offerCount(0), await claim()]).toEqual([
      undefined,
      0,
      undefined,
    ]);
  });

  test("the next owner finds the trouble that was noted last", async () => {
    await owner.noteTrouble("é\0");
    const next = await state.acquire("projector", 0);
    expect([owner.trouble, next.trouble, (await state.acquire("auditor", 0)).trouble]).toEqual([
      undefined,
      "é\0",
      undefined,
    ]);
    await next.noteTrouble(undefined);
    expect((await state.acquire("projector", 0)).trouble).toBeUndefined();
  });

  test("a run that is set aside loses its handoffs, and is listed until it is released", async () => {
    const run = "r:\0🙂";
    const fault = { cause: "crash", stage: "decide", offset: 5 };
    const stored = [
      offer("open", { run }),
      offer("done", { run, status: statusOf("accepted") }),
      offer("other"),
    ];
    await owner.commit(change(6, { handoffs: stored }));
    const setAside = change(7, { runs: [runChange(run, { activeAt: undefined, pendingFrom: 5, fault })] });
    await (await state.acquire("auditor", 0)).commit(setAside);
    expect(await state.handoff(address("open", run))).toBeDefined();
    await owner.commit(setAside);

    expect([await state.offers(0, "coder"), await state.offerCount(0)]).toEqual([[address("other")], 1]);
    for (const handoff of ["open", "done"])
      await expect(state.handoff(address(handoff, run))).rejects.toMatchObject({ code: "quarantined" });
    const listed = await state.quarantined(0);
    expect(listed.map(({ service }) => service).sort()).toEqual(["auditor", "projector"]);
    expect(listed[0]).toMatchObject({ partition: 0, run, ...fault });

    const next = await state.acquire("projector", 0);
    expect([next.setAside, await next.stillSetAside()]).toEqual([[run], [run]]);
    await state.release({ service: "projector", partition: 0, run });
    expect(await next.stillSetAside()).toEqual([]);
    expect(await state.quarantined(0)).toMatchObject([{ service: "auditor" }]);
    expect([...(await state.acquire("projector", 0)).pending]).toEqual([[run, 5]]);
  });

  test("a commit wakes those who watch its run or its inbox, until they stop", async () => {
    await owner.commit(change(1));
    const [onRun, onInbox, stopped] = [vi.fn(), vi.fn(), vi.fn()];
    onTestFinished(await state.watch({ run: "r" }, onRun));
    onTestFinished(await state.watch({ inbox: "coder" }, onInbox));
    (await state.watch({ run: "r" }, stopped))();
    await owner.commit(change(6, { handoffs: [offer("h")] }));
    await eventually(() => [onRun, onInbox].every(({ mock }) => mock.calls.length > 0), 10_000).toBe(true);
    expect(stopped).not.toHaveBeenCalled();
  });
});

// What `Log` promises the services, on SQLite and on Kafka.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openBackend, withBackend } from "../../services/runtime/open-backend.js";
import { finding } from "../support/histories.js";
import { BACKENDS, eventually, freshLedger } from "../support/ledgers.js";

const outgoing = (key, text) => ({ key, bytes: Buffer.from(text) });
const numbered = (count, keyOf = () => "r") =>
  Array.from({ length: count }, (_, index) => outgoing(keyOf(index), `record ${index}`));
const asSent = (records) => records.map(({ key, bytes }) => ({ key, bytes }));
const recordsOf = (batches) => batches.flatMap(({ records }) => records);

/** Each batch lies between the `next` of the one before and its own, and its offsets rise. */
function expectInOrder(batches, from) {
  let lowest = from;
  for (const { records, next } of batches) {
    for (const { offset } of records) {
      expect(offset).toBeGreaterThanOrEqual(lowest);
      lowest = offset + 1;
    }
    expect(next).toBeGreaterThanOrEqual(lowest);
    lowest = next;
  }
}

describe.each(BACKENDS)("the %s log", (kind) => {
  let where;
  let backend;
  let log;

  beforeAll(async () => {
    where = freshLedger(kind, { partitions: 2 });
    backend = await openBackend(where, "write");
    ({ log } = backend);
  });
  afterAll(() => backend.close());

  /** Gives the offsets between which the records lie. */
  async function append(records) {
    const from = await log.end(0);
    await log.append(0, records);
    return { from, to: await log.end(0) };
  }

  async function read({ from, to, keys, partition = 0 }, reader = log) {
    const batches = [];
    for await (const batch of reader.read(partition, from, to, keys)) batches.push(batch);
    return batches;
  }

  function follow(from, handle = async () => {}) {
    const follower = { batches: [], errors: [] };
    follower.stop = log.follow(0, from, {
      batch: (batch) => handle(follower.batches.push(batch)),
      fail: (error) => follower.errors.push(error),
    });
    onTestFinished(follower.stop);
    return follower;
  }

  const received = (follower) => eventually(() => asSent(recordsOf(follower.batches)), 10_000);

  test("every partition begins with the ledger's creation and its first policy", async () => {
    const partitions = await log.partitions();
    expect(partitions).toEqual([...Array(log.created.partitions).keys()]);
    for (const partition of partitions) {
      const records = recordsOf(await read({ partition, from: 0, to: 2 }));
      expect(records.map(({ key }) => key)).toEqual([null, null]);
      expect(await log.decode(partition, records)).toMatchObject([
        { value: { type: "ledger.created", ledger: log.created.ledger, partition } },
        { value: { type: "policy.adopted", epoch: 1 } },
      ]);
    }
    await expect(log.checkIntact()).resolves.toBeUndefined();
  });

  test("another process finds the same ledger, homes for runs and records, and adds none by opening it", async () => {
    const range = await append(numbered(3));
    const runs = Array.from({ length: 40 }, (_, index) => `run-${index}`);
    const homes = runs.map((run) => log.partitionOf(run));
    expect(new Set(homes)).toEqual(new Set(await log.partitions()));
    await withBackend(where, "write", async ({ log: other }) => {
      expect(other.created.ledger).toBe(log.created.ledger);
      expect(runs.map((run) => other.partitionOf(run))).toEqual(homes);
      expect(await other.end(0)).toBe(range.to);
      expect(await read(range, other)).toEqual(await read(range));
    });
  });

  test("keys and bytes come back as they went in, with the time of their append", async () => {
    const sent = [
      outgoing("r", "plain"),
      outgoing(null, "no key"),
      outgoing("naïve 🙂 \0 run", "an awkward key"),
      outgoing("r", [0, 255, 0, 128]),
      outgoing("r", ""),
    ];
    const before = Date.now();
    const records = recordsOf(await read(await append(sent)));
    expect(asSent(records)).toEqual(sent);
    // A minute's margin, because the broker has a clock of its own.
    for (const { loggedAt } of records) expect(Math.abs(loggedAt - before)).toBeLessThan(60_000);
  });

  test("a read gives its range and no more, even where that cuts an append", async () => {
    const sent = numbered(1300);
    const { from, to } = await append(sent);
    const batches = await read({ from: from + 7, to: to - 9 });
    expect(asSent(recordsOf(batches))).toEqual(sent.slice(7, -9));
    expectInOrder(batches, from + 7);
    expect(batches.at(-1).next).toBe(to - 9);
    expect(await read({ from: to, to })).toEqual([]);
  });

  // The embedded log reads a few keys through an index, and many by scanning.
  test.each([
    ["a few keys", [null, "k1", "k2"]],
    ["many keys", [null, ...Array.from({ length: 10 }, (_, index) => `k${index + 2}`)]],
    ["a key that it lacks", ["absent"]],
  ])("a read of %s gives only their records, and still reaches the end", async (_, wanted) => {
    const sent = numbered(1400, (index) => (index % 2 ? "k1" : index % 26 ? `k${(index % 26) / 2}` : null));
    const range = await append(sent);
    const batches = await read({ ...range, keys: new Set(wanted) });
    expect(asSent(recordsOf(batches))).toEqual(sent.filter(({ key }) => wanted.includes(key)));
    expectInOrder(batches, range.from);
    expect(batches.at(-1).next).toBe(range.to);
  });

  test("a read that starts past the end halts, since records must have been lost", async () => {
    const from = (await log.end(0)) + 5;
    await expect(read({ from, to: from + 1 })).rejects.toMatchObject({ code: "halted" });
  });

  test("appends that race are each logged whole and once", async () => {
    const from = await log.end(0);
    const appends = ["a", "b", "c", "d"].map((key) => numbered(20, () => key));
    await Promise.all(appends.map((records) => log.append(0, records)));
    const logged = asSent(recordsOf(await read({ from, to: await log.end(0) })));
    expect(logged).toHaveLength(80);
    for (const sent of appends) {
      const first = logged.findIndex(({ key }) => key === sent[0].key);
      expect(logged.slice(first, first + 20)).toEqual(sent);
    }
  });

  test("an event decodes to what was encoded, and garbage to a problem in its place", async () => {
    const event = finding("f", "a", { claim: "Ünïcode \0 and 🙂", basedOn: ["x"] });
    const good = { key: "r", bytes: log.encode(event) };
    const range = await append([outgoing("r", "{ garbage"), good, outgoing("r", ""), good]);
    const bad = { problem: expect.any(String) };
    const decoded = await log.decode(0, recordsOf(await read(range)));
    expect(decoded).toMatchObject([bad, { value: event }, bad, { value: event }]);
    expect(JSON.parse(JSON.stringify(decoded[1].value))).toEqual(event);
  });

  test("a follower gets what lies after its offset, and then what any process appends", async () => {
    const sent = numbered(1200);
    const { from } = await append(sent.slice(0, 1100));
    const follower = follow(from + 3);
    await received(follower).toEqual(sent.slice(3, 1100));
    await log.append(0, sent.slice(1100, 1150));
    await received(follower).toEqual(sent.slice(3, 1150));
    await withBackend(where, "write", ({ log: other }) => other.append(0, sent.slice(1150)));
    await received(follower).toEqual(sent.slice(3));
    expectInOrder(follower.batches, from + 3);
    expect(follower.errors).toEqual([]);
  });

  test("a slow follower has at most two batches outstanding, holds up no other, and misses nothing", async () => {
    const from = await log.end(0);
    let release;
    const busy = new Promise((resolve) => {
      release = resolve;
    });
    const [slow, quick] = [follow(from, () => busy), follow(from)];
    const sent = numbered(5);
    for (const [index, record] of sent.entries()) {
      await log.append(0, [record]);
      await received(quick).toEqual(sent.slice(0, index + 1));
    }
    expect([1, 2]).toContain(slow.batches.length);
    release();
    await received(slow).toEqual(sent);
  });

  test("a follower that is stopped gets nothing more", async () => {
    const from = await log.end(0);
    const [stopped, witness] = [follow(from), follow(from)];
    const sent = numbered(2);
    await log.append(0, sent.slice(0, 1));
    await received(stopped).toHaveLength(1);
    stopped.stop();
    await log.append(0, sent.slice(1));
    await received(witness).toEqual(sent);
    expect(recordsOf(stopped.batches)).toHaveLength(1);
  });

  test("a feed keeps the last text of each key, apart from the other feed and the log", async () => {
    const end = await log.end(0);
    expect(await log.published("violations")).toEqual(new Map());
    await log.publish("violations", [
      { key: "a", text: "first" },
      { key: "b", text: "🙂 \0" },
    ]);
    await log.publish("violations", []);
    await log.publish("violations", [{ key: "a", text: "second" }]);
    await log.publish("checkpoints", [{ key: "a", text: "other" }]);
    expect(Object.fromEntries(await log.published("violations"))).toEqual({ a: "second", b: "🙂 \0" });
    expect(Object.fromEntries(await log.published("checkpoints"))).toEqual({ a: "other" });
    expect(await log.end(0)).toBe(end);
  });

  test("a reader creates no ledger", async () => {
    await expect(openBackend(freshLedger(kind), "read")).rejects.toMatchObject({ code: "not-found" });
  });
});

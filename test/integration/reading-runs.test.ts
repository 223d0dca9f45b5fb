// One run is read without the rest of its partition, and Redis is believed only where it may be.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { readHistory } from "../../services/engine/history.js";
import { logForRun } from "../../services/engine/run-records.js";
import { openLedger } from "../../services/index.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { KafkaConnection } from "../../services/storage/kafka/connection.js";
import { handoff } from "../support/cli.js";
import { freshLedger, prefixOf, startService, withRedis } from "../support/ledgers.js";

const [ROUNDS, NEIGHBOURS] = [4, 300];
let where;
let backend;
let projector;

const finding = (run, claim) => ({ type: "finding", run, actor: "coder", claim, provenance: "inferred" });
const claimsIn = ({ runs }, run) => runs.get(run).items.map((it) => it.eventFor("coder").claim);
const CLAIMS = Array.from({ length: ROUNDS }, (_, round) => `claim ${round}`);

/** The records that Kafka sent this process during `work`. */
async function fetchedBy(work) {
  const fetch = vi.spyOn(KafkaConnection.prototype, "fetch");
  try {
    await work();
    const replies = await Promise.all(fetch.mock.results.map(({ value }) => value));
    return replies.flatMap(({ batches }) => [...batches.values()].flatMap(({ records }) => records)).length;
  } finally {
    fetch.mockRestore();
  }
}

beforeAll(async () => {
  where = freshLedger("kafka", { partitions: 1 });
  projector = await startService("projector", where);
  backend = await openBackend(where, "write");
  const ledger = await openLedger(where);
  for (const run of ["mine", "forged"]) await ledger.startRun({ run, objective: "Be found" });
  for (const [round, claim] of CLAIMS.entries()) {
    await ledger.append([finding("mine", claim), finding("forged", claim)]);
    if (round === 1) await backend.log.append(0, [{ key: "mine", bytes: Buffer.from("no event") }]);
    await ledger.append(Array.from({ length: NEIGHBOURS }, (_, at) => finding(`n${at}`, "x".repeat(100))));
    // So that each round is a chunk of its own in the journal.
    const end = await backend.log.end(0);
    await vi.waitUntil(async () => (await backend.state.locate(0, [])).offset === end, 45_000);
  }
  await ledger.close();
  // The tests below leave it a tail to read.
  projector.child.kill();
  await projector.done;
});
afterAll(() => backend.close());

test("the journal spares every fetch, and the log is asked only at the journal's offsets", async () => {
  const read = (source) => async () =>
    expect(claimsIn(await readHistory(backend, 0, ["mine"], { source }), "mine")).toEqual(CLAIMS);
  expect(await fetchedBy(read("journal"))).toBe(0);
  expect(await fetchedBy(read("log"))).toBeLessThan(NEIGHBOURS / 10);
});

test("words that were altered in the journal reach only those who take its word", async () => {
  await withRedis(where, async (redis) => {
    const key = `${prefixOf(where)}:{0}:projector:journal:forged`;
    for (const [name, chunk] of Object.entries(await redis.hgetallBuffer(key)))
      await redis.hset(
        key,
        name,
        Buffer.from(chunk.toString("latin1").replace("claim 2", "claim X"), "latin1"),
      );
  });
  const claims = async (source) => claimsIn(await readHistory(backend, 0, ["forged"], { source }), "forged");
  expect(await claims("journal")).toContain("claim X");
  expect(await claims("log")).toEqual(CLAIMS);
});

test("a scan of one run skips its neighbours, and misses neither a policy nor an unreadable record", async () => {
  const offsets = async (choice) => {
    const log = await logForRun(backend, choice);
    const found = [];
    for await (const { records } of log.read(0, 0, await log.end(0), new Set([null, "mine"])))
      found.push(...records.map(({ offset }) => offset));
    return found;
  };
  const whole = await offsets({ run: "mine", fullScan: true });
  expect(whole).toHaveLength(2 + 1 + ROUNDS + 1);
  const fetched = await fetchedBy(async () => expect(await offsets({ run: "mine" })).toEqual(whole));
  expect(fetched).toBeLessThan(NEIGHBOURS / 10);
});

test("--full-scan finds what a journal that was tampered with hides", async () => {
  await withRedis(where, async (redis) => {
    const key = `${prefixOf(where)}:{0}:projector:journal:forged`;
    const names = (await redis.hkeys(key)).sort((a, b) => a - b);
    await redis.hdel(key, names.at(-2));
  });
  const replay = async (...flags) =>
    (await handoff(["replay", "--run", "forged", ...flags], { where })).stdout;
  const [narrow, whole] = await Promise.all([replay(), replay("--full-scan")]);
  expect(narrow).not.toContain("claim 2");
  expect(whole).toContain("claim 2");
});

test("runs that are read together fetch the projector's backlog once, and each goes on where it stopped", async () => {
  const runs = Array.from({ length: 20 }, (_, at) => `n${at}`);
  const histories = await Promise.all(
    runs.map((run) => readHistory(backend, 0, [run], { source: "journal" })),
  );
  const ledger = await openLedger(where);
  await ledger.append(runs.map((run) => finding(run, `late in ${run}`)));
  await ledger.close();
  const readOn = async (run, at) => {
    const history = await readHistory(backend, 0, [run], { source: "journal", earlier: histories[at] });
    expect(claimsIn(history, run).slice(ROUNDS)).toEqual([`late in ${run}`]);
  };
  expect(await fetchedBy(() => Promise.all(runs.map(readOn)))).toBe(runs.length);
});

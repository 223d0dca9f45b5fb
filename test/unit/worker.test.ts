// The cases of the partition worker that its simulation is too small or too well-behaved to reach.
import { expect, onTestFinished, test } from "vitest";
import { RunMemory } from "../../services/engine/memory.js";
import { PartitionWorker } from "../../services/engine/worker.js";
import { Projector } from "../../services/projector/service.js";
import { accept, request, start } from "../support/histories.js";
import { embeddedStores } from "../support/simulation/stores.js";

async function setUp() {
  const { log, state, close } = await embeddedStores();
  onTestFinished(close);
  const sent = [];
  const append = (events) =>
    log.append(
      0,
      events.map((event) => ({ key: event.run, bytes: log.encode(event) })),
    );
  const takeOver = async (service = new Projector({ send: (outcome) => sent.push(outcome) })) =>
    new PartitionWorker({
      log,
      partition: 0,
      ownership: await state.acquire("projector", 0),
      readyAt: await log.end(0),
      memory: new RunMemory(2 ** 30),
      service: () => service,
    });
  /** As one batch. */
  const catchUp = async (worker) => {
    const [records, next] = [[], await log.end(0)];
    for await (const batch of log.read(0, worker.offset, next)) records.push(...batch.records);
    await worker.process({ records, next });
    return { records, next };
  };
  return { state, sent, append, takeOver, catchUp };
}

test("with more pending runs than it reloads at once, a new owner offers nothing until it has seen all", async () => {
  const { state, sent, append, takeOver, catchUp } = await setUp();
  const opening = (run) => [start, request("h", "a", "b")].map((event) => ({ ...event, run }));
  await append(opening("z"));
  const first = await takeOver();
  await catchUp(first);
  await append(sent.splice(0));
  await catchUp(first);
  expect(await state.offers(0, "b")).toHaveLength(1);

  // The second owner commits the acceptance as pending, behind 300 undecided runs, and stops before it is folded.
  const undecided = Array.from({ length: 300 }, (_, index) => `run-${index}`);
  await append([...undecided.flatMap(opening), { ...accept("h", "b"), run: "z" }]);
  const second = await takeOver();
  await catchUp(second);
  await second.stop();
  sent.length = 0;

  const third = await takeOver();
  await third.tick(60_000);
  expect([third.state, third.reloading]).toEqual(["recovering", 256]);
  expect(await state.offers(0, "b")).toEqual([]);
  await third.settled();
  expect(third.state).toBe("ready");
  expect(await state.offers(0, "b")).toEqual([]);
  expect(sent.map(({ run }) => run).sort()).toEqual(undecided.sort());
});

test("a batch that comes twice fails the worker, and is not folded", async () => {
  const { append, takeOver, catchUp } = await setUp();
  await append([start]);
  const seen = [];
  const worker = await takeOver({ text: "drop-text", event: ({ event }) => seen.push(event.id) });
  await worker.process(await catchUp(worker));
  expect(worker.state).toBe("failed");
  expect(worker.stopped.reason.message).toMatch(/^broken invariant: batches come in log order/);
  expect(seen).toEqual(["start"]);
});

test.each([
  ["stopped", () => {}, [3]],
  ["failed", () => JSON.parse("{"), []],
])("a worker that has %s tells its service of only what it committed", async (state, event, offsets) => {
  const { append, takeOver, catchUp } = await setUp();
  await append([start]);
  const told = [];
  const worker = await takeOver({ text: "drop-text", event, idle: async (offset) => told.push(offset) });
  await catchUp(worker);
  await worker.stop();
  await worker.signOff();
  expect([worker.state, told]).toEqual([state, offsets]);
});

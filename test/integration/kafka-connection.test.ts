// One connection to a broker, as the services of a process share it.
import net from "node:net";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { withBackend } from "../../services/runtime/open-backend.js";
import { resolveTarget } from "../../services/runtime/settings.js";
import { KafkaConnection } from "../../services/storage/kafka/connection.js";
import { topicName } from "../../services/storage/kafka/topics.js";
import { eventually, freshLedger } from "../support/ledgers.js";

const where = freshLedger("kafka", { partitions: 1 });
beforeAll(() => withBackend(where, "write", async () => {}));

function connect() {
  const { kafka } = resolveTarget(where);
  const [connection, topic] = [new KafkaConnection(kafka), topicName(kafka, "events")];
  onTestFinished(() => connection.close());
  return {
    connection,
    topic,
    fetch: (offset) => connection.fetch(topic, new Map([[0, offset]])),
    write: () => connection.produce(topic, 0, [{ key: "k", bytes: Buffer.from("?") }]),
  };
}

test("a request that the broker refuses fails no other", async () => {
  const { connection, topic, fetch, write } = connect();
  const requests = [
    () => fetch(0),
    write,
    () => connection.offset(topic, 0, "end"),
    () => connection.leaders(topic, true),
  ];
  const failures = [];
  let isOver = false;
  const others = [...requests, ...requests].map(async (request) => {
    while (!isOver) await request().catch((error) => failures.push(error.message));
  });
  for (let round = 0; round < 60; round += 1) await expect(fetch(1e9)).rejects.toThrow(/offset/);
  isOver = true;
  await Promise.all(others);
  expect(failures).toEqual([]);
});

test("fetches that start together share a socket, and closing leaves none open", async () => {
  const opened = vi.spyOn(net, "connect");
  onTestFinished(() => opened.mockRestore());
  const { connection, fetch } = connect();
  await Promise.all(Array.from({ length: 8 }, () => fetch(0)));
  await connection.close();
  const sockets = opened.mock.results.map(({ value }) => value);
  // One is for fetches, and one for the rest.
  expect(sockets).toHaveLength(2);
  await eventually(() => sockets.filter(({ destroyed }) => !destroyed).length).toBe(0);
});

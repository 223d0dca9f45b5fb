// What a hosted broker does to topics and fetches.
import { randomBytes } from "node:crypto";
import kafkajs from "kafkajs";
import { test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { examine } from "../../../services/runtime/doctor/examine.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { resolveTarget } from "../../../services/runtime/settings.js";
import { withAdmin } from "../../../services/storage/kafka/admin.js";
import { createKafka, KafkaConnection } from "../../../services/storage/kafka/connection.js";
import { createCluster, sendFetch } from "../../../services/storage/kafka/internals.js";
import { Tail } from "../../../services/storage/kafka/tail.js";
import { readRange } from "../../../services/storage/kafka/topic-reader.js";
import { SILENT } from "../../../services/storage/logger.js";
import { fileWith } from "../../support/cli.js";
import { connected, kafkaClient } from "../../support/ledgers.js";
import { asUser, created, plain, withKafkaAdmin, world } from "./world.js";

const PATIENCE = { timeout: 20_000 };
const recordOf = (size) => [{ key: "k", bytes: randomBytes(size) }];

async function recordsIn(batches) {
  const all = [];
  for await (const { records } of batches) all.push(...records);
  return all;
}

test.concurrent("a read under a quota is slow, and whole", async ({ expect }) => {
  await world.runClient("quota", "limited", "50000");
  const [from, to] = await withBackend(plain("quota"), "write", async ({ log }) => {
    const start = await log.end(0);
    for (let batch = 0; batch < 7; batch += 1) await log.append(0, recordOf(100_000));
    return [start, await log.end(0)];
  });
  const started = Date.now();
  await withBackend(asUser("limited", "quota"), "read", async ({ log }) => {
    expect(await recordsIn(log.read(0, from, to))).toHaveLength(7);
  });
  expect(Date.now() - started).toBeGreaterThan(6000);
});

test.concurrent("a request that waits behind a throttled one does not time out", async ({ expect }) => {
  await world.runClient("quota", "queued", "50000");
  await withBackend(plain("queue"), "write", ({ log }) => log.append(0, recordOf(450_000)));
  const connection = new KafkaConnection(resolveTarget(asUser("queued", "queue", { kafkaTimeout: 4 })).kafka);
  const last = (await connection.offset("queue.events", 0, "end")) - 1;
  const fetchLast = () => connection.fetch("queue.events", new Map([[0, last]]));
  await fetchLast();
  const [first] = await Promise.all([fetchLast(), fetchLast()]);
  expect(first.throttled).toBe(true);
  await connection.close();
});

test.concurrent("batches that Java's producer compressed in each way are read", async ({ expect }) => {
  const codecs = ["gzip", "snappy", "lz4", "zstd"];
  const where = plain("naming-codecs");
  const topic = "naming-codecs.events";
  await withBackend(where, "serve", async ({ log }) => {
    const from = await log.end(0);
    // Each batch takes several blocks of its codec, and some of them do not compress.
    const values = [Buffer.alloc(150_000, "handoff"), randomBytes(150_000), Buffer.from("last")];
    const lines = codecs.map((codec) =>
      [codec, codec, ...values.map((it) => it.toString("base64"))].join(" "),
    );
    await world.runClient("produce", topic, fileWith(lines.join("\n"), "batches"));
    const records = await recordsIn(log.read(0, from, await log.end(0)));
    expect(records.map(({ key, bytes }, index) => [key, bytes.equals(values[index % 3])])).toEqual(
      codecs.flatMap((codec) => values.map(() => [codec, true])),
    );
    const storedCodec = async (offset) => {
      const request = {
        maxWaitTime: 0,
        maxBytes: 1,
        topics: [{ topic, partitions: [{ partition: 0, fetchOffset: `${offset}`, maxBytes: 1 }] }],
      };
      const broker = await cluster.brokerPool.findConnectedBroker();
      return (await sendFetch(broker, request, 5000)).partitions.get(0).batches.readInt16BE(21) & 7;
    };
    const cluster = createCluster(createKafka(resolveTarget(where).kafka));
    await cluster.connect();
    const stored = [];
    for (const index of codecs.keys()) stored.push(await storedCodec(from + 3 * index));
    await cluster.disconnect();
    expect(stored).toEqual([1, 2, 3, 4]);
  });
});

test.concurrent("topics are created with what the broker allows, or refused in its words", async ({
  expect,
}) => {
  for (const prefix of ["naming", "terse"]) {
    const { kafka } = resolveTarget(await created(plain(prefix)));
    const configs = await withAdmin(kafka, (admin) => admin.configs(`${prefix}.events`));
    expect(Object.fromEntries(configs)).toMatchObject({
      "compression.type": "producer",
      "retention.ms": "-1",
      "max.message.bytes": "2097152",
    });
  }
  await expect(openLedger(plain("finite"))).rejects.toMatchObject({
    code: "invalid-setting",
    message: expect.stringMatching(/refused to create finite\.\w+: Records are kept for 90 days at most/),
  });
});

test.concurrent("the doctor finds settings that lose events, absent topics and a broker's clock", async ({
  expect,
}) => {
  await withKafkaAdmin((admin) =>
    admin.createTopics({ topics: [{ topic: "default.events" }], waitForLeaders: false }),
  );
  const messages = [{ value: "v", timestamp: `${Date.now() + 600_000}` }];
  const producer = kafkaClient(world.stack).producer({
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  await connected(producer, () => producer.send({ topic: "default.events", messages }));
  const findings = await examine(plain("default"), ["projector"]);
  expect(findings.filter((it) => it.status !== "ok").map((it) => `${it.status} ${it.message}`)).toEqual(
    [
      /^failure default.events has retention.ms=\d+ and needs -1/,
      /^failure default.events has message.timestamp.type=CreateTime/,
      /^warning default.events has max.message.bytes=/,
      /^failure default.schemas does not exist/,
      /^warning default.snapshots does not exist.*rebuilds slowly/,
      /^warning a broker's clock is at least \d{3} s ahead/,
      /^warning it and its policy were not checked/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

/** Its first fetches ask beyond the end, so the broker answers as one that has fallen behind would. */
class Misled extends KafkaConnection {
  wrong = 2;

  fetch(topic, from, options) {
    const ahead = this.wrong-- > 0 ? 1000 : 0;
    return super.fetch(
      topic,
      new Map([...from].map(([partition, offset]) => [partition, offset + ahead])),
      options,
    );
  }
}

test.concurrent("an offset that is out of range only for a moment halts nothing", async ({ expect }) => {
  const { kafka } = resolveTarget(await created(plain("stale")));
  const [reading, following] = [new Misled(kafka), new Misled(kafka)];
  expect(
    await recordsIn(readRange(reading, { topic: "stale.events", partition: 0, from: 0, to: 1 })),
  ).toHaveLength(1);
  const tail = new Tail(following, "stale.events", async () => {}, SILENT);
  const first = await new Promise((resolve, fail) =>
    tail.follow(0, 0, { batch: async (batch) => resolve(batch), fail }),
  );
  expect(first.records[0].offset).toBe(0);
  await Promise.all([reading.close(), tail.close()]);
});

test.concurrent("a partition with a backlog does not starve one with a large batch", async ({ expect }) => {
  await withBackend(plain("fair", { partitions: 2 }), "write", async ({ log }) => {
    const from = await log.end(0);
    for (let batch = 0; batch < 6; batch += 1) await log.append(0, recordOf(900_000));
    await log.append(1, recordOf(1_500_000));
    const order = [];
    for (const partition of [0, 1])
      log.follow(partition, from, { batch: async () => void order.push(partition), fail() {} });
    await expect.poll(() => order.length, PATIENCE).toBe(7);
    expect(order.indexOf(1)).toBeLessThan(3);
  });
});

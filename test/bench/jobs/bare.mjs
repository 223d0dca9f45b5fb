// The baselines: the least that kafkajs, avsc and ioredis can do for each job. None validates or recovers.
import { hash, randomUUID } from "node:crypto";
import avro from "avsc";
import { Redis } from "ioredis";
import kafkajs from "kafkajs";
// The fastest canonical JSON and tree that we have, so that the ratios owe nothing to them.
import { canonicalSha256Hex } from "../../../dist/services/ledger/format/canonical.js";
import { MerkleTree } from "../../../dist/services/ledger/format/merkle.js";
import { ownSchemas } from "../../../dist/services/storage/kafka/avro-schemas.js";
// Gives the baselines the same relief from kafkajs's idle timer.
import { homeOf } from "../../../dist/services/storage/partitioner.js";
import { step as toolStep } from "../tools-workload.mjs";
import { interleaved } from "../workload.mjs";

const BATCH_BYTES = 400_000;
export const PARTITIONS = 12;

export function kafkaOf({ ledger }) {
  const [, , brokers, prefix] = ledger.split("/");
  const kafka = new kafkajs.Kafka({ brokers: brokers.split(","), logLevel: kafkajs.logLevel.NOTHING });
  return { kafka, prefix, topic: `${prefix}.events` };
}

export async function connectProducer(kafka) {
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  return producer;
}

export async function consume(kafka, topic, eachBatch) {
  const consumer = kafka.consumer({ groupId: randomUUID(), maxWaitTimeInMs: 250 });
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await consumer.run({ autoCommit: false, partitionsConsumedConcurrently: PARTITIONS, eachBatch });
  return consumer;
}

export async function produce({ where, runs, tools }) {
  const { kafka, topic } = kafkaOf(where);
  const types = new Map(ownSchemas().map(({ type, schema }) => [type, avro.Type.forSchema(schema)]));
  const producer = await connectProducer(kafka);
  const lanes = Array.from({ length: PARTITIONS }, () => ({ messages: [], bytes: 0, sending: undefined }));
  const homes = new Map();
  const send = async (partition) => {
    const lane = lanes[partition];
    await lane.sending;
    lane.sending = producer.send({ topic, acks: -1, messages: lane.messages.splice(0) });
    lane.bytes = 0;
  };
  let slab = Buffer.allocUnsafe(0);
  let events = 0;
  const started = performance.now();
  for (const event of interleaved(runs, tools && toolStep)) {
    if (slab.length < 100_000) slab = Buffer.allocUnsafe(1 << 20);
    // The schema holds a call's arguments as JSON.
    const call = tools && event.parts?.[1];
    if (call) call.arguments = JSON.stringify(call.arguments);
    const end = types.get(event.type).encode(event, slab, 5);
    const value = slab.subarray(0, end).fill(0, 0, 5);
    slab = slab.subarray(end);
    if (!homes.has(event.run)) homes.set(event.run, homeOf(event.run, PARTITIONS));
    const partition = homes.get(event.run);
    const lane = lanes[partition];
    lane.messages.push({ key: event.run, value, partition });
    lane.bytes += end;
    events += 1;
    if (lane.bytes > BATCH_BYTES) await send(partition);
  }
  for (const partition of lanes.keys()) await send(partition);
  await Promise.all(lanes.map(({ sending }) => sending));
  return { rate: events / ((performance.now() - started) / 1000), events };
}

/** Without the null that Avro puts in place of an absent field, which would only slow the hashing. */
function present(record) {
  const event = {};
  for (const field of Object.keys(record)) if (record[field] !== null) event[field] = record[field];
  if (event.parts) event.parts = event.parts.map(present);
  return event;
}

/** Decodes and hashes every record of the ledger, and passes each batch on. Timed from the first batch. */
async function readAll({ where, schemas, records }, keep) {
  const { kafka, topic } = kafkaOf(where);
  const types = new Map(schemas.map(({ id, schema }) => [id, avro.Type.forSchema(JSON.parse(schema))]));
  let started;
  let seen = 0;
  return new Promise((resolve, reject) => {
    consume(kafka, topic, async ({ batch: { partition, messages } }) => {
      started ??= performance.now();
      const hashes = messages.map(({ value }) => {
        const event = types.get(value.readInt32BE(1)).decode(value, 5).value;
        return hash("sha256", `${event.run}${event.id}${canonicalSha256Hex(present(event))}`);
      });
      await keep(partition, messages, hashes);
      seen += messages.length;
      if (seen >= records) resolve({ rate: seen / ((performance.now() - started) / 1000), events: seen });
    }).catch(reject);
  });
}

export function project(input) {
  const redis = new Redis(input.where.redis);
  const { prefix } = kafkaOf(input.where);
  const lua =
    "for i = 2, #KEYS do redis.call('RPUSH', KEYS[i], ARGV[i]) end return redis.call('SET', KEYS[1], ARGV[1])";
  redis.defineCommand("store", { lua });
  return readAll(input, (partition, messages) => {
    const byRun = new Map();
    for (const { key, value } of messages) {
      const name = `${prefix}:bare:${key}`;
      if (byRun.has(name)) byRun.get(name).push(value);
      else byRun.set(name, [value]);
    }
    const values = Array.from(byRun.values(), (list) => Buffer.concat(list));
    return redis.store(
      byRun.size + 1,
      `${prefix}:bare:${partition}`,
      ...byRun.keys(),
      messages.at(-1).offset,
      ...values,
    );
  });
}

export function audit(input) {
  const trees = Array.from({ length: PARTITIONS }, () => new MerkleTree());
  return readAll(input, (partition, _messages, hashes) => {
    for (const leaf of hashes) trees[partition].append(leaf);
  });
}

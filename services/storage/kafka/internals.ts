// With partitioner.ts, the only file that reaches into kafkajs. Its public API cannot read a range without joining a group,
// resets an out-of-range offset in silence, and retries sends in ways that reorder them.
import { createRequire } from "node:module";
import type { ISocketFactory, Kafka } from "kafkajs";
import type { Fetched } from "./record-batch.js";

const require = createRequire(import.meta.url);
const TESTED_VERSION = "2.2.4";

const { version } = require("kafkajs/package.json") as { version: string };
if (version !== TESTED_VERSION)
  throw new Error(`handoff-ledger needs kafkajs ${TESTED_VERSION}, not ${version}`);

export const READ_COMMITTED = 1;

interface Exchange {
  request: object;
  response: object;
  requestTimeout?: number;
}

export interface Broker {
  connectionPool: { send(exchange: Exchange): Promise<unknown> };
  /** Picks the newest version of a request that both sides have. */
  lookupRequest(apiKey: number | undefined, versions: unknown): (fields: object) => Exchange;
  deleteRecords(request: {
    topics: { topic: string; partitions: { partition: number; offset: string }[] }[];
  }): Promise<unknown>;
  listOffsets(request: {
    isolationLevel: number;
    topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
  }): Promise<{ responses: { partitions: { offset: string }[] }[] }>;
}

export interface Cluster {
  brokerPool: { findConnectedBroker(): Promise<Broker> };
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  addTargetTopic(topic: string): Promise<void>;
  refreshMetadata(): Promise<void>;
  findTopicPartitionMetadata(topic: string): { partitionId: number; leader: number }[];
  findBroker(node: { nodeId: number }): Promise<Broker>;
  findControllerBroker(): Promise<Broker>;
}

export const openSocket = (require("kafkajs/src/network/socketFactory") as () => ISocketFactory)();

export function createCluster(kafka: Kafka): Cluster {
  const symbol = Object.getOwnPropertySymbols(kafka).find(
    (it) => it.description === "private:Kafka:createCluster",
  );
  const create = Reflect.get(kafka, symbol as symbol) as (options: object) => Cluster;
  return create({ allowAutoTopicCreation: false, isolationLevel: READ_COMMITTED, metadataMaxAge: 300_000 });
}

interface Encoder {
  writeString(text: string | null): Encoder;
  writeInt16(value: number): Encoder;
  writeInt32(value: number): Encoder;
  writeBytes(bytes: Buffer): Encoder;
}

interface Decoder {
  forward(bytes: number): void;
  readInt16(): number;
  readInt32(): number;
  readInt64(): { toString(): string };
  readString(): string;
  readBytes(): Buffer | null;
  readArray<Element>(read: () => Element): Element[];
}

const protocol = <Module>(path: string): Module => require(`kafkajs/src/protocol/${path}`);
const Encoder = protocol<new (size: number) => Encoder>("encoder");
const Decoder = protocol<new (bytes: Buffer) => Decoder>("decoder");
const produceResponse = protocol<object>("requests/produce/v7/response");
const fetchRequest = protocol<(fields: object) => object>("requests/fetch/v11/request");
const apiKeys = protocol<Record<string, number>>("requests/apiKeys");
const { requests } = protocol<{ requests: Record<string, unknown> }>("requests");

export const errorOf = protocol<{ createErrorFromCode(code: number): Error & { type: string } }>(
  "error",
).createErrorFromCode;

/** The reply as it was decoded, with its error codes and messages left in it. */
export async function sendUnchecked<Reply>(
  broker: Broker,
  api: "Metadata" | "CreateTopics" | "DescribeConfigs" | "Heartbeat",
  fields: object,
): Promise<Reply> {
  const { request, response } = broker.lookupRequest(apiKeys[api], requests[api])(fields);
  const unchecked = { ...response, parse: (reply: Reply) => reply };
  return (await broker.connectionPool.send({ request, response: unchecked })) as Reply;
}

export interface PartitionBatch {
  partition: number;
  batch: Buffer;
}

interface ProduceReply {
  topics: { partitions: { partition: number; errorCode: number }[] }[];
}

/** Produce, version 7, of batches that are already encoded, acknowledged by all replicas. Gives each partition's error code. */
export async function sendProduce(
  broker: Broker,
  { topic, batches, timeoutMs }: { topic: string; batches: PartitionBatch[]; timeoutMs: number },
): Promise<Map<number, number>> {
  const encode = async (): Promise<Encoder> => {
    const body = new Encoder(batches.reduce((sum, { batch }) => sum + batch.length + 8, 512));
    body.writeString(null).writeInt16(-1).writeInt32(timeoutMs);
    body.writeInt32(1).writeString(topic).writeInt32(batches.length);
    for (const { partition, batch } of batches) body.writeInt32(partition).writeBytes(batch);
    return body;
  };
  const request = { apiKey: 0, apiVersion: 7, apiName: "Produce", encode };
  const response = { ...produceResponse, parse: (reply: ProduceReply) => reply };
  const { topics } = (await broker.connectionPool.send({ request, response })) as ProduceReply;
  return new Map(topics[0]?.partitions.map(({ partition, errorCode }) => [partition, errorCode]));
}

interface FetchReply {
  /** kafkajs sends nothing more on the connection for this long. */
  clientSideThrottleTime: number;
  partitions: Map<number, Fetched>;
}

/** The reply to a fetch, with each partition's batches left as bytes. */
function decodeFetch(bytes: Buffer): FetchReply {
  const input = new Decoder(bytes);
  const partitions = new Map<number, Fetched>();
  const check = (partition?: number): void => {
    const code = input.readInt16();
    if (code !== 0) throw Object.assign(errorOf(code), { partition });
  };
  const readPartition = (): void => {
    const partition = input.readInt32();
    check(partition);
    // The high watermark, the last stable offset and the start of the log.
    input.forward(24);
    const aborted = input.readArray(() => ({
      producerId: BigInt(input.readInt64().toString()),
      firstOffset: Number(input.readInt64().toString()),
    }));
    // The preferred replica.
    input.forward(4);
    partitions.set(partition, { aborted, batches: input.readBytes() ?? Buffer.alloc(0) });
  };
  const clientSideThrottleTime = input.readInt32();
  check();
  // The session.
  input.forward(4);
  input.readArray(() => [input.readString(), input.readArray(readPartition)]);
  return { clientSideThrottleTime, partitions };
}

/** Fetch, version 11, of committed records. */
export async function sendFetch(
  broker: Broker,
  fields: {
    maxWaitTime: number;
    maxBytes: number;
    topics: { topic: string; partitions: { partition: number; fetchOffset: string; maxBytes: number }[] }[];
  },
  requestTimeout: number,
): Promise<FetchReply> {
  const request = fetchRequest({
    replicaId: -1,
    isolationLevel: READ_COMMITTED,
    minBytes: 1,
    rackId: "",
    ...fields,
  });
  const response = { decode: decodeFetch, parse: (reply: FetchReply) => reply };
  return (await broker.connectionPool.send({ request, response, requestTimeout })) as FetchReply;
}

interface RequestQueue {
  pending: unknown[];
  inflight: Map<number, { sentAt: number }>;
  throttledUntil: number;
  maybeThrottle(ms: number | undefined): void;
  scheduleCheckPendingRequests(): void;
}

// An empty queue reschedules itself 900 times a second, on every connection.
const queue = (require("kafkajs/src/network/requestQueue") as { prototype: RequestQueue }).prototype;
const schedule = queue.scheduleCheckPendingRequests;
queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
  if (this.pending.length > 0) schedule.call(this);
};

// A broker reads nothing from a throttled connection, so requests that were already sent must not time out meanwhile.
const throttle = queue.maybeThrottle;
queue.maybeThrottle = function (this: RequestQueue, ms): void {
  throttle.call(this, ms);
  if (ms) for (const request of this.inflight.values()) request.sentAt = this.throttledUntil;
};

interface Connection {
  connecting?: Promise<boolean> | undefined;
  connect(): Promise<boolean>;
}

// Requests that find a connection closed would each open a socket for it, and all but the last would never be closed.
const connection = (require("kafkajs/src/network/connection") as { prototype: Connection }).prototype;
const { connect } = connection;
connection.connect = function (this: Connection): Promise<boolean> {
  this.connecting ??= connect.call(this).finally(() => {
    this.connecting = undefined;
  });
  return this.connecting;
};

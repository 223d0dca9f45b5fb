// The only file that reaches into kafkajs. Its public API cannot read a range without joining a group,
// resets an out-of-range offset in silence, and retries sends in ways that reorder them.
import { createRequire } from "node:module";
import type { Kafka } from "kafkajs";

const require = createRequire(import.meta.url);
const TESTED_VERSION = "2.2.4";

const { version } = require("kafkajs/package.json") as { version: string };
if (version !== TESTED_VERSION)
  throw new Error(`handoff-ledger needs kafkajs ${TESTED_VERSION}, not ${version}`);

export const READ_COMMITTED = 1;

export interface FetchedMessage {
  offset: string;
  timestamp: string;
  key: Buffer | null;
  value: Buffer | null;
  isControlRecord: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
}

export interface FetchedPartition {
  partition: number;
  abortedTransactions: { producerId: string; firstOffset: string }[] | null;
  messages: FetchedMessage[];
}

export interface Broker {
  fetch(request: {
    isolationLevel: number;
    maxWaitTime: number;
    maxBytes: number;
    topics: { topic: string; partitions: { partition: number; fetchOffset: string; maxBytes: number }[] }[];
  }): Promise<{ responses: { partitions: FetchedPartition[] }[] }>;
  produce(request: {
    acks: number;
    timeout: number;
    topicData: {
      topic: string;
      partitions: { partition: number; messages: { key: string | null; value: Buffer | string }[] }[];
    }[];
  }): Promise<unknown>;
  listOffsets(request: {
    isolationLevel: number;
    topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
  }): Promise<{ responses: { partitions: { offset: string }[] }[] }>;
}

export interface Cluster {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  addTargetTopic(topic: string): Promise<void>;
  refreshMetadata(): Promise<void>;
  findTopicPartitionMetadata(topic: string): { partitionId: number; leader: number }[];
  findBroker(node: { nodeId: number }): Promise<Broker>;
}

export function createCluster(kafka: Kafka): Cluster {
  const symbol = Object.getOwnPropertySymbols(kafka).find(
    (it) => it.description === "private:Kafka:createCluster",
  );
  const create = Reflect.get(kafka, symbol as symbol) as (options: object) => Cluster;
  return create({ allowAutoTopicCreation: false, isolationLevel: READ_COMMITTED, metadataMaxAge: 300_000 });
}

export const murmur2 = require("kafkajs/src/producer/partitioners/default/murmur2") as (
  key: string,
) => number;

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(): void;
}

// An empty queue reschedules itself 900 times a second, on every connection.
const queue = (require("kafkajs/src/network/requestQueue") as { prototype: RequestQueue }).prototype;
const schedule = queue.scheduleCheckPendingRequests;
queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
  if (this.pending.length > 0) schedule.call(this);
};

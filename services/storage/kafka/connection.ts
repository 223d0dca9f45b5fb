// Single attempts at Kafka's requests. Callers own the retries; any failure starts a fresh connection.

import kafkajs, { type Kafka, type SASLOptions } from "kafkajs";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import type { Outgoing } from "../log.js";
import {
  type Broker,
  type Cluster,
  createCluster,
  READ_COMMITTED,
  sendFetch,
  sendProduce,
} from "./internals.js";
import { decodeBatches, encodeBatch, type KafkaBatch } from "./record-batch.js";
import type { KafkaSettings } from "./settings.js";

const REQUEST_TIMEOUT_MS = 5000;
export const PARTITION_FETCH_BYTES = 1024 * 1024;
const [LATEST, EARLIEST] = [-1, -2];

let clients = 0;

export function createKafka({ brokers, tls, sasl }: KafkaSettings, retries = 0): Kafka {
  // kafkajs tries its first seed first, so a new client must not always start at one that is down.
  const first = clients++ % brokers.length;
  return new kafkajs.Kafka({
    clientId: "handoff-ledger",
    brokers: [...brokers.slice(first), ...brokers.slice(0, first)],
    ssl: tls,
    sasl: sasl as SASLOptions | undefined,
    connectionTimeout: 3000,
    authenticationTimeout: REQUEST_TIMEOUT_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    retry: { retries, initialRetryTime: 100, maxRetryTime: 1000, factor: 0.2, multiplier: 2 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
}

/** The broker's name for what went wrong, from under kafkajs's wrappers. */
export function kafkaErrorType(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { type, errors } = error as { type?: string; errors?: unknown[] };
  return type ?? kafkaErrorType(error.cause ?? errors?.[0]);
}

export function kafkaFailure({ brokers }: KafkaSettings, error: unknown): LedgerError {
  if (error instanceof LedgerError) return error;
  const where = `Kafka at ${brokers.join(",")}`;
  const type = kafkaErrorType(error);
  const cause = messageOf(error).split("\n")[0];
  if (type?.endsWith("AUTHORIZATION_FAILED") || /SASL/.test(messageOf(error))) {
    return new LedgerError("invalid-setting", `${where} refused access: ${cause}`, { cause: error });
  }
  return new LedgerError("unavailable", `${where} is unavailable: ${cause}`, { cause: error });
}

interface Session {
  cluster: Cluster;
  connected: Promise<void>;
  topics: Map<string, Promise<void>>;
}

export class KafkaConnection {
  private session: Session | undefined;
  closed = false;

  constructor(readonly settings: KafkaSettings) {}

  /** Each partition's leader. */
  leaders(topic: string, fresh = false): Promise<Map<number, number>> {
    return this.use(topic, async (cluster) => {
      if (fresh) await cluster.refreshMetadata();
      return new Map(cluster.findTopicPartitionMetadata(topic).map((it) => [it.partitionId, it.leader]));
    });
  }

  produce(topic: string, partition: number, records: Outgoing[]): Promise<void> {
    const request = {
      topic,
      partition,
      batch: encodeBatch(records, Date.now()),
      timeoutMs: REQUEST_TIMEOUT_MS,
    };
    return this.atLeader(topic, partition, (broker) => sendProduce(broker, request));
  }

  /** The end is the last stable offset, so an open transaction holds it back. */
  offset(topic: string, partition: number, which: "start" | "end"): Promise<number> {
    const topics = [{ topic, partitions: [{ partition, timestamp: which === "end" ? LATEST : EARLIEST }] }];
    return this.atLeader(topic, partition, async (broker) => {
      const { responses } = await broker.listOffsets({ isolationLevel: READ_COMMITTED, topics });
      return Number(responses[0]?.partitions[0]?.offset);
    });
  }

  /** The partitions, given with their offsets, must share a leader. */
  fetch(
    topic: string,
    from: Map<number, number>,
    { waitMs = 0, maxBytes = PARTITION_FETCH_BYTES } = {},
  ): Promise<Map<number, KafkaBatch>> {
    const partitions = [...from].map(([partition, offset]) => ({
      partition,
      fetchOffset: `${offset}`,
      maxBytes,
    }));
    return this.atLeader(topic, partitions[0]?.partition ?? 0, async (broker) => {
      const fetched = await sendFetch(broker, {
        maxWaitTime: waitMs,
        maxBytes: 4 * PARTITION_FETCH_BYTES,
        topics: [{ topic, partitions }],
      });
      return new Map(
        Array.from(fetched, ([partition, it]) => [partition, decodeBatches(it, from.get(partition) ?? 0)]),
      );
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    if (this.session) await this.discard(this.session);
  }

  private atLeader<Result>(
    topic: string,
    partition: number,
    work: (broker: Broker) => Promise<Result>,
  ): Promise<Result> {
    return this.use(topic, async (cluster) => {
      const nodeId = cluster
        .findTopicPartitionMetadata(topic)
        .find((it) => it.partitionId === partition)?.leader;
      if (nodeId === undefined || nodeId < 0)
        throw new Error(`partition ${partition} of ${topic} has no leader`);
      return work(await cluster.findBroker({ nodeId }));
    });
  }

  private async use<Result>(topic: string, work: (cluster: Cluster) => Promise<Result>): Promise<Result> {
    if (this.closed) throw new LedgerError("closed", "the ledger is closed");
    if (!this.session) {
      const cluster = createCluster(createKafka(this.settings));
      this.session = { cluster, connected: cluster.connect(), topics: new Map() };
    }
    const { session } = this;
    try {
      // One after another: kafkajs would let a second topic share a refresh that was started without it.
      const known =
        session.topics.get(topic) ??
        Promise.all([session.connected, ...session.topics.values()]).then(() =>
          session.cluster.addTargetTopic(topic),
        );
      session.topics.set(topic, known);
      await known;
      return await work(session.cluster);
    } catch (error) {
      void this.discard(session);
      throw kafkaFailure(this.settings, error);
    } finally {
      // A request that raced with the discarding has opened a socket again.
      if (session !== this.session) void this.discard(session);
    }
  }

  private async discard(session: Session): Promise<void> {
    if (this.session === session) this.session = undefined;
    await session.cluster.disconnect().catch(() => {});
  }
}

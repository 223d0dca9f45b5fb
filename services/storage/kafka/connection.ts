// Single attempts at Kafka's requests. Callers own the retries; after any failure, later requests get a fresh connection.

import kafkajs, { type Kafka, type SASLOptions } from "kafkajs";
import { gatherWrites } from "../../io/gather-writes.js";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import type { Outgoing } from "../log.js";
import {
  type Broker,
  type Cluster,
  createCluster,
  openSocket,
  READ_COMMITTED,
  sendFetch,
} from "./internals.js";
import { oauthBearer } from "./oauth-bearer.js";
import { produceAt } from "./produce-requests.js";
import { decodeBatches, encodeBatch, type KafkaBatch } from "./record-batch.js";
import type { KafkaSettings } from "./settings.js";

export const PARTITION_FETCH_BYTES = 1024 * 1024;
const [LATEST, EARLIEST] = [-1, -2];
const NO_PARTITION = 2 ** 31 - 1;

let clients = 0;

export function createKafka({ brokers, tls, sasl, requestTimeoutMs }: KafkaSettings, retries = 0): Kafka {
  // kafkajs tries its first seed first, so a new client must not always start at one that is down.
  const first = clients++ % brokers.length;
  const seeds = [...brokers.slice(first), ...brokers.slice(0, first)];
  return new kafkajs.Kafka({
    clientId: "handoff-ledger",
    // kafkajs cuts a seed at its first colon, so those of an IPv6 address travel as slashes, which no host has.
    brokers: seeds.map((seed) =>
      seed.replace(/^\[(.*)\]/, (_, address: string) => address.replaceAll(":", "/")),
    ),
    socketFactory: (target) =>
      gatherWrites(openSocket({ ...target, host: target.host.replaceAll("/", ":") })),
    ssl: tls,
    sasl: sasl?.mechanism === "oauthbearer" ? oauthBearer(sasl) : (sasl as SASLOptions | undefined),
    connectionTimeout: 0.6 * requestTimeoutMs,
    authenticationTimeout: requestTimeoutMs,
    requestTimeout: requestTimeoutMs,
    retry: { retries, initialRetryTime: 100, maxRetryTime: 1000, factor: 0.2, multiplier: 2 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
}

/** The broker's name for what went wrong, from under kafkajs's wrappers. */
export function kafkaErrorType(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { type, errors, partitions } = error as {
    type?: string;
    errors?: unknown[];
    partitions?: { error: unknown }[];
  };
  return type ?? kafkaErrorType(error.cause ?? errors?.[0] ?? partitions?.[0]?.error);
}

export function isDenied(error: unknown): boolean {
  return kafkaErrorType(error)?.endsWith("AUTHORIZATION_FAILED") ?? false;
}

/** kafkajs wraps the failure of a token's source too. */
function ownErrorIn(error: unknown): LedgerError | undefined {
  if (error instanceof LedgerError) return error;
  return error instanceof Error ? ownErrorIn(error.cause) : undefined;
}

export function kafkaAt({ brokers }: KafkaSettings): string {
  return `Kafka at ${brokers.join(",")}`;
}

/** `permission` is the one that the request needs, which a broker's refusal does not name. */
export function kafkaFailure(settings: KafkaSettings, error: unknown, permission?: string): LedgerError {
  const own = ownErrorIn(error);
  if (own) return own;
  const where = kafkaAt(settings);
  const cause = messageOf(error).split("\n")[0];
  if (isDenied(error) || /SASL/.test(messageOf(error))) {
    const need = permission && isDenied(error) ? `; this account needs ${permission}` : "";
    return new LedgerError("invalid-setting", `${where} refused access: ${cause}${need}`, { cause: error });
  }
  return new LedgerError("unavailable", `${where} is unavailable: ${cause}`, { cause: error });
}

/** Each includes Describe. */
type Operation = "Read" | "Write" | "Delete";

interface Session {
  cluster: Cluster;
  connected: Promise<void>;
  topics: Map<string, Promise<void>>;
  requests: number;
}

export class KafkaConnection {
  private session: Session | undefined;
  closed = false;

  constructor(readonly settings: KafkaSettings) {}

  /** Each partition's leader. */
  leaders(topic: string, fresh = false): Promise<Map<number, number>> {
    return this.use(topic, "Read", async (cluster) => {
      if (fresh) await cluster.refreshMetadata();
      return new Map(cluster.findTopicPartitionMetadata(topic).map((it) => [it.partitionId, it.leader]));
    });
  }

  produce(topic: string, partition: number, records: Outgoing[]): Promise<void> {
    const batch = encodeBatch(records, Date.now());
    const request = { topic, partition, batch, timeoutMs: this.settings.requestTimeoutMs };
    return this.atLeader(topic, partition, "Write", (broker) => produceAt(broker, request));
  }

  /** A broker checks the caller's rights first, so a write to no partition asks for them and stores nothing. */
  async checkWritable(topic: string): Promise<void> {
    const batch = encodeBatch([{ key: "", bytes: Buffer.alloc(0) }], Date.now());
    const request = { topic, partition: NO_PARTITION, batch, timeoutMs: this.settings.requestTimeoutMs };
    await this.atLeader(topic, 0, "Write", (broker) =>
      produceAt(broker, request).catch((error) => {
        if (isDenied(error) || kafkaErrorType(error) === undefined) throw error;
      }),
    );
  }

  /** Moves the partition's start. The broker deletes a segment once all of it lies before that. */
  async deleteBefore(topic: string, partition: number, offset: number): Promise<void> {
    const topics = [{ topic, partitions: [{ partition, offset: `${offset}` }] }];
    await this.atLeader(topic, partition, "Delete", (broker) => broker.deleteRecords({ topics }));
  }

  /**
   * The end is the last stable offset, so an open transaction holds it back.
   * For a time it gives the first record from then on, or -1.
   */
  offset(topic: string, partition: number, which: "start" | "end" | number): Promise<number> {
    const timestamp =
      typeof which === "number" ? Math.max(0, Math.floor(which)) : which === "end" ? LATEST : EARLIEST;
    const topics = [{ topic, partitions: [{ partition, timestamp }] }];
    return this.atLeader(topic, partition, "Read", async (broker) => {
      const { responses } = await broker.listOffsets({ isolationLevel: READ_COMMITTED, topics });
      return Number(responses[0]?.partitions[0]?.offset);
    });
  }

  /** The partitions, given with their offsets, must share a leader. A throttled reply is empty. */
  fetch(
    topic: string,
    from: Map<number, number>,
    { waitMs = 0, maxBytes = PARTITION_FETCH_BYTES } = {},
  ): Promise<{ batches: Map<number, KafkaBatch>; throttled: boolean }> {
    const partitions = [...from].map(([partition, offset]) => ({
      partition,
      fetchOffset: `${offset}`,
      maxBytes,
    }));
    const request = {
      maxWaitTime: waitMs,
      maxBytes: 4 * PARTITION_FETCH_BYTES,
      topics: [{ topic, partitions }],
    };
    return this.atLeader(topic, partitions[0]?.partition ?? 0, "Read", async (broker) => {
      const reply = await sendFetch(broker, request, waitMs + this.settings.requestTimeoutMs);
      const batches = new Map(
        Array.from(reply.partitions, ([partition, it]) => [
          partition,
          decodeBatches(it, from.get(partition) ?? 0),
        ]),
      );
      return { batches, throttled: reply.clientSideThrottleTime > 0 };
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    if (this.session) await this.discard(this.session);
  }

  private atLeader<Result>(
    topic: string,
    partition: number,
    operation: Operation,
    work: (broker: Broker) => Promise<Result>,
  ): Promise<Result> {
    return this.use(topic, operation, async (cluster) => {
      const nodeId = cluster
        .findTopicPartitionMetadata(topic)
        .find((it) => it.partitionId === partition)?.leader;
      if (nodeId === undefined || nodeId < 0)
        throw new Error(`partition ${partition} of ${topic} has no leader`);
      return work(await cluster.findBroker({ nodeId }));
    });
  }

  private async use<Result>(
    topic: string,
    operation: Operation,
    work: (cluster: Cluster) => Promise<Result>,
  ): Promise<Result> {
    if (this.closed) throw new LedgerError("closed", "the ledger is closed");
    if (!this.session) {
      const cluster = createCluster(createKafka(this.settings));
      this.session = { cluster, connected: cluster.connect(), topics: new Map(), requests: 0 };
    }
    const { session } = this;
    const failure = (error: unknown): LedgerError =>
      kafkaFailure(this.settings, error, `${operation} on the topic ${topic}`);
    session.requests += 1;
    try {
      // One after another: kafkajs would let a second topic share a refresh that was started without it.
      const known =
        session.topics.get(topic) ??
        Promise.all([session.connected, ...session.topics.values()]).then(() =>
          // It is named here, since requests for other topics wait for this one and fail with it.
          session.cluster.addTargetTopic(topic).catch((error) => Promise.reject(failure(error))),
        );
      session.topics.set(topic, known);
      await known;
      return await work(session.cluster);
    } catch (error) {
      if (session === this.session) this.session = undefined;
      throw failure(error);
    } finally {
      session.requests -= 1;
      // Services share the session, so it is closed only after the last of their requests.
      if (session !== this.session && session.requests === 0) void this.discard(session);
    }
  }

  private async discard(session: Session): Promise<void> {
    if (this.session === session) this.session = undefined;
    await session.cluster.disconnect().catch(() => {});
  }
}

import { requireKnownFormat } from "../../ledger/control.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf, LogEvent } from "../../ledger/events.js";
import type { Range } from "../../ledger/ranges.js";
import { checkEvent } from "../../ledger/validate.js";
import type { Logger } from "../backend.js";
import type { Batch, Decoded, Feed, Follower, Log, Outgoing, RawRecord } from "../log.js";
import type { AvroCodec } from "./codec.js";
import { KafkaConnection, kafkaErrorType } from "./connection.js";
import { readFeed } from "./feeds.js";
import { murmur2 } from "./internals.js";
import { Tail } from "./tail.js";
import { patiently, readRange } from "./topic-reader.js";
import { topicName } from "./topics.js";

const FEED_BATCH_BYTES = 512 * 1024;
const REMEMBERED_RUNS = 10_000;
/** A broker that is starting may deny a topic for a moment. */
const DELETED_AFTER_MS = 10_000;

/** The partition's first `ledger.created`. */
export async function findCreation(
  connection: KafkaConnection,
  codec: AvroCodec,
  partition: number,
): Promise<EventOf<"ledger.created"> | undefined> {
  const topic = topicName(connection.settings, "events");
  const to = await patiently(() => connection.offset(topic, partition, "end"));
  for await (const { records } of readRange(connection, { topic, partition, from: 0, to }, 1)) {
    const keyless = records.filter((record) => record.key === null);
    for (const { value } of await codec.decode(partition, keyless)) {
      const { event } = checkEvent(value, "log");
      if (event?.type !== "ledger.created" || event.partition !== partition) continue;
      requireKnownFormat(event.format);
      return event;
    }
  }
  return undefined;
}

export class KafkaLog implements Log {
  private readonly topic: string;
  private readonly homes = new Map<string, number>();
  private tail: Tail | undefined;
  private checking: Promise<void> | undefined;
  private unknownSince: number | undefined;

  constructor(
    readonly created: Log["created"],
    private readonly connection: KafkaConnection,
    private readonly codec: AvroCodec,
    private readonly logger: Logger,
  ) {
    this.topic = topicName(connection.settings, "events");
  }

  partitionOf(run: string): number {
    let partition = this.homes.get(run);
    if (partition === undefined) {
      if (this.homes.size >= REMEMBERED_RUNS) this.homes.clear();
      partition = (murmur2(run) & 0x7fffffff) % this.created.partitions;
      this.homes.set(run, partition);
    }
    return partition;
  }

  async partitions(): Promise<number[]> {
    const leaders = await patiently(() => this.connection.leaders(this.topic, true));
    return [...leaders.keys()].sort((a, b) => a - b);
  }

  encode(event: LogEvent): Buffer {
    return this.codec.encode(event);
  }

  decode(partition: number, records: RawRecord[]): Promise<Decoded[]> {
    return this.codec.decode(partition, records);
  }

  turnSchema(record: RawRecord): string | undefined {
    return this.codec.turnSchema(record);
  }

  peek(partition: number, offset: number): Promise<RawRecord | undefined> {
    return this.connection.fetch(this.topic, new Map([[partition, offset]]), { maxBytes: 1 }).then(
      ({ batches }) => batches.get(partition)?.records.find((record) => record.offset === offset),
      () => undefined,
    );
  }

  append(partition: number, records: Outgoing[]): Promise<void> {
    return this.connection.produce(this.topic, partition, records);
  }

  end(partition: number): Promise<number> {
    return patiently(() => this.connection.offset(this.topic, partition, "end"));
  }

  async *read(
    partition: number,
    from: number,
    to: number,
    keys?: ReadonlySet<string | null>,
    within?: readonly Range[],
  ): AsyncGenerator<Batch> {
    for await (const { records, next } of readRange(this.connection, {
      topic: this.topic,
      partition,
      from,
      to,
      within,
    })) {
      yield { records: keys ? records.filter((record) => keys.has(record.key)) : records, next };
    }
  }

  follow(partition: number, from: number, follower: Follower): () => void {
    // On a connection of its own, since a long poll would hold up every other read.
    const { settings } = this.connection;
    this.tail ??= new Tail(new KafkaConnection(settings), this.topic, () => this.checkIntact(), this.logger);
    return this.tail.follow(partition, from, follower);
  }

  async publish(feed: Feed, entries: { key: string; text: string }[]): Promise<void> {
    const topic = topicName(this.connection.settings, feed);
    let messages: Outgoing[] = [];
    let size = 0;
    for (const [index, { key, text }] of entries.entries()) {
      messages.push({ key, bytes: Buffer.from(text) });
      size += Buffer.byteLength(text) + key.length;
      if (size < FEED_BATCH_BYTES && index < entries.length - 1) continue;
      await patiently(() => this.connection.produce(topic, 0, messages));
      [messages, size] = [[], 0];
    }
  }

  published(feed: Feed): Promise<Map<string, string>> {
    return readFeed(this.connection, feed);
  }

  checkIntact(): Promise<void> {
    this.checking ??= this.check().finally(() => {
      this.checking = undefined;
    });
    return this.checking;
  }

  async close(): Promise<void> {
    await Promise.all([this.tail?.close(), this.connection.close()]);
  }

  private async check(): Promise<void> {
    const { connection, topic } = this;
    const halt = (why: string): LedgerError => new LedgerError("halted", `the topic ${topic} ${why}`);
    try {
      const partitions = Array.from({ length: this.created.partitions }, (_, partition) => partition);
      const leaders = await connection.leaders(topic, true);
      this.unknownSince = undefined;
      if (leaders.size < partitions.length) throw halt("was recreated, with fewer partitions");
      const starts = await Promise.all(
        partitions.map((partition) => connection.offset(topic, partition, "start")),
      );
      const cut = starts.findIndex((start) => start > 0);
      if (cut >= 0)
        throw halt(`has lost records to retention: partition ${cut} starts at offset ${starts[cut]}`);
    } catch (error) {
      if (kafkaErrorType(error) !== "UNKNOWN_TOPIC_OR_PARTITION") throw error;
      this.unknownSince ??= Date.now();
      throw Date.now() - this.unknownSince > DELETED_AFTER_MS ? halt("was deleted") : error;
    }
    const first = await findCreation(connection, this.codec, 0);
    if (first?.ledger !== this.created.ledger)
      throw halt(`was recreated: it no longer holds ledger ${this.created.ledger}`);
  }
}

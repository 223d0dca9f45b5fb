import { requireKnownFormat } from "../../ledger/control.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf, LogEvent } from "../../ledger/events.js";
import type { Range } from "../../ledger/ranges.js";
import { checkEvent } from "../../ledger/validate.js";
import type { Batch, Decoded, Feed, Follower, Log, Outgoing, RawRecord } from "../log.js";
import type { Logger } from "../logger.js";
import { homeOf } from "../partitioner.js";
import type { AvroCodec } from "./codec.js";
import { KafkaConnection, kafkaErrorType } from "./connection.js";
import type { EventsTopic } from "./events-topic.js";
import { readFeed, writeFeed } from "./feeds.js";
import { Tail } from "./tail.js";
import { patiently } from "./topic-reader.js";

const REMEMBERED_RUNS = 10_000;
/** A broker that is starting may deny a topic for a moment. */
const DELETED_AFTER_MS = 10_000;

/** The partition's first `ledger.created`. */
export async function findCreation(
  topic: EventsTopic,
  codec: AvroCodec,
  partition: number,
): Promise<EventOf<"ledger.created"> | undefined> {
  const to = await patiently(() => topic.connection.offset(topic.name, partition, "end"));
  for await (const { records } of topic.readKept({ partition, from: 0, to }, 1)) {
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
  private readonly connection: KafkaConnection;
  private readonly homes = new Map<string, number>();
  private tail: Tail | undefined;
  private checking: Promise<void> | undefined;
  private unknownSince: number | undefined;

  constructor(
    readonly created: Log["created"],
    private readonly events: EventsTopic,
    private readonly codec: AvroCodec,
    private readonly logger: Logger,
  ) {
    this.topic = events.name;
    this.connection = events.connection;
  }

  partitionOf(run: string): number {
    let partition = this.homes.get(run);
    if (partition === undefined) {
      if (this.homes.size >= REMEMBERED_RUNS) this.homes.clear();
      partition = homeOf(run, this.created.partitions);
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
      ({ batches }) =>
        this.events
          .asLogged(partition, batches.get(partition)?.records ?? [])
          .find((record) => record.offset === offset),
      () => undefined,
    );
  }

  append(partition: number, records: Outgoing[]): Promise<void> {
    return this.connection.produce(this.topic, partition, records);
  }

  end(partition: number): Promise<number> {
    return patiently(() => this.connection.offset(this.topic, partition, "end"));
  }

  read(
    partition: number,
    from: number,
    to: number,
    keys?: ReadonlySet<string | null>,
    within?: readonly Range[],
  ): AsyncIterable<Batch> {
    return this.events.read(this.created.ledger, { partition, from, to, keys, within });
  }

  follow(partition: number, from: number, follower: Follower): () => void {
    // On a connection of its own, since a long poll would hold up every other read.
    const { settings } = this.connection;
    this.tail ??= new Tail(new KafkaConnection(settings), this.topic, () => this.checkIntact(), this.logger);
    return this.events.follow(this.created.ledger, this.tail, { partition, from }, follower);
  }

  publish(feed: Feed, entries: { key: string; text: string }[]): Promise<void> {
    return writeFeed(this.connection, feed, entries);
  }

  published(feed: Feed): Promise<Map<string, string>> {
    return readFeed(this.connection, feed);
  }

  secret(): Promise<string | undefined> {
    return this.codec.secret();
  }

  checkIntact(): Promise<void> {
    this.checking ??= this.check().finally(() => {
      this.checking = undefined;
    });
    return this.checking;
  }

  async close(): Promise<void> {
    await Promise.all([this.tail?.close(), this.events.close()]);
  }

  private async check(): Promise<void> {
    const { connection, topic } = this;
    const halt = (why: string): LedgerError => new LedgerError("halted", `the topic ${topic} ${why}`);
    try {
      const partitions = Array.from({ length: this.created.partitions }, (_, partition) => partition);
      const leaders = await connection.leaders(topic, true);
      this.unknownSince = undefined;
      if (leaders.size < partitions.length) throw halt("was recreated, with fewer partitions");
      const starts = await Promise.all(partitions.map((partition) => this.events.start(partition)));
      for (const [partition, start] of starts.entries())
        if (start > 0 && !(await this.events.mayBeArchived(this.created.ledger, partition, start)))
          throw halt(`has lost records to retention: partition ${partition} starts at offset ${start}`);
      // A topic that was recreated would start at 0.
      if ((starts[0] ?? 0) > 0) return;
    } catch (error) {
      if (kafkaErrorType(error) !== "UNKNOWN_TOPIC_OR_PARTITION") throw error;
      this.unknownSince ??= Date.now();
      throw Date.now() - this.unknownSince > DELETED_AFTER_MS ? halt("was deleted") : error;
    }
    const first = await findCreation(this.events, this.codec, 0);
    if (first?.ledger !== this.created.ledger)
      throw halt(`was recreated: it no longer holds ledger ${this.created.ledger}`);
  }
}

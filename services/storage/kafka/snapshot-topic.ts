import type { Outgoing, RawRecord } from "../log.js";
import type { Snapshots } from "../snapshots.js";
import { KafkaConnection, kafkaErrorType } from "./connection.js";
import type { KafkaSettings } from "./settings.js";
import { patiently, readRange } from "./topic-reader.js";
import { createTopics, topicName } from "./topics.js";

const BATCH_BYTES = 512 * 1024;

export class SnapshotTopic implements Snapshots {
  /** Its own, since a request that fails resets a connection, and this topic may be absent or forbidden. */
  private readonly connection: KafkaConnection;
  private readonly topic: string;
  private creating: Promise<void> | undefined;

  constructor(
    private readonly settings: KafkaSettings,
    readonly openRuns: Snapshots["openRuns"],
  ) {
    this.connection = new KafkaConnection(settings);
    this.topic = topicName(settings, "snapshots");
  }

  async append(partition: number, records: Outgoing[]): Promise<void> {
    if ((await this.endIfPresent(partition)) === undefined) {
      this.creating ??= patiently(() => createTopics(this.settings, ["snapshots"])).finally(() => {
        this.creating = undefined;
      });
      await this.creating;
    }
    for (let start = 0, end = 0; start < records.length; start = end) {
      for (let bytes = 0; end < records.length && bytes < BATCH_BYTES; end += 1)
        bytes += (records[end]?.bytes.length ?? 0) + (records[end]?.key?.length ?? 0);
      await patiently(() => this.connection.produce(this.topic, partition, records.slice(start, end)));
    }
  }

  async end(partition: number): Promise<number> {
    return (await this.endIfPresent(partition)) ?? 0;
  }

  async *read(partition: number): AsyncGenerator<RawRecord[]> {
    const { connection, topic } = this;
    // From 0, which compaction keeps as the start: a topic that retention has cut must fail, and not give a part.
    const range = { topic, partition, from: 0, to: await this.end(partition) };
    for await (const { records } of readRange(connection, range)) yield records;
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private endIfPresent(partition: number): Promise<number | undefined> {
    return patiently(() =>
      this.connection.offset(this.topic, partition, "end").catch((error) => {
        if (kafkaErrorType(error) === "UNKNOWN_TOPIC_OR_PARTITION") return undefined;
        throw error;
      }),
    );
  }
}

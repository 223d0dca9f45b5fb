import { hasCode } from "../../ledger/errors.js";
import { Batcher } from "../batcher.js";
import type { Batch, Outgoing } from "../log.js";
import type { SpanStore } from "../spans.js";
import { withAdmin } from "./admin.js";
import { KafkaConnection } from "./connection.js";
import type { KafkaSettings } from "./settings.js";
import { PATIENCE_MS, patiently, readRange } from "./topic-reader.js";
import { createTopics, topicName } from "./topics.js";

interface Queued extends Outgoing {
  /** Shared by the records of one call. */
  outcome: { error?: unknown };
}

export class SpanTopic implements SpanStore {
  readonly lookAgainMs = 30_000;
  /** Its own, since a request that fails resets a connection, and this topic may be absent or forbidden. */
  private readonly connection: KafkaConnection;
  private readonly topic: string;
  private readonly batcher: Batcher<Queued>;
  private exists = false;

  constructor(private readonly settings: KafkaSettings) {
    this.connection = new KafkaConnection(settings);
    this.topic = topicName(settings, "spans");
    this.batcher = new Batcher<Queued>(
      { append: (partition, records) => this.produce(partition, records) },
      {
        maxQueuedBytes: Infinity,
        timeoutMs: PATIENCE_MS,
        failed(records, error) {
          for (const { outcome } of records) outcome.error = error;
        },
      },
    );
  }

  /** Kafka does not say whether a forbidden topic exists, so that rejects, and names the permission. */
  async isInUse(): Promise<boolean> {
    if (this.exists) return true;
    const { state } = await withAdmin(this.settings, (admin) => admin.describe(this.topic));
    if (state === "denied") await this.connection.leaders(this.topic);
    this.exists = state !== "absent";
    return this.exists;
  }

  async append(partition: number, records: Outgoing[]): Promise<void> {
    const outcome: Queued["outcome"] = {};
    for (const { key, bytes } of records) void this.batcher.add(partition, { key, bytes, outcome });
    await this.batcher.settled(partition);
    if (outcome.error) throw outcome.error;
  }

  async *read(partition: number, from: number): AsyncGenerator<Batch> {
    const { connection, topic } = this;
    for (let next = from; ; ) {
      const to = await this.offset(partition, "end");
      if (to === next) return;
      // A reader is beyond the end only if the topic was made anew.
      const start = Math.max(next > to ? 0 : next, await this.offset(partition, "start"));
      try {
        if (start >= to) yield { records: [], next: start };
        else yield* readRange(connection, { topic, partition, from: start, to });
        return;
      } catch (error) {
        // Another process has swept the partition, and what it kept now lies further on.
        next = await this.offset(partition, "start");
        if (!hasCode(error, "halted") || next <= start) throw error;
      }
    }
  }

  async oldest(partition: number): Promise<number | undefined> {
    if (!(await this.isInUse())) return undefined;
    for await (const { records } of this.read(partition, 0)) if (records[0]) return records[0].loggedAt;
    return undefined;
  }

  trim(partition: number, before: number): Promise<void> {
    return patiently(() => this.connection.deleteBefore(this.topic, partition, before));
  }

  close(): Promise<void> {
    this.batcher.abort();
    return this.connection.close();
  }

  private offset(partition: number, which: "start" | "end"): Promise<number> {
    return patiently(() => this.connection.offset(this.topic, partition, which));
  }

  private async produce(partition: number, records: Outgoing[]): Promise<void> {
    try {
      if (!(await this.isInUse())) await createTopics(this.settings, ["spans"]);
      await this.connection.produce(this.topic, partition, records);
    } catch (error) {
      this.exists = false;
      throw error;
    }
  }
}

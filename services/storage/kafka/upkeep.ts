// What makes Kafka and Redis let go of bytes, and not only of records.
import { pause } from "../../io/waiting.js";
import { hasCode } from "../../ledger/errors.js";
import type { Archive } from "../archive/archive.js";
import { endpointOf } from "../archive/open-store.js";
import type { Log } from "../log.js";
import { rewriteFiles } from "../redis/files.js";
import type { RedisLink } from "../redis/link.js";
import { whileHolding } from "../redis/lock.js";
import { withAdmin } from "./admin.js";
import type { EventsTopic } from "./events-topic.js";
import { patiently, readRange } from "./topic-reader.js";
import { ROLLING_MS, wantedSettings } from "./topic-settings.js";
import { setTopicConfigs, type TopicKind, topicName } from "./topics.js";

/** Beyond `ROLLING_MS`, for the setting to reach each leader. */
const ROLL_WAIT_MS = 1300;
const ROLLED: TopicKind[] = ["events", "violations", "snapshots", "spans"];

export class KafkaUpkeep {
  readonly kind = "kafka";

  constructor(
    private readonly events: EventsTopic,
    private readonly link: RedisLink,
    private readonly created: Log["created"],
  ) {}

  archive(): Promise<Archive | undefined> {
    return this.events.archive(this.created.ledger);
  }

  topic(kind: TopicKind): string {
    return topicName(this.events.connection.settings, kind);
  }

  configs(kind: TopicKind): Promise<Map<string, string>> {
    return patiently(() =>
      withAdmin(this.events.connection.settings, (admin) => admin.configs(this.topic(kind))),
    );
  }

  /** How long the broker keeps events. */
  async retentionMs(): Promise<number> {
    const configured = Number((await this.configs("events")).get("retention.ms"));
    return configured > 0 ? configured : Infinity;
  }

  start(partition: number): Promise<number> {
    return patiently(() => this.events.start(partition));
  }

  /** Of the first record that Kafka took at this time or later. Infinity if there is none. */
  async offsetAt(partition: number, time: number): Promise<number> {
    const offset = await patiently(() => this.events.connection.offset(this.events.name, partition, time));
    return offset < 0 ? Infinity : offset;
  }

  /** When Kafka took the first record from this offset on. A restored one was logged earlier. */
  async takenAt(partition: number, from: number, to: number): Promise<number | undefined> {
    const range = { topic: this.events.name, partition, from, to };
    for await (const { records } of readRange(this.events.connection, range, 1))
      if (records[0]) return records[0].loggedAt;
    return undefined;
  }

  /** Must come before any record leaves the topic, or nobody could tell which ledger it holds. */
  async announce(archive: string): Promise<void> {
    const { record } = this.events;
    if (!record.archived) await record.refresh();
    const endpoint = endpointOf(archive);
    if (!record.archived) await record.append([{ archive, endpoint, created: this.created }]);
    // It refuses this archive if another was announced first.
    await this.archive();
  }

  async trim(partition: number, before: number): Promise<void> {
    await patiently(() => this.events.connection.deleteBefore(this.events.name, partition, before));
    await this.start(partition);
  }

  /**
   * Kafka deletes and compacts only closed segments, and closes one only as a record comes after `segment.ms`.
   * So that is shortened while `append` writes one. False if the account or the service does not allow it.
   */
  roll(kind: TopicKind, append: () => Promise<void>): Promise<boolean> {
    const { settings } = this.events.connection;
    // Otherwise the cleaner waits until half of the topic is outdated.
    const eager = kind === "events" || kind === "spans" ? {} : { "min.cleanable.dirty.ratio": "0" };
    return this.alone(kind, async () => {
      const earlier = await patiently(() =>
        setTopicConfigs(settings, kind, { ...eager, "segment.ms": ROLLING_MS }),
      ).catch((error) => (hasCode(error, "invalid-setting") ? undefined : Promise.reject(error)));
      if (!earlier) return false;
      try {
        await pause(ROLL_WAIT_MS);
        await append();
      } finally {
        await this.putBack(kind, earlier["segment.ms"]);
      }
      return true;
    });
  }

  /** A process that died in `roll` has left a topic that makes a segment each second. */
  async mendRolling(): Promise<void> {
    for (const kind of ROLLED) {
      const isRolling = (): Promise<boolean> =>
        this.configs(kind).then(
          (configs) => configs.get("segment.ms") === ROLLING_MS,
          () => false,
        );
      if (await isRolling())
        await this.alone(kind, async () => (await isRolling()) && this.putBack(kind, ROLLING_MS));
    }
  }

  /** False if a node does not allow it. */
  rewriteRedisFiles(): Promise<boolean> {
    return rewriteFiles(this.link);
  }

  private async putBack(kind: TopicKind, earlier: string | undefined): Promise<void> {
    const usual = earlier === ROLLING_MS ? wantedSettings(kind === "events", 1)["segment.ms"] : earlier;
    await patiently(() => setTopicConfigs(this.events.connection.settings, kind, { "segment.ms": usual }));
  }

  private alone<Result>(kind: TopicKind, work: () => Promise<Result>): Promise<Result> {
    return whileHolding(this.link, `${this.events.connection.settings.prefix}:rolling:${kind}`, work);
  }
}

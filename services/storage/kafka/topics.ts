import kafkajs, { type Admin } from "kafkajs";
import { LedgerError } from "../../ledger/errors.js";
import { createKafka, kafkaErrorType, kafkaFailure } from "./connection.js";
import type { KafkaSettings } from "./settings.js";

/** Only the projector uses `snapshots`. It creates that topic itself, and can do without it. */
export type TopicKind = "events" | "schemas" | "violations" | "checkpoints" | "snapshots";

export function topicName({ prefix }: KafkaSettings, kind: TopicKind): string {
  return `${prefix}.${kind}`;
}

/** The values that keep the log whole and readable. A new topic gets the first of each. */
const REQUIRED: Record<string, string[]> = {
  "retention.ms": ["-1"],
  "retention.bytes": ["-1"],
  "cleanup.policy": ["delete"],
  "message.timestamp.type": ["LogAppendTime"],
  // Otherwise one producer's snappy, lz4 or zstd batch would be unreadable to kafkajs.
  "compression.type": ["uncompressed", "gzip"],
  "unclean.leader.election.enable": ["false"],
};

function allowedValues(isSchemasTopic: boolean, name: string): string[] {
  const usual = REQUIRED[name] ?? [];
  // An upgrade from format 1 sets it. See lock-out.ts.
  return isSchemasTopic && name === "compression.type" ? [...usual, "zstd"] : usual;
}

/** In a feed only a key's last value counts, and an auditor reads all checkpoints whenever it takes a partition. */
const FEED = { "cleanup.policy": "compact", "segment.ms": "3600000" };

async function withAdmin<Result>(
  settings: KafkaSettings,
  work: (admin: Admin) => Promise<Result>,
): Promise<Result> {
  const admin = createKafka(settings).admin();
  try {
    await admin.connect();
    return await work(admin);
  } catch (error) {
    throw kafkaFailure(settings, error);
  } finally {
    await admin.disconnect().catch(() => {});
  }
}

export function missingTopics(settings: KafkaSettings): Promise<TopicKind[]> {
  return withAdmin(settings, async (admin) => {
    const present = await admin.listTopics();
    const kinds: TopicKind[] = ["schemas", "violations", "checkpoints", "events"];
    return kinds.filter((kind) => !present.includes(topicName(settings, kind)));
  });
}

export function createTopics(settings: KafkaSettings, kinds: TopicKind[]): Promise<void> {
  return withAdmin(settings, async (admin) => {
    const replicationFactor = Math.min(3, (await admin.describeCluster()).brokers.length);
    const config = {
      ...Object.fromEntries(Object.entries(REQUIRED).map(([name, [value = ""]]) => [name, value])),
      "min.insync.replicas": replicationFactor === 3 ? "2" : "1",
      // Avro can be longer than the JSON on which the limit for an event is measured.
      "max.message.bytes": `${2 * 1024 * 1024}`,
    };
    const topics = kinds.map((kind) => ({
      topic: topicName(settings, kind),
      numPartitions: kind === "events" || kind === "snapshots" ? settings.partitions : 1,
      replicationFactor,
      configEntries: Object.entries(
        kind === "events" || kind === "schemas" ? config : { ...config, ...FEED },
      ).map(([name, value]) => ({ name, value })),
    }));
    await admin.createTopics({ topics, waitForLeaders: false }).catch((error) => {
      if (kafkaErrorType(error) !== "TOPIC_ALREADY_EXISTS") throw error;
    });
  });
}

export function checkTopicSettings(settings: KafkaSettings): Promise<void> {
  return withAdmin(settings, async (admin) => {
    const { resources } = await admin.describeConfigs({
      includeSynonyms: false,
      resources: (["events", "schemas"] as const).map((kind) => ({
        type: kafkajs.ConfigResourceTypes.TOPIC,
        name: topicName(settings, kind),
        configNames: Object.keys(REQUIRED),
      })),
    });
    const faults = resources.flatMap(({ resourceName, configEntries }) =>
      configEntries
        .filter(
          ({ configName, configValue }) =>
            !allowedValues(resourceName === topicName(settings, "schemas"), configName).includes(configValue),
        )
        .map(
          (it) =>
            `${resourceName} has ${it.configName}=${it.configValue} and needs ${REQUIRED[it.configName]?.join(" or ")}`,
        ),
    );
    if (faults.length > 0) throw new LedgerError("invalid-setting", `the topic ${faults.join("; ")}`);
  });
}

export function setTopicConfig(
  settings: KafkaSettings,
  kind: TopicKind,
  name: string,
  value: string,
): Promise<void> {
  const topic = { type: kafkajs.ConfigResourceTypes.TOPIC, name: topicName(settings, kind) };
  return withAdmin(settings, async (admin) => {
    const { resources } = await admin.describeConfigs({ includeSynonyms: false, resources: [topic] });
    // kafkajs has only the request that replaces all of a topic's settings, so the others are sent again.
    const others = (resources[0]?.configEntries ?? [])
      .filter((it) => it.configSource === kafkajs.ConfigSource.TOPIC_CONFIG && it.configName !== name)
      .map((it) => ({ name: it.configName, value: it.configValue }));
    const configEntries = [...others, { name, value }];
    await admin.alterConfigs({ validateOnly: false, resources: [{ ...topic, configEntries }] });
  });
}

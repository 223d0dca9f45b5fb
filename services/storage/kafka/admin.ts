// Requests about topics. kafkajs's admin client hides which topic was refused, and what the broker said of it.
import kafkajs from "kafkajs";
import { createKafka, kafkaFailure } from "./connection.js";
import { type Cluster, createCluster, errorOf, sendUnchecked } from "./internals.js";
import type { KafkaSettings } from "./settings.js";

export interface TopicState {
  /** Kafka does not tell a caller who may not describe a topic whether it exists. */
  state: "present" | "absent" | "denied";
  partitions: number;
  /** Of the partition that has fewest. */
  replicas: number;
  /** Those of the cluster that are up. */
  brokers: number;
}

export interface NewTopic {
  topic: string;
  numPartitions: number;
  replicationFactor: number;
  configEntries: { name: string; value: string }[];
}

export interface Refusal {
  type: string;
  reason: string;
}

interface Outcome {
  errorCode: number;
  errorMessage?: string | null;
}

interface Metadata {
  brokers: unknown[];
  topicMetadata: { topic: string; topicErrorCode: number; partitionMetadata: { replicas: number[] }[] }[];
}

interface Configs {
  resources: (Outcome & { configEntries: { configName: string; configValue: string | null }[] })[];
}

function refusalIn({ errorCode, errorMessage }: Outcome): Refusal | undefined {
  if (errorCode === 0) return undefined;
  const { type, message } = errorOf(errorCode);
  return { type, reason: (errorMessage || message).replace(/\s+/g, " ") };
}

export class TopicAdmin {
  constructor(
    private readonly settings: KafkaSettings,
    private readonly cluster: Cluster,
  ) {}

  async describe(topic: string): Promise<TopicState> {
    const { brokers, topicMetadata } = await this.ask<Metadata>("Metadata", {
      topics: [topic],
      allowAutoTopicCreation: false,
    });
    const { topicErrorCode = -1, partitionMetadata = [] } = topicMetadata[0] ?? {};
    const replicas = partitionMetadata.map((it) => it.replicas.length);
    const found = { brokers: brokers.length, partitions: replicas.length, replicas: Math.min(...replicas) };
    if (topicErrorCode === 0) return { ...found, state: "present" };
    const error = errorOf(topicErrorCode);
    if (error.type === "UNKNOWN_TOPIC_OR_PARTITION") return { ...found, state: "absent" };
    if (error.type === "TOPIC_AUTHORIZATION_FAILED") return { ...found, state: "denied" };
    throw error;
  }

  /** A broker leaves out the settings that it does not have. */
  async configs(topic: string): Promise<Map<string, string>> {
    const { resources } = await this.ask<Configs>("DescribeConfigs", {
      resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }],
      includeSynonyms: false,
    });
    const { errorCode = -1, configEntries = [] } = resources[0] ?? {};
    if (errorCode !== 0)
      throw kafkaFailure(this.settings, errorOf(errorCode), `DescribeConfigs on the topic ${topic}`);
    return new Map(
      configEntries.flatMap(({ configName, configValue }) =>
        configValue === null ? [] : [[configName, configValue]],
      ),
    );
  }

  /** The refusals, by topic. */
  async create(topics: NewTopic[]): Promise<Map<string, Refusal | undefined>> {
    await this.cluster.refreshMetadata();
    const { topicErrors } = await sendUnchecked<{ topicErrors: (Outcome & { topic: string })[] }>(
      await this.cluster.findControllerBroker(),
      "CreateTopics",
      { topics, validateOnly: false, timeout: this.settings.requestTimeoutMs },
    );
    return new Map(topicErrors.map((outcome) => [outcome.topic, refusalIn(outcome)]));
  }

  /** A broker checks the caller's rights before the member, so a heartbeat from nobody asks and changes nothing. */
  async mayJoin(groupId: string): Promise<boolean> {
    const outcome = await this.ask<Outcome>("Heartbeat", { groupId, groupGenerationId: -1, memberId: "" });
    return refusalIn(outcome)?.type !== "GROUP_AUTHORIZATION_FAILED";
  }

  private async ask<Reply>(api: Parameters<typeof sendUnchecked>[1], fields: object): Promise<Reply> {
    return sendUnchecked(await this.cluster.brokerPool.findConnectedBroker(), api, fields);
  }
}

export async function withAdmin<Result>(
  settings: KafkaSettings,
  work: (admin: TopicAdmin) => Promise<Result>,
): Promise<Result> {
  const cluster = createCluster(createKafka(settings));
  try {
    await cluster.connect();
    return await work(new TopicAdmin(settings, cluster));
  } catch (error) {
    throw kafkaFailure(settings, error);
  } finally {
    await cluster.disconnect().catch(() => {});
  }
}

import kafkajs from "kafkajs";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import { type NewTopic, type Refusal, withAdmin } from "./admin.js";
import { createKafka, kafkaAt, kafkaErrorType, kafkaFailure } from "./connection.js";
import type { KafkaSettings } from "./settings.js";
import { DISPENSABLE, faultsOf, REPLICAS, risksOf, SPANS, wantedSettings } from "./topic-settings.js";

/** The projector creates `snapshots` itself, and can do without it. A gateway creates `spans` at its first trace. */
export type TopicKind = "events" | "schemas" | "violations" | "checkpoints" | "snapshots" | "spans";

/** The topics from which everything else follows. */
export const LOG_TOPICS: TopicKind[] = ["events", "schemas"];

const REFUSALS = ["POLICY_VIOLATION", "INVALID_CONFIG", "INVALID_REQUEST"];

export function topicName({ prefix }: KafkaSettings, kind: TopicKind): string {
  return `${prefix}.${kind}`;
}

/** A topic that the caller may not describe is not among them: its first use names the missing permission. */
export function missingTopics(settings: KafkaSettings): Promise<TopicKind[]> {
  return withAdmin(settings, async (admin) => {
    const kinds: TopicKind[] = ["schemas", "violations", "checkpoints", "events"];
    const found = await Promise.all(kinds.map((kind) => admin.describe(topicName(settings, kind))));
    return kinds.filter((_, index) => found[index]?.state === "absent");
  });
}

/** What is still asked for a topic. */
interface Plan {
  kind: TopicKind;
  replicas: number;
  dropped: string[];
}

function requestFor(settings: KafkaSettings, { kind, replicas, dropped }: Plan): NewTopic {
  return {
    topic: topicName(settings, kind),
    numPartitions: ["events", "snapshots", "spans"].includes(kind) ? settings.partitions : 1,
    replicationFactor: replicas,
    configEntries: Object.entries({
      ...wantedSettings(LOG_TOPICS.includes(kind), replicas),
      ...(kind === "spans" && SPANS),
    })
      .filter(([name]) => !dropped.includes(name))
      .map(([name, value]) => ({ name, value })),
  };
}

/** Gives up one thing, or throws if that could not help. */
function concede(settings: KafkaSettings, plan: Plan, { type, reason }: Refusal): Plan {
  if (type === "INVALID_REPLICATION_FACTOR" && plan.replicas > 1)
    return { ...plan, replicas: plan.replicas - 1 };
  const { topic, configEntries } = requestFor(settings, plan);
  const spare = DISPENSABLE.filter((name) => configEntries.some((it) => it.name === name));
  const next = spare.find((name) => reason.includes(name)) ?? spare[0];
  if ((type === "INVALID_CONFIG" || type === "POLICY_VIOLATION") && next)
    return { ...plan, dropped: [...plan.dropped, next] };
  if (type === "POLICY_VIOLATION" || type.startsWith("INVALID_"))
    throw new LedgerError("invalid-setting", `${kafkaAt(settings)} refused to create ${topic}: ${reason}`);
  throw kafkaFailure(settings, Object.assign(new Error(reason), { type }), `Create on the topic ${topic}`);
}

/** Asks for all that the ledger would like, and then for less as the broker refuses. */
export function createTopics(settings: KafkaSettings, kinds: TopicKind[]): Promise<void> {
  return withAdmin(settings, async (admin) => {
    // Metadata leaves out a broker that is down, so counting brokers would leave a topic short of replicas for good.
    let plans = kinds.map((kind): Plan => ({ kind, replicas: REPLICAS, dropped: [] }));
    while (plans.length > 0) {
      const refusals = await admin.create(plans.map((plan) => requestFor(settings, plan)));
      plans = plans.flatMap((plan) => {
        const refusal = refusals.get(topicName(settings, plan.kind));
        return !refusal || refusal.type === "TOPIC_ALREADY_EXISTS" ? [] : concede(settings, plan, refusal);
      });
    }
  });
}

/** Rejects if the log could lose records, and otherwise resolves with what is only a risk. */
export function checkTopicSettings(settings: KafkaSettings, hasArchive: boolean): Promise<string[]> {
  return withAdmin(settings, async (admin) => {
    const faults: string[] = [];
    const risks: string[] = [];
    for (const topic of LOG_TOPICS.map((kind) => topicName(settings, kind))) {
      const configs = await admin.configs(topic);
      faults.push(
        ...faultsOf(configs, hasArchive && topic === topicName(settings, "events")).map(
          (fault) => `${topic} ${fault}`,
        ),
      );
      risks.push(
        ...risksOf(configs, await admin.describe(topic)).map((risk) => `the topic ${topic} ${risk}`),
      );
    }
    if (faults.length > 0) throw new LedgerError("invalid-setting", `the topic ${faults.join("; ")}`);
    return risks;
  });
}

/** An undefined value removes the topic's own setting. Resolves with the own settings that it had. */
export async function setTopicConfigs(
  settings: KafkaSettings,
  kind: TopicKind,
  changes: Record<string, string | undefined>,
): Promise<Record<string, string | undefined>> {
  const topic = { type: kafkajs.ConfigResourceTypes.TOPIC, name: topicName(settings, kind) };
  const admin = createKafka(settings).admin();
  try {
    await admin.connect();
    const { resources } = await admin.describeConfigs({ includeSynonyms: false, resources: [topic] });
    // kafkajs has only the request that replaces all of a topic's settings, so the others are sent again.
    const own = Object.fromEntries(
      (resources[0]?.configEntries ?? [])
        .filter((it) => it.configSource === kafkajs.ConfigSource.TOPIC_CONFIG)
        .map((it) => [it.configName, it.configValue]),
    );
    const configEntries = Object.entries({ ...own, ...changes }).flatMap(([name, value]) =>
      value === undefined ? [] : { name, value },
    );
    await admin.alterConfigs({ validateOnly: false, resources: [{ ...topic, configEntries }] });
    return own;
  } catch (error) {
    if (!REFUSALS.includes(kafkaErrorType(error) ?? ""))
      throw kafkaFailure(settings, error, `AlterConfigs on the topic ${topic.name}`);
    throw new LedgerError(
      "invalid-setting",
      `${kafkaAt(settings)} refused to change ${topic.name}: ${messageOf(error)}`,
    );
  } finally {
    await admin.disconnect().catch(() => {});
  }
}

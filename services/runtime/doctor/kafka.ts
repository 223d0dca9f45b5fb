// Checks Kafka and its registry, and changes nothing in either.
import { retrying } from "../../io/waiting.js";
import { type TopicState, withAdmin } from "../../storage/kafka/admin.js";
import { ownSchemas } from "../../storage/kafka/avro-schemas.js";
import { isDenied, KafkaConnection, kafkaAt } from "../../storage/kafka/connection.js";
import { Registry } from "../../storage/kafka/registry.js";
import type { KafkaSettings } from "../../storage/kafka/settings.js";
import { PATIENCE_MS, patiently, readRange } from "../../storage/kafka/topic-reader.js";
import { faultsOf, risksOf } from "../../storage/kafka/topic-settings.js";
import { LOG_TOPICS } from "../../storage/kafka/topics.js";
import { MOST_SKEW_MS, type Report } from "./report.js";
import { type Operation, type Role, TOPIC_NEEDS } from "./roles.js";

const NO_TRACES = "; without it no OpenTelemetry trace is logged";
/** What is lost without each topic that a ledger can run without. */
const OPTIONAL: Record<string, string> = {
  snapshots: "; without it the projector rebuilds slowly",
  spans: `${NO_TRACES}, and no erasure can vouch for that topic`,
};

function needsOf(roles: readonly Role[]): Map<string, Operation[]> {
  const needs = new Map<string, Operation[]>();
  for (const [kind, operations] of roles.flatMap((role) => Object.entries(TOPIC_NEEDS[role])))
    needs.set(kind, [...new Set([...(needs.get(kind) ?? []), ...operations])]);
  return needs;
}

async function isAllowed(connection: KafkaConnection, topic: string, operation: Operation): Promise<boolean> {
  const attempts: Record<Operation, () => Promise<unknown>> = {
    Read: async () => connection.fetch(topic, new Map([[0, await connection.offset(topic, 0, "end")]])),
    Write: () => connection.checkWritable(topic),
    DescribeConfigs: () => withAdmin(connection.settings, (admin) => admin.configs(topic)),
  };
  return patiently(attempts[operation]).then(
    () => true,
    (error) => (isDenied(error) ? false : Promise.reject(error)),
  );
}

async function checkSettings(
  report: Report,
  settings: KafkaSettings,
  topic: string,
  state: TopicState,
): Promise<void> {
  const configs = await patiently(() => withAdmin(settings, (admin) => admin.configs(topic)));
  const [faults, risks] = [
    faultsOf(configs, topic.endsWith(".events") && settings.archive !== undefined),
    risksOf(configs, state),
  ];
  for (const fault of faults) report.add("topics", "failure", `${topic} ${fault}`);
  for (const risk of risks) report.add("topics", "warning", `${topic} ${risk}`);
  if (faults.length + risks.length === 0)
    report.add(
      "topics",
      "ok",
      `${topic} keeps every record${(configs.get("retention.ms") ?? "-1") === "-1" ? "" : " until it is archived, if an archiver runs"}`,
    );
}

/** Resolves with whether the topic can be read. */
async function checkTopic(
  report: Report,
  connection: KafkaConnection,
  kind: string,
  needed: Operation[],
): Promise<boolean> {
  const { settings } = connection;
  const topic = `${settings.prefix}.${kind}`;
  const remark = OPTIONAL[kind] ?? "";
  const status = remark ? "warning" : "failure";
  const state = await patiently(() => withAdmin(settings, (admin) => admin.describe(topic)));
  if (state.state === "absent" && kind === "spans") {
    report.add(
      "topics",
      "ok",
      `${topic} does not exist yet: a gateway with Create on it makes it at its first trace`,
    );
    return false;
  }
  if (state.state === "absent") {
    const advice =
      kind === "snapshots"
        ? "a projector makes it after a partition's first 256 records, if it has Create on it"
        : 'run "handoff serve" or "handoff policy apply" once, with an account that has Create on it';
    report.add("topics", status, `${topic} does not exist: ${advice}${remark}`);
    return false;
  }
  const lacking: Operation[] = [];
  for (const operation of needed)
    if (state.state === "denied" || !(await isAllowed(connection, topic, operation))) lacking.push(operation);
  if (lacking.length > 0)
    report.add("permissions", status, `grant ${lacking.join(", ")} on the topic ${topic}${remark}`);
  else report.add("permissions", "ok", `${needed.join(", ")} on the topic ${topic}`);
  const holds = (operation: Operation): boolean => needed.includes(operation) && !lacking.includes(operation);
  if (holds("DescribeConfigs")) await checkSettings(report, settings, topic, state);
  return holds("Read");
}

/** Kafka tells the time only by stamping a record, so without a write only a clock that is ahead shows. */
async function checkClock(report: Report, connection: KafkaConnection): Promise<void> {
  const topic = `${connection.settings.prefix}.events`;
  let ahead = 0;
  for (const partition of (await patiently(() => connection.leaders(topic))).keys()) {
    const to = await patiently(() => connection.offset(topic, partition, "end"));
    for await (const { records } of readRange(connection, {
      topic,
      partition,
      from: Math.max(await patiently(() => connection.offset(topic, partition, "start")), to - 1),
      to,
    }))
      for (const { loggedAt } of records) ahead = Math.max(ahead, loggedAt - Date.now());
  }
  if (ahead <= MOST_SKEW_MS)
    return report.add("clocks", "ok", "Kafka's newest records are not from the future");
  const seconds = Math.round(ahead / 1000);
  report.add(
    "clocks",
    "warning",
    `a broker's clock is at least ${seconds} s ahead of this one: synchronise them`,
  );
}

/** Resolves with whether the log can be read. */
export async function checkKafka(
  report: Report,
  settings: KafkaSettings,
  roles: readonly Role[],
): Promise<boolean> {
  const found = await report.attempt("kafka", () =>
    retrying(Date.now() + PATIENCE_MS / 3, () =>
      withAdmin(settings, (admin) => admin.describe(`${settings.prefix}.events`)),
    ),
  );
  if (!found) return false;
  report.add("kafka", "ok", `${kafkaAt(settings)} answers; brokers up: ${found.brokers}`);
  const connection = new KafkaConnection(settings);
  try {
    const readable: string[] = [];
    for (const [kind, needed] of needsOf(roles))
      if (await report.attempt("kafka", () => checkTopic(report, connection, kind, needed)))
        readable.push(kind);
    for (const service of roles.filter(
      (role) =>
        ["projector", "auditor", "gateway"].includes(role) ||
        (role === "archiver" && settings.archive !== undefined),
    )) {
      const group = `${settings.prefix}.${service}`;
      await report.attempt("kafka", async () => {
        const may = await patiently(() => withAdmin(settings, (admin) => admin.mayJoin(group)));
        const need = `Read on the group ${group}`;
        if (may) report.add("permissions", "ok", need);
        else if (service === "gateway") report.add("permissions", "warning", `grant ${need}${NO_TRACES}`);
        else report.add("permissions", "failure", `grant ${need}`);
      });
    }
    if (readable.includes("events")) await report.attempt("clocks", () => checkClock(report, connection));
    return LOG_TOPICS.every((kind) => readable.includes(kind));
  } finally {
    await connection.close();
  }
}

export async function checkRegistry(report: Report, { registry }: KafkaSettings): Promise<void> {
  await report.attempt("registry", async () => {
    const ids = await new Registry(registry, (work) => work()).lookUp(ownSchemas());
    const absent = ids.filter((id) => id === undefined).length;
    if (absent === 0) return report.add("registry", "ok", `it has all ${ids.length} schemas`);
    const advice = "the next writer must be allowed to register the subjects handoff.*";
    report.add("registry", "warning", `it lacks ${absent} of ${ids.length} schemas: ${advice}`);
  });
}

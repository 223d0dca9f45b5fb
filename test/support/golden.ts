// Unpacks a golden ledger of test/golden, and puts a Kafka one back into topics of its own.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { vi } from "vitest";
import { resolveTarget } from "../../services/runtime/settings.js";
import { createTopics } from "../../services/storage/kafka/topics.js";
import { root, scratch } from "./cli.js";
import { connected, freshLedger, kafkaClient, prefixOf } from "./ledgers.js";
import { parseLines } from "./scenarios.js";

const TOPIC = kafkajs.ConfigResourceTypes.TOPIC;
const PATIENCE = { timeout: 30_000 };

async function setTimestampType(admin, name, value) {
  const entries = async () =>
    (await admin.describeConfigs({ resources: [{ type: TOPIC, name }] })).resources[0].configEntries;
  await vi.waitFor(entries, PATIENCE);
  const others = (await entries())
    .filter((it) => it.configSource === kafkajs.ConfigSource.TOPIC_CONFIG)
    .filter((it) => it.configName !== "message.timestamp.type")
    .map((it) => ({ name: it.configName, value: it.configValue }));
  const configEntries = [...others, { name: "message.timestamp.type", value }];
  await admin.alterConfigs({ resources: [{ type: TOPIC, name, configEntries }] });
  await vi.waitUntil(async () => (await entries()).some((it) => it.configValue === value), PATIENCE);
}

/** A leaf holds its record's time, so the broker must keep the old ones while the records go in. */
async function restoreTopics(where, records) {
  await createTopics(resolveTarget(where).kafka, ["schemas", "events", "violations", "checkpoints"]);
  const topicOf = (kind) => `${prefixOf(where)}.${kind}`;
  const client = kafkaClient(where);
  await connected(client.admin(), async (admin) => {
    await setTimestampType(admin, topicOf("events"), "CreateTime");
    const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    await connected(producer, async () => {
      for (const kind of new Set(records.map(({ topic }) => topic))) {
        const messages = records
          .filter(({ topic }) => topic === kind)
          .map(({ partition, key, value, loggedAt }) => ({
            partition,
            key,
            value: Buffer.from(value, "base64"),
            timestamp: `${loggedAt}`,
          }));
        await producer.send({ topic: topicOf(kind), messages });
      }
    });
    await setTimestampType(admin, topicOf("events"), "LogAppendTime");
  });
}

/** `where` opens the ledger, `path` names one of the files that came with it, and `read` gives its text. */
export async function restoreGolden(format, kind) {
  const folder = scratch();
  const archive = `format-${format}-${kind === "kafka" ? "kafka" : "folder"}.tar.gz`;
  execFileSync("tar", ["xzf", join(root, "test/golden", archive), "-C", folder]);
  const path = (name) => join(folder, name);
  const read = (name) => readFileSync(path(name), "utf8");
  const store = kind === "kafka" ? freshLedger("kafka") : { ledger: path("ledger") };
  if (kind === "kafka") await restoreTopics(store, parseLines(read("topics.jsonl")));
  return { where: { ...store, keys: path("keys") }, path, read };
}

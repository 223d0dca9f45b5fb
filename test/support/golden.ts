// Unpacks a golden ledger of test/golden, and puts a Kafka one back into topics of its own.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { vi } from "vitest";
import { resolveTarget } from "../../services/runtime/settings.js";
import { createTopics, setTopicConfigs, topicName } from "../../services/storage/kafka/topics.js";
import { root, scratch } from "./cli.js";
import { connected, freshLedger, kafkaClient } from "./ledgers.js";
import { parseLines } from "./scenarios.js";

/** A golden ledger's runs are old, and a service would otherwise drop their settled envelopes at once. */
export const NEVER_IDLE = ["--idle-seconds", "1000000000"];

const TOPIC = kafkajs.ConfigResourceTypes.TOPIC;
const PATIENCE = { timeout: 30_000 };

async function setTimestampType(admin, settings, value) {
  await vi.waitFor(() => setTopicConfigs(settings, "events", { "message.timestamp.type": value }), PATIENCE);
  const resources = [{ type: TOPIC, name: topicName(settings, "events") }];
  const entries = async () => (await admin.describeConfigs({ resources })).resources[0].configEntries;
  await vi.waitUntil(async () => (await entries()).some((it) => it.configValue === value), PATIENCE);
}

/** A leaf holds its record's time, so the broker must keep the old ones while the records go in. */
async function restoreTopics(where, records) {
  const settings = resolveTarget(where).kafka;
  await createTopics(settings, ["schemas", "events", "violations", "checkpoints"]);
  const client = kafkaClient(where);
  await connected(client.admin(), async (admin) => {
    await setTimestampType(admin, settings, "CreateTime");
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
        await producer.send({ topic: topicName(settings, kind), messages });
      }
    });
    await setTimestampType(admin, settings, "LogAppendTime");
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

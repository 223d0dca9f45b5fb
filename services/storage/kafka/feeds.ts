import type { Feed, Outgoing } from "../log.js";
import { KafkaConnection } from "./connection.js";
import type { KafkaSettings } from "./settings.js";
import { patiently, readRange } from "./topic-reader.js";
import { missingTopics, topicName } from "./topics.js";

const BATCH_BYTES = 512 * 1024;

export async function writeFeed(
  connection: KafkaConnection,
  feed: Feed,
  entries: { key: string; text: string }[],
): Promise<void> {
  const topic = topicName(connection.settings, feed);
  let messages: Outgoing[] = [];
  let size = 0;
  for (const [index, { key, text }] of entries.entries()) {
    messages.push({ key, bytes: Buffer.from(text) });
    size += Buffer.byteLength(text) + key.length;
    if (size < BATCH_BYTES && index < entries.length - 1) continue;
    await patiently(() => connection.produce(topic, 0, messages));
    [messages, size] = [[], 0];
  }
}

export async function readFeed(connection: KafkaConnection, feed: Feed): Promise<Map<string, string>> {
  const topic = topicName(connection.settings, feed);
  const from = await patiently(() => connection.offset(topic, 0, "start"));
  const to = await patiently(() => connection.offset(topic, 0, "end"));
  const entries = new Map<string, string>();
  for await (const { records } of readRange(connection, { topic, partition: 0, from, to })) {
    for (const { key, bytes } of records) entries.set(key ?? "", bytes.toString());
  }
  return entries;
}

/** Without opening the log. Empty where the topic is gone. */
export async function readFeedAlone(settings: KafkaSettings, feed: Feed): Promise<Map<string, string>> {
  if ((await patiently(() => missingTopics(settings))).includes(feed)) return new Map();
  const connection = new KafkaConnection(settings);
  try {
    return await readFeed(connection, feed);
  } finally {
    await connection.close();
  }
}

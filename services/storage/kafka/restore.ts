// Fills new topics from a backup. Kafka would stamp each record with today's time, so each goes in as a row, which has
// its own, and at the offset that it had. Partition 0 is filled last, and nothing opens the ledger until it is full.
import { LedgerError } from "../../ledger/errors.js";
import type { Restorable } from "../backend.js";
import type { Outgoing } from "../log.js";
import { Keys } from "../redis/keys.js";
import { RedisLink } from "../redis/link.js";
import { whileHolding } from "../redis/lock.js";
import type { RedisSettings } from "../redis/settings.js";
import { KafkaConnection } from "./connection.js";
import { writeFeed } from "./feeds.js";
import { putZstdNote } from "./lock-out.js";
import { SchemaRecord } from "./schema-record.js";
import type { KafkaSettings } from "./settings.js";
import { patiently } from "./topic-reader.js";
import { checkTopicSettings, createTopics, missingTopics, topicName } from "./topics.js";

const BATCH_BYTES = 512 * 1024;
const FILLER: Outgoing = { key: null, bytes: Buffer.alloc(0) };

/** One attempt for each batch, since a repeat would shift every later offset. A second run goes on from the end. */
async function fill(connection: KafkaConnection, backup: Restorable, partition: number): Promise<void> {
  const topic = topicName(connection.settings, "events");
  const endOfTopic = (): Promise<number> => patiently(() => connection.offset(topic, partition, "end"));
  let [next, batch, bytes]: [number, Outgoing[], number] = [await endOfTopic(), [], 0];
  const send = async (): Promise<void> => {
    if (batch.length > 0) await connection.produce(topic, partition, batch);
    [batch, bytes] = [[], 0];
    if ((await endOfTopic()) !== next)
      throw new LedgerError(
        "halted",
        `another producer wrote to ${topic} during the restore; delete its topics and start again`,
      );
  };
  const add = async (record: Outgoing): Promise<void> => {
    if (batch.length > 0 && bytes + record.bytes.length > BATCH_BYTES) await send();
    batch.push(record);
    bytes += record.bytes.length + 16;
    next += 1;
  };
  const end = backup.ends[partition] ?? 0;
  if (next >= end) return;
  for await (const { records } of backup.read(partition, next))
    for (const { offset, key, bytes: row } of records) {
      // Transactions leave offsets with no record.
      while (next < offset) await add(FILLER);
      await add({ key, bytes: row });
    }
  while (next < end) await add(FILLER);
  await send();
}

async function begin(
  connection: KafkaConnection,
  link: RedisLink,
  record: SchemaRecord,
  backup: Restorable,
): Promise<void> {
  const { settings } = connection;
  const [events, schemas] = [topicName(settings, "events"), topicName(settings, "schemas")];
  const { size } = await patiently(() => connection.leaders(events, true));
  if (size !== settings.partitions)
    throw new LedgerError(
      "invalid-setting",
      `the topic ${events} has ${size} partitions, and the backup needs ${settings.partitions}`,
    );
  const ends = await Promise.all([
    patiently(() => connection.offset(schemas, 0, "end")),
    ...backup.ends.map((_, partition) => patiently(() => connection.offset(events, partition, "end"))),
  ]);
  if (ends.some((end) => end > 0))
    throw new LedgerError(
      "invalid-input",
      `the topics ${settings.prefix}.* are in use; restore under another prefix`,
    );
  const keys = new Keys(settings.prefix, 0);
  if (await link.use((client) => client.exists(keys.progress("projector"), keys.progress("auditor"))))
    throw new LedgerError(
      "invalid-setting",
      `Redis holds the state of an earlier log; delete the keys ${settings.prefix}:*`,
    );
  await record.append([
    { restored: backup.ends, backup: backup.id },
    ...(backup.secret ? [{ secret: backup.secret }] : []),
  ]);
}

/** Resolves with whether it had to shut release 1 out of a ledger that began at format 1. */
export async function restoreToKafka(
  given: KafkaSettings,
  redis: RedisSettings | undefined,
  backup: Restorable,
): Promise<boolean> {
  const settings = { ...given, partitions: backup.created.partitions };
  const [connection, link] = [new KafkaConnection(settings), new RedisLink(redis)];
  const locksOut = backup.created.format === 1;
  const restore = async (): Promise<void> => {
    const missing = await patiently(() => missingTopics(settings));
    if (missing.length > 0) await patiently(() => createTopics(settings, missing));
    await patiently(() => checkTopicSettings(settings, settings.archive !== undefined));
    const record = new SchemaRecord(connection, topicName(settings, "schemas"));
    await record.refresh();
    const isResumed = record.restore?.backup === backup.id;
    if (!isResumed) await begin(connection, link, record, backup);
    if (
      (await patiently(() => connection.offset(topicName(settings, "events"), 0, "end"))) >=
      (backup.ends[0] ?? 0)
    )
      return;
    // Release 1 would find no ledger among rows, and start one.
    if (locksOut && !record.hasZstd) await putZstdNote(settings, record);
    for (const [feed, entries] of backup.feeds) await writeFeed(connection, feed, entries);
    for (const partition of [...backup.ends.keys()].reverse()) await fill(connection, backup, partition);
  };
  try {
    await whileHolding(link, `${settings.prefix}:restoring`, restore);
    return locksOut;
  } catch (error) {
    if (!(error instanceof LedgerError && error.retryable)) throw error;
    throw new LedgerError(
      error.code,
      `${error.message} (the same command again goes on where this one stopped)`,
    );
  } finally {
    link.close();
    await connection.close();
  }
}

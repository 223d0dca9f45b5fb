import { randomUUID } from "node:crypto";
import { retrying } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
import { NEWEST_FORMAT } from "../../ledger/format/versions.js";
import type { Access, Logger } from "../backend.js";
import { genesis } from "../genesis.js";
import type { Log } from "../log.js";
import { AvroCodec } from "./codec.js";
import { KafkaConnection } from "./connection.js";
import { findCreation, KafkaLog } from "./kafka-log.js";
import { LockOut } from "./lock-out.js";
import { type Exclusively, Registry } from "./registry.js";
import { SchemaRecord } from "./schema-record.js";
import type { KafkaSettings } from "./settings.js";
import { PATIENCE_MS, patiently } from "./topic-reader.js";
import { checkTopicSettings, createTopics, missingTopics, topicName } from "./topics.js";

/** A registry that came back empty gets the schemas again, for the sake of other languages' clients. */
const REREGISTER_MS = 60_000;

export interface LogOpening {
  settings: KafkaSettings;
  access: Access;
  logger: Logger;
  exclusively: Exclusively;
}

async function ensureTopics({ settings, access, logger }: LogOpening): Promise<void> {
  // A server that is down refuses at once, so waiting long for it would only delay the message.
  const missing = await retrying(Date.now() + PATIENCE_MS / 3, () => missingTopics(settings));
  if (access === "read" && missing.includes("events")) {
    throw new LedgerError(
      "not-found",
      `Kafka at ${settings.brokers.join(",")} has no topic ${topicName(settings, "events")}`,
    );
  }
  if (access !== "read" && missing.length > 0) await patiently(() => createTopics(settings, missing));
  if (access !== "serve") return;
  for (const risk of await patiently(() => checkTopicSettings(settings))) logger.warn({}, risk);
}

/** Partition 0 is written last, so a ledger that has its first record there is whole. */
async function create(connection: KafkaConnection, codec: AvroCodec): Promise<Log["created"]> {
  const topic = topicName(connection.settings, "events");
  await patiently(() => checkTopicSettings(connection.settings));
  const { size } = await patiently(() => connection.leaders(topic, true));
  const partitions = Array.from({ length: size }, (_, partition) => partition);
  const found = await Promise.all(partitions.map((partition) => findCreation(connection, codec, partition)));
  const created = found.find(Boolean) ?? {
    type: "ledger.created",
    ledger: randomUUID(),
    format: NEWEST_FORMAT,
    partitions: size,
  };
  const write = async (partition: number): Promise<void> => {
    if (found[partition]) return;
    const messages = genesis(created, partition).map((record) => ({
      key: null,
      bytes: codec.encode(record),
    }));
    await patiently(() => connection.produce(topic, partition, messages));
  };
  await Promise.all(partitions.slice(1, created.partitions).map(write));
  await write(0);
  return created;
}

export async function openKafkaLog(opening: LogOpening): Promise<{ log: Log; lockOut: LockOut }> {
  const { settings, access, logger, exclusively } = opening;
  await ensureTopics(opening);
  const connection = new KafkaConnection(settings);
  try {
    const record = new SchemaRecord(connection, topicName(settings, "schemas"));
    const codec = new AvroCodec(new Registry(settings.registry, exclusively), record, access === "read");
    if (access !== "read") await patiently(() => codec.register());
    let created: Log["created"] | undefined = await findCreation(connection, codec, 0);
    if (!created && access === "read") {
      throw new LedgerError("not-found", `the topic ${topicName(settings, "events")} holds no ledger`);
    }
    created ??= await exclusively(() => create(connection, codec));
    if (access === "serve") keepRegistered(codec, connection);
    return {
      log: new KafkaLog(created, connection, codec, logger),
      lockOut: new LockOut(settings, record, codec),
    };
  } catch (error) {
    await connection.close();
    throw error;
  }
}

function keepRegistered(codec: AvroCodec, connection: KafkaConnection): void {
  const timer = setInterval(() => {
    if (connection.closed) clearInterval(timer);
    else codec.register().catch(() => {});
  }, REREGISTER_MS).unref();
}

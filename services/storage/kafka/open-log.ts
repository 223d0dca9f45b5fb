import { randomUUID } from "node:crypto";
import { retrying } from "../../io/waiting.js";
import { requireKnownFormat } from "../../ledger/control.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { NEWEST_FORMAT } from "../../ledger/format/versions.js";
import { checkEvent } from "../../ledger/validate.js";
import type { Access } from "../backend.js";
import { genesis } from "../genesis.js";
import type { Log } from "../log.js";
import type { Logger } from "../logger.js";
import { AvroCodec } from "./codec.js";
import { KafkaConnection } from "./connection.js";
import { EventsTopic } from "./events-topic.js";
import { findCreation, KafkaLog } from "./kafka-log.js";
import { LockOut } from "./lock-out.js";
import { type Exclusively, Registry } from "./registry.js";
import { SchemaRecord } from "./schema-record.js";
import type { KafkaSettings } from "./settings.js";
import { PATIENCE_MS, patiently } from "./topic-reader.js";
import { checkTopicSettings, createTopics, missingTopics, type TopicKind, topicName } from "./topics.js";

/** A registry that came back empty gets the schemas again, for the sake of other languages' clients. */
const REREGISTER_MS = 60_000;

export interface LogOpening {
  settings: KafkaSettings;
  access: Access;
  logger: Logger;
  exclusively: Exclusively;
}

/** Resolves with those that were missing. */
async function ensureTopics({ settings, access }: LogOpening): Promise<TopicKind[]> {
  // A server that is down refuses at once, so waiting long for it would only delay the message.
  const missing = await retrying(Date.now() + PATIENCE_MS / 3, () => missingTopics(settings));
  if (access === "read" && missing.includes("events")) {
    throw new LedgerError(
      "not-found",
      `Kafka at ${settings.brokers.join(",")} has no topic ${topicName(settings, "events")}`,
    );
  }
  if (access !== "read" && missing.length > 0) await patiently(() => createTopics(settings, missing));
  return missing;
}

/** Partition 0 is written last, so a ledger that has its first record there is whole. */
async function create(events: EventsTopic, codec: AvroCodec): Promise<Log["created"]> {
  const { name: topic, connection } = events;
  await patiently(() => checkTopicSettings(connection.settings, events.hasArchive));
  const { size } = await patiently(() => connection.leaders(topic, true));
  const partitions = Array.from({ length: size }, (_, partition) => partition);
  const found = await Promise.all(partitions.map((partition) => findCreation(events, codec, partition)));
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

/** The topic no longer starts with it once the archiver has trimmed it. */
async function creationOf(
  events: EventsTopic,
  record: SchemaRecord,
  codec: AvroCodec,
): Promise<Log["created"] | undefined> {
  const { restore } = record;
  if (
    restore &&
    (await patiently(() => events.connection.offset(events.name, 0, "end"))) < (restore.restored[0] ?? 0)
  )
    throw new LedgerError(
      "invalid-setting",
      `the restore into ${events.name} is unfinished; "handoff restore" resumes it`,
    );
  try {
    if (!record.archived || (await patiently(() => events.start(0))) === 0)
      return await findCreation(events, codec, 0);
  } catch (error) {
    if (!hasCode(error, "halted")) throw error;
    // An archiver may have trimmed the topic for the first time just now.
    await record.refresh();
    if (!record.archived) throw error;
  }
  const { event } = checkEvent({ ...record.archived?.created, partition: 0 }, "log");
  if (event?.type !== "ledger.created") return findCreation(events, codec, 0);
  requireKnownFormat(event.format);
  return event;
}

export async function openKafkaLog(
  opening: LogOpening,
): Promise<{ log: Log; events: EventsTopic; lockOut: LockOut }> {
  const { settings, access, logger, exclusively } = opening;
  const missing = await ensureTopics(opening);
  const connection = new KafkaConnection(settings);
  try {
    const record = new SchemaRecord(connection, topicName(settings, "schemas"));
    const events = new EventsTopic(connection, record);
    if (!missing.includes("schemas")) await record.refresh();
    if (access === "serve")
      for (const risk of await patiently(() => checkTopicSettings(settings, events.hasArchive)))
        logger.warn({}, risk);
    const codec = new AvroCodec(new Registry(settings.registry, exclusively), record, access === "read");
    if (access !== "read") await patiently(() => codec.register());
    let created = await creationOf(events, record, codec);
    if (!created && access === "read") {
      throw new LedgerError("not-found", `the topic ${topicName(settings, "events")} holds no ledger`);
    }
    created ??= await exclusively(() => create(events, codec));
    if (access === "serve") keepRegistered(codec, connection);
    return {
      log: new KafkaLog(created, events, codec, logger),
      events,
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

// What the ledger asks of a topic's settings.
import type { TopicState } from "./admin.js";

export const REPLICAS = 3;
/** Avro can be longer than the JSON on which the limit for an event is measured. */
const MESSAGE_BYTES = 2 * 1024 * 1024;

/** A `segment.ms` that nobody else would choose, so that one which a crash left behind can be told. */
export const ROLLING_MS = "1001";

/** The values that keep the log whole. */
const REQUIRED = {
  "retention.ms": "-1",
  "retention.bytes": "-1",
  "cleanup.policy": "delete",
  "message.timestamp.type": "LogAppendTime",
  "unclean.leader.election.enable": "false",
};

/** In a feed only a key's last value counts, and an auditor reads all checkpoints whenever it takes a partition. */
const FEED = { "cleanup.policy": "compact", "segment.ms": "3600000" };

/** Gateways delete spans as they log them. Retention only bounds how long they stay if none runs. */
export const SPANS = { "cleanup.policy": "delete", "retention.ms": `${3 * 86_400_000}` };

/** Managed services fix or forbid these, so a topic can be created without them. The least needed come first. */
export const DISPENSABLE = [
  "segment.ms",
  "compression.type",
  "unclean.leader.election.enable",
  "min.insync.replicas",
  "max.message.bytes",
];

export function wantedSettings(isLog: boolean, replicas: number): Record<string, string> {
  return {
    ...REQUIRED,
    // It is the fastest to read.
    "compression.type": "uncompressed",
    "min.insync.replicas": replicas >= REPLICAS ? "2" : "1",
    "max.message.bytes": `${MESSAGE_BYTES}`,
    ...(isLog ? {} : FEED),
  };
}

/** Why a topic of the log could lose records. A setting that the broker does not report is not held against it. */
export function faultsOf(configs: Map<string, string>, isArchived = false): string[] {
  return Object.entries(REQUIRED).flatMap(([name, needed]) => {
    const value = configs.get(name) ?? needed;
    if (value === needed || (isArchived && name === "retention.ms")) return [];
    return `has ${name}=${value} and needs ${needed}${name === "retention.ms" ? ", unless it holds the events and --archive is given" : ""}`;
  });
}

/** What a ledger can run with, at a risk. */
export function risksOf(configs: Map<string, string>, { replicas, brokers }: TopicState): string[] {
  const [inSync, messageBytes] = ["min.insync.replicas", "max.message.bytes"].map((it) => configs.get(it));
  return [
    brokers >= REPLICAS &&
      replicas < REPLICAS &&
      `has a replication factor of ${replicas} on ${brokers} brokers, and should have ${REPLICAS}`,
    replicas >= REPLICAS &&
      Number(inSync) < 2 &&
      `has min.insync.replicas=${inSync} and should have 2, or one broker's loss can take acknowledged events`,
    Number(messageBytes) < MESSAGE_BYTES &&
      `has max.message.bytes=${messageBytes} and should have ${MESSAGE_BYTES}, or the largest events are refused`,
    configs.get("segment.ms") === ROLLING_MS &&
      `has segment.ms=${ROLLING_MS}, which an erasure sets for a moment; if it stays, start the archiver`,
  ].filter((risk) => risk !== false);
}

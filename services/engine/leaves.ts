// The leaf that a record gives its partition's tree.
import type { LogEvent } from "../ledger/events.js";
import { sha256Hex } from "../ledger/format/canonical.js";
import { eventLeaf, unreadableLeaf } from "../ledger/format/leaf.js";
import { loggedBytes } from "../storage/rows.js";
import type { LogRecord } from "./records.js";

export function bytesDigest(bytes: Buffer): string {
  return `sha256:${sha256Hex(bytes)}`;
}

export function signatureOf(event: LogEvent): unknown {
  return "signature" in event ? event.signature : undefined;
}

export function leafOf(partition: number, record: LogRecord): string {
  const { reading } = record;
  if (reading.event) return eventLeaf(partition, record, reading.hash, signatureOf(reading.event));
  return reading.leaf ?? unreadableLeaf(partition, record, record.key, bytesDigest(loggedBytes(record)));
}

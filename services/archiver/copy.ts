// Copies a partition into segments, and proves each copy.

import { leafOf } from "../engine/leaves.js";
import { type LogRecord, RECORDS_AT_ONCE, readRecords, slices } from "../engine/records.js";
import type { PartitionTree } from "../evidence/partition-tree.js";
import type { Control } from "../ledger/control.js";
import { LedgerError } from "../ledger/errors.js";
import { settleReading } from "../ledger/fold.js";
import { isObject } from "../ledger/format/canonical.js";
import type { Archive } from "../storage/archive/archive.js";
import { type Head, Overtaken, reachOf, type Segment } from "../storage/archive/catalog.js";
import { SEGMENT_BYTES } from "../storage/archive/segment.js";
import type { Log, RawRecord } from "../storage/log.js";
import { rowOf } from "../storage/rows.js";

/** A last segment below this is written again with what follows, so a quiet partition does not make thousands. */
const SMALL_BYTES = 1024 * 1024;

function asRow(partition: number, record: LogRecord): RawRecord {
  const { offset, loggedAt, key, bytes, state, reading, value } = record;
  // A copy, since the bytes may be part of a far larger buffer.
  if (state) return { offset, loggedAt, key, state, bytes: Buffer.from(bytes) };
  if (reading.event) return rowOf(partition, record, "whole", { event: reading.event });
  // Its violation names these.
  const stated = ["run", "id", "actor"].flatMap((field) =>
    isObject(value) && typeof value[field] === "string" ? [[field, value[field].slice(0, 1024)]] : [],
  );
  const rest = {
    event: Object.fromEntries(stated),
    problem: reading.problem,
    bytes: bytes.toString("base64"),
  };
  return rowOf(partition, record, "unreadable", rest);
}

export async function leavesOf(
  log: Log,
  partition: number,
  control: Control,
  records: RawRecord[],
): Promise<string[]> {
  const leaves: string[] = [];
  for (const slice of slices(records, () => RECORDS_AT_ONCE))
    for (const record of await readRecords(log, partition, slice)) {
      settleReading(control, record);
      leaves.push(leafOf(partition, record));
    }
  return leaves;
}

/** Uploads the rows, and reads them back. */
export async function storeSegment(
  archive: Archive,
  head: Head,
  rows: RawRecord[],
  span: [number, number],
): Promise<Segment> {
  const segment = await archive.upload(head, rows, span);
  const stored = await archive.rowsOf(head.partition, segment).catch(async (error) => {
    // The winner of a race sweeps up what the loser has uploaded.
    throw (await archive.head(head.partition)).generation > head.generation ? new Overtaken() : error;
  });
  if (stored.length === rows.length && stored.every(({ bytes }, at) => rows[at]?.bytes.equals(bytes)))
    return segment;
  throw new LedgerError(
    "unavailable",
    `the archive at ${archive.store.address} gave back other rows than it was given`,
  );
}

interface Copying {
  log: Log;
  archive: Archive;
  head: Head;
  /** It has the records that `head` reaches, and gets those that are copied. */
  tree: PartitionTree;
  /** It stops at this offset, or once the tree has this size. */
  end: number;
  size?: number;
  reached?(offset: number): void;
}

/** Nothing counts until the caller commits the segments. */
export async function copyOn({
  log,
  archive,
  head,
  tree,
  end,
  size = Infinity,
  reached,
}: Copying): Promise<Segment[]> {
  const { partition } = head;
  const last = head.segments.at(-1);
  const isSmall = last !== undefined && last.rowBytes < SMALL_BYTES;
  const segments: Segment[] = [];
  let rows = isSmall ? await archive.rowsOf(partition, last) : [];
  let [from, bytes] = isSmall ? [last.from, last.rowBytes] : [reachOf(head), 0];
  const flush = async (to: number): Promise<void> => {
    segments.push(await storeSegment(archive, head, rows, [from, to]));
    [rows, from, bytes] = [[], to, 0];
  };
  for await (const { records, next } of log.read(partition, reachOf(head), end)) {
    for (const slice of slices(records.slice(0, size - tree.size), () => RECORDS_AT_ONCE)) {
      const read = await readRecords(log, partition, slice);
      const leaves = read.map((record) => tree.add(record));
      const fresh = read.map((record) => asRow(partition, record));
      const wrong = (await leavesOf(log, partition, tree.control, fresh)).findIndex(
        (leaf, at) => leaf !== leaves[at],
      );
      if (wrong >= 0)
        throw new Error(
          `the row for offset ${fresh[wrong]?.offset} of partition ${partition} has another leaf`,
        );
      if (bytes >= SEGMENT_BYTES) await flush(fresh[0]?.offset ?? next);
      rows.push(...fresh);
      bytes += fresh.reduce((sum, row) => sum + row.bytes.length, 0);
    }
    reached?.(next);
    if (tree.size >= size) break;
  }
  const to = tree.size >= size ? tree.progress.next : end;
  if (to > Math.max(from, reachOf(head))) await flush(to);
  return segments;
}

import { isControl } from "../ledger/events.js";
import { isObject } from "../ledger/format/canonical.js";
import { MAX_NAME_LENGTH } from "../ledger/format/limits.js";
import { quote } from "../ledger/names.js";
import { erasedReading, type Reading, readEvent, readOutline } from "../ledger/reading.js";
import type { TurnMeasures } from "../ledger/turn-measures.js";
import type { Decoded, Log, RawRecord } from "../storage/log.js";
import { leafOfRow } from "../storage/rows.js";

export interface LogRecord extends RawRecord {
  reading: Reading;
  /** What it decoded to, valid or not. */
  value: unknown;
}

/** What it takes to make sense of records. */
export type Reader = Pick<Log, "created" | "partitionOf" | "decode">;

function misplacement(
  log: Reader,
  partition: number,
  key: string | null,
  reading: Reading,
): string | undefined {
  const event = reading.event ?? reading.laterAdoption?.record;
  if (!event) return undefined;
  if (partition >= log.created.partitions) return "it sits in a partition that was added to the topic later";
  if (event.type === "policy.adopted" || isControl(event)) {
    if (key !== null) return "a control record takes no key";
    return event.type === "ledger.created" && event.partition !== partition
      ? "it names another partition"
      : undefined;
  }
  if (key !== event.run) return `its key is not its run, ${quote(event.run)}`;
  const home = log.partitionOf(event.run);
  return home === partition
    ? undefined
    : `its run lives in partition ${home}; producers must partition by murmur2`;
}

function placed(log: Reader, partition: number, key: string | null, reading: Reading): Reading {
  if (reading.fromFormat2)
    return { ...reading, fromFormat2: placed(log, partition, key, reading.fromFormat2) };
  const misplaced = misplacement(log, partition, key, reading);
  return misplaced ? { problem: reading.problem ?? misplaced } : reading;
}

/** Few enough that what is made in reading them is garbage before the collector has to move it. */
export const RECORDS_AT_ONCE = 128;

const BYTES_AT_ONCE = 4 * 1024 * 1024;

/** Cuts records into slices of at most `count`, and of few enough bytes to be in memory and in one commit together. */
export function* slices<Raw extends RawRecord>(records: Raw[], count: () => number): Generator<Raw[]> {
  for (let start = 0, end = 0; start < records.length; start = end) {
    const most = Math.min(records.length, start + count());
    for (let bytes = 0; end < most && bytes < BYTES_AT_ONCE; end += 1)
      bytes += records[end]?.bytes.length ?? 0;
    yield records.slice(start, end);
  }
}

/** Cuts records after each keyless one that a keyed one follows, since it may be a warrant that ends that run. */
export function* stretches<Raw extends RawRecord>(records: Raw[]): Generator<Raw[]> {
  let start = 0;
  for (let end = 1; end < records.length; end += 1) {
    if (records[end - 1]?.key !== null || records[end]?.key === null) continue;
    yield records.slice(start, end);
    start = end;
  }
  yield start === 0 ? records : records.slice(start);
}

/** The runs that these records can belong to: a record under any other key than its run is unreadable. */
export function runsOf(records: RawRecord[]): Set<string> {
  const runs = new Set<string>();
  for (const { key } of records) if (key && key.length <= 2 * MAX_NAME_LENGTH) runs.add(key);
  return runs;
}

function readingOf(raw: RawRecord, { value, problem }: Partial<Decoded>, measures?: TurnMeasures): Reading {
  if (problem !== undefined) return { problem };
  if (raw.state === "erased") return erasedReading(leafOfRow(raw));
  return raw.state === "outline" && isObject(value) ? readOutline(value) : readEvent(value, "log", measures);
}

/** Validates and hashes. */
export function readRecord(
  log: Reader,
  partition: number,
  raw: RawRecord,
  decoded?: Decoded,
  measures?: TurnMeasures,
): LogRecord {
  const { offset, loggedAt, key, bytes, state } = raw;
  const reading = placed(log, partition, key, readingOf(raw, decoded ?? {}, measures));
  return { offset, loggedAt, key, bytes, state, value: decoded?.value, reading };
}

/** Decodes, validates and hashes. */
export async function readRecords(
  log: Reader,
  partition: number,
  records: RawRecord[],
): Promise<LogRecord[]> {
  const decoded = await log.decode(partition, records);
  return records.map((raw, index) => readRecord(log, partition, raw, decoded[index]));
}

export async function recordAt(log: Log, partition: number, offset: number): Promise<RawRecord | undefined> {
  for await (const { records } of log.read(partition, offset, offset + 1)) return records[0];
  return undefined;
}

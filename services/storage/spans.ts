// Where spans wait for the rest of their trace. It is as durable as the log, and unlike the log it forgets.
import type { Batch, Outgoing, RawRecord } from "./log.js";

/** A queue for each of the log's partitions. A record's key is the run that its spans will be logged as. */
export interface SpanStore {
  /** How long to leave between two calls of `isInUse`. */
  readonly lookAgainMs: number;
  /** False as long as nothing can be waiting, so that a ledger which gets no traces pays nothing for them. */
  isInUse(): Promise<boolean>;
  /** Resolves once the records would outlive a crash. */
  append(partition: number, records: Outgoing[]): Promise<void>;
  /** To the end, from `from` or from the start if that is later. */
  read(partition: number, from: number): AsyncIterable<Batch>;
  /** When the first record was stored. */
  oldest(partition: number): Promise<number | undefined>;
  trim(partition: number, before: number): Promise<void>;
}

/**
 * Deletes the records before `before`, and first appends again those that are kept. Each caller trims only what it has
 * itself copied or judged, so any number may do this at once, at the price of a second copy.
 */
export async function sweep(
  store: SpanStore,
  partition: number,
  keeps: (record: RawRecord) => boolean,
  before = Infinity,
): Promise<void> {
  let judged = 0;
  for await (const { records, next } of store.read(partition, 0)) {
    const kept = records.filter((record) => record.offset < before && keeps(record));
    if (kept.length > 0) await store.append(partition, kept);
    judged = Math.min(next, before);
    if (next >= before) break;
  }
  if (judged > 0) await store.trim(partition, judged);
}

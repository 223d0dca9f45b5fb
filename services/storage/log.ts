// What the services need of a log. Kafka and the embedded store both implement it.
import type { EventOf, LogEvent } from "../ledger/events.js";
import type { Range } from "../ledger/ranges.js";

export interface Outgoing {
  /** The run. Control records have none. */
  key: string | null;
  bytes: Buffer;
  /** In a compacted topic, it removes its key. */
  isTombstone?: true;
}

export type RowState = "whole" | "outline" | "unreadable" | "erased";

export interface RawRecord extends Outgoing {
  offset: number;
  loggedAt: number;
  /** Set if `bytes` is a row, as the archive keeps a record. See rows.ts. No producer can set it. */
  state?: RowState | undefined;
}

export interface Batch {
  records: RawRecord[];
  /** Where to go on. Transactions leave gaps, so this may lie beyond the last record. */
  next: number;
}

/** Of an unreadable row, `value` is what it said of itself. */
export type Decoded = { value: unknown; problem?: undefined } | { value?: unknown; problem: string };

export interface Follower {
  /** Called in order. At most two batches are outstanding. */
  batch(batch: Batch): Promise<void>;
  /** The log can never again give what comes next. */
  fail(error: Error): void;
}

/** Streams beside the log, in which the last value of a key stands. */
export type Feed = "violations" | "checkpoints";

export interface Log {
  readonly created: Omit<EventOf<"ledger.created">, "partition">;
  partitionOf(run: string): number;
  /** Those that exist, which is more than `created.partitions` if someone added some. */
  partitions(): Promise<number[]>;
  encode(event: LogEvent): Buffer;
  /** Throws only on an outage; a bad record gives a `problem`. */
  decode(partition: number, records: RawRecord[]): Promise<Decoded[]>;
  /** The Avro schema of a turn by which `decode` will read the record if it fits, so that another thread can too. */
  turnSchema?(record: RawRecord): string | undefined;
  /** The record at an offset that may be past the end, by one request. Undefined also if that fails. */
  peek?(partition: number, offset: number): Promise<RawRecord | undefined>;
  /** One attempt. After a rejection the records may or may not be in the log. */
  append(partition: number, records: Outgoing[]): Promise<void>;
  end(partition: number): Promise<number>;
  /**
   * From `from` up to but not including `to`. With `keys`, only the records under them.
   * `within` says where those lie, in rising ranges that do not overlap, so that the rest may be skipped.
   */
  read(
    partition: number,
    from: number,
    to: number,
    keys?: ReadonlySet<string | null>,
    within?: readonly Range[],
  ): AsyncIterable<Batch>;
  /** Returns the function that stops it. */
  follow(partition: number, from: number, follower: Follower): () => void;
  publish(feed: Feed, entries: { key: string; text: string }[]): Promise<void>;
  published(feed: Feed): Promise<Map<string, string>>;
  /** What ids that stem from text are keyed with. No replay or bundle shows it. A writer makes it on first use. */
  secret(): Promise<string | undefined>;
  /** Rejects with `halted` if records were destroyed since it was opened. */
  checkIntact(): Promise<void>;
  close(): Promise<void>;
}

// A log in SQLite, with each event as JSON.

import { randomUUID } from "node:crypto";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { requireKnownFormat } from "../../ledger/control.js";
import { LedgerError } from "../../ledger/errors.js";
import type { LogEvent } from "../../ledger/events.js";
import { NEWEST_FORMAT } from "../../ledger/format/versions.js";
import type { Range } from "../../ledger/ranges.js";
import { checkEvent } from "../../ledger/validate.js";
import type { Access } from "../backend.js";
import { genesis } from "../genesis.js";
import type { Batch, Decoded, Feed, Follower, Log, Outgoing, RawRecord } from "../log.js";
import { homeOf } from "../partitioner.js";
import { decodeRow } from "../rows.js";
import type { Changes } from "./changes.js";
import { blob, type Database } from "./database.js";
import { readFeed } from "./feeds.js";
import { PARTITION_SPAN, readPage, readPageOfRuns } from "./pages.js";
import { putSecret } from "./upkeep.js";

/** Up to this many runs are read through the index, one by one. */
const INDEXED_RUNS = 8;
const APPENDED = "log";
/** A clock that is set back by up to this much is waited for. Past it the last record's was wrong, and binds no other run. */
const MOST_STEP_BACK_MS = 60_000;

function decodeOne(partition: number, record: RawRecord): Decoded {
  if (record.state) return decodeRow(partition, record);
  try {
    return { value: JSON.parse(record.bytes.toString()) };
  } catch {
    return { problem: "it is not JSON" };
  }
}

export class EmbeddedLog implements Log {
  readonly created: Log["created"];

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly access: Access,
  ) {
    if (access !== "read") {
      database.transaction("durable", () => {
        if (this.last(0)) return;
        const created = {
          type: "ledger.created",
          ledger: randomUUID(),
          format: NEWEST_FORMAT,
          partitions: 1,
        } as const;
        this.insert(
          0,
          genesis(created, 0).map((record) => ({ key: null, bytes: this.encode(record) })),
        );
      });
    }
    this.created = this.creation();
  }

  partitionOf(run: string): number {
    const { partitions } = this.created;
    return partitions === 1 ? 0 : homeOf(run, partitions);
  }

  async partitions(): Promise<number[]> {
    return Array.from({ length: this.created.partitions }, (_, partition) => partition);
  }

  encode(event: LogEvent): Buffer {
    return blob(JSON.stringify(event));
  }

  async decode(partition: number, records: RawRecord[]): Promise<Decoded[]> {
    return records.map((record) => decodeOne(partition, record));
  }

  async append(partition: number, records: Outgoing[]): Promise<void> {
    this.database.transaction("durable", () => this.insert(partition, records));
    this.changes.announce(APPENDED);
    // SQLite is synchronous, and a busy writer would otherwise starve timers and signals.
    await yieldToOthers();
  }

  async end(partition = 0): Promise<number> {
    return (this.last(partition)?.[0] ?? -1) + 1;
  }

  async *read(
    partition: number,
    from: number,
    to: number,
    keys?: ReadonlySet<string | null>,
    within: readonly Range[] = [[from, to]],
  ): AsyncGenerator<Batch> {
    if (from > (await this.end(partition))) throw this.lost(from);
    const base = partition * PARTITION_SPAN;
    for (const [first, last] of within) {
      const end = Math.min(to, last + 1, PARTITION_SPAN);
      for (let next = Math.max(from, first); next < end; ) {
        const batch =
          keys && keys.size <= INDEXED_RUNS
            ? readPageOfRuns(this.database, base + next, base + end, keys)
            : readPage(this.database, base + next, base + end, keys);
        next = batch.next - base;
        yield { records: batch.records, next };
        await yieldToOthers();
      }
    }
  }

  follow(partition: number, from: number, follower: Follower): () => void {
    const base = partition * PARTITION_SPAN;
    let next = from;
    let state: "idle" | "reading" | "stopped" = "idle";
    const readOn = async (): Promise<void> => {
      await yieldToOthers();
      while (state === "reading") {
        const { records, next: pageEnd } = readPage(this.database, base + next, base + PARTITION_SPAN);
        const last = records.at(-1);
        if (!last) {
          state = "idle";
          return;
        }
        next = last.offset + 1;
        await follower.batch({ records, next });
        if (pageEnd < base + PARTITION_SPAN) await yieldToOthers();
      }
    };
    const wake = (): void => {
      if (state !== "idle") return;
      state = "reading";
      readOn().catch((error) => state !== "stopped" && follower.fail(error));
    };
    const stopListening = this.changes.listen(APPENDED, wake);
    wake();
    return () => {
      if (state !== "stopped") stopListening();
      state = "stopped";
    };
  }

  async publish(feed: Feed, entries: { key: string; text: string }[]): Promise<void> {
    this.database.transaction("durable", () => {
      for (const { key, text } of entries) {
        this.database.run(
          "INSERT OR REPLACE INTO feeds (feed, key, entry) VALUES (?, ?, ?)",
          feed,
          key,
          blob(text),
        );
      }
    });
  }

  async published(feed: Feed): Promise<Map<string, string>> {
    return readFeed(this.database, feed);
  }

  async secret(): Promise<string | undefined> {
    const { database } = this;
    const stored = (): string | undefined =>
      database.hasTable("secret") ? database.rows<[string]>("SELECT secret FROM secret")[0]?.[0] : undefined;
    if (stored() === undefined && this.access !== "read")
      database.transaction("durable", () => putSecret(database, randomUUID()));
    return stored();
  }

  async checkIntact(): Promise<void> {
    if (this.creation().ledger !== this.created.ledger) throw this.lost(0);
  }

  async close(): Promise<void> {}

  private lost(offset: number): LedgerError {
    return new LedgerError(
      "halted",
      `the log in ${this.database.folder} no longer holds record ${offset}: it was altered`,
    );
  }

  private creation(): Log["created"] {
    const [first] = readPage(this.database, 0, 1).records;
    const { event } = checkEvent(first && decodeOne(0, first).value, "log");
    if (event?.type !== "ledger.created") throw this.lost(0);
    requireKnownFormat(event.format);
    return event;
  }

  private last(partition: number): [offset: number, loggedAt: number] | undefined {
    const sql = `SELECT position - ?1, logged_at FROM log WHERE position >= ?1 AND position < ?1 + ${PARTITION_SPAN}
      ORDER BY position DESC LIMIT 1`;
    return this.database.rows<[number, number]>(sql, partition * PARTITION_SPAN)[0];
  }

  private insert(partition: number, records: Outgoing[]): void {
    const [last, lastTime] = this.last(partition) ?? [-1, 0];
    const clock = Date.now();
    const now = lastTime > clock && lastTime - clock <= MOST_STEP_BACK_MS ? lastTime : clock;
    for (const [index, { key, bytes }] of records.entries()) {
      const run = key === null ? null : blob(key);
      this.database.run(
        "INSERT INTO log (position, logged_at, run, record) VALUES (?, ?, ?, ?)",
        partition * PARTITION_SPAN + last + 1 + index,
        now,
        run,
        bytes,
      );
    }
  }
}

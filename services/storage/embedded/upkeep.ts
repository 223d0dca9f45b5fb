// Rewrites a folder's rows in place, which is why a folder needs no archive.
import { randomUUID } from "node:crypto";
import type { RawRecord } from "../log.js";
import { blob, type Database } from "./database.js";
import { PARTITION_SPAN, ROW_MARK, runColumn } from "./pages.js";

/** In the place of a partition, it marks the row that says so. */
const LEFTOVERS = -1;

/** Puts each record at its own offset, with its own time. */
export function putRecords(database: Database, partition: number, records: RawRecord[]): void {
  for (const { offset, loggedAt, key, state, bytes } of records) {
    database.run(
      "INSERT OR REPLACE INTO log (position, logged_at, run, record) VALUES (?, ?, ?, ?)",
      partition * PARTITION_SPAN + offset,
      loggedAt,
      runColumn(key),
      state ? Buffer.concat([ROW_MARK, bytes]) : bytes,
    );
  }
}

/** The first stands. */
export function putSecret(database: Database, secret: string): void {
  database.run("INSERT OR IGNORE INTO secret VALUES (0, ?)", secret);
}

export class FolderUpkeep {
  readonly kind = "embedded";
  private vacuumed: string | undefined;

  constructor(readonly database: Database) {}

  /** What has been erased is never put back, whatever another process read earlier. */
  replace(partition: number, rows: RawRecord[]): void {
    const { database } = this;
    const isErased = ({ offset }: RawRecord): boolean =>
      database.rows(
        "SELECT 1 FROM log WHERE position = ? AND run = ?",
        partition * PARTITION_SPAN + offset,
        ROW_MARK,
      ).length > 0;
    database.transaction("durable", () => {
      putRecords(
        database,
        partition,
        rows.filter((row) => !isErased(row)),
      );
      this.noteLeftovers();
    });
  }

  /** Whether the file may hold bytes of what was replaced. */
  get hasLeftovers(): boolean {
    return this.progress(LEFTOVERS) !== undefined;
  }

  noteLeftovers(): void {
    this.saveProgress(LEFTOVERS, randomUUID());
  }

  /** False while another process is in the way. */
  wipeLeftovers(): boolean {
    const { database } = this;
    const noted = this.progress(LEFTOVERS) ?? "";
    if (noted !== this.vacuumed) database.vacuum();
    this.vacuumed = noted;
    if (!database.truncateLog()) return false;
    // Another process may have replaced more meanwhile.
    database.run("DELETE FROM upkeep WHERE partition = ? AND progress = ?", LEFTOVERS, blob(noted));
    return !this.hasLeftovers;
  }

  progress(partition: number): string | undefined {
    return this.database
      .rows<[Buffer]>("SELECT progress FROM upkeep WHERE partition = ?", partition)[0]?.[0]
      .toString();
  }

  saveProgress(partition: number, progress: string): void {
    this.database.run("INSERT OR REPLACE INTO upkeep VALUES (?, ?)", partition, blob(progress));
  }
}

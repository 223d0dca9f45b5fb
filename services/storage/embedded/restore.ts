// Fills a new folder from a backup. The file gets its name only when it is whole.
import { existsSync, linkSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import type { Restorable } from "../backend.js";
import type { RawRecord } from "../log.js";
import { decodeRow } from "../rows.js";
import { blob, Database } from "./database.js";
import { lockOut } from "./lock-out.js";
import { putRecords, putSecret } from "./upkeep.js";

/** A whole event is stored as if it had been logged here. */
function asOwn(partition: number, row: RawRecord): RawRecord {
  if (row.state !== "whole") return row;
  return { ...row, state: undefined, bytes: blob(JSON.stringify(decodeRow(partition, row).value)) };
}

async function fill(database: Database, backup: Restorable, locksOut: boolean): Promise<void> {
  for (const partition of backup.ends.keys())
    for await (const { records } of backup.read(partition, 0))
      database.transaction("derived", () =>
        putRecords(
          database,
          partition,
          records.map((row) => asOwn(partition, row)),
        ),
      );
  database.transaction("durable", () => {
    if (backup.secret !== undefined) putSecret(database, backup.secret);
    for (const [feed, entries] of backup.feeds)
      for (const { key, text } of entries)
        database.run("INSERT INTO feeds (feed, key, entry) VALUES (?, ?, ?)", feed, key, blob(text));
  });
  if (locksOut) lockOut(database);
  if (!database.truncateLog())
    throw new LedgerError("unavailable", `another process has opened ${database.folder}`);
}

/** Resolves with whether it had to shut release 1 out of a ledger that began at format 1. */
export async function restoreToFolder(folder: string, backup: Restorable): Promise<boolean> {
  const file = join(folder, "ledger.db");
  const taken = new LedgerError("invalid-input", `${folder} holds a ledger already; restore to a new folder`);
  if (existsSync(file) || existsSync(`${file}-wal`)) throw taken;
  const { format, partitions } = backup.created;
  const locksOut = format === 1 && (backup.isLockedOut || !backup.isPlain || partitions > 1);
  let draft: string | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    draft = mkdtempSync(join(folder, ".restoring-"));
    const database = new Database(draft, "write");
    await fill(database, backup, locksOut).finally(() => database.close());
    linkSync(join(draft, "ledger.db"), file);
    return locksOut;
  } catch (error) {
    if (error instanceof LedgerError) throw error;
    throw existsSync(file)
      ? taken
      : new LedgerError("invalid-input", `${folder}: cannot be written: ${messageOf(error)}`);
  } finally {
    if (draft) rmSync(draft, { recursive: true, force: true });
  }
}

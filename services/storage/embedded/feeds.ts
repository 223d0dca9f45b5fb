import { hasCode } from "../../ledger/errors.js";
import type { Feed } from "../log.js";
import { Database } from "./database.js";

export function readFeed(database: Database, feed: Feed): Map<string, string> {
  const sql = "SELECT CAST(key AS TEXT), CAST(entry AS BLOB) FROM feeds WHERE feed = ? ORDER BY rowid";
  return new Map(
    database.rows<[string, Buffer]>(sql, feed).map(([key, entry]) => [key ?? "", entry.toString()]),
  );
}

/** Without opening the log. Empty where the feed is gone. */
export function readFeedAlone(folder: string, feed: Feed): Map<string, string> {
  let database: Database | undefined;
  try {
    database = new Database(folder, "read");
    return readFeed(database, feed);
  } catch (error) {
    if (hasCode(error, "not-found") || hasCode(error, "halted")) return new Map();
    throw error;
  } finally {
    database?.close();
  }
}

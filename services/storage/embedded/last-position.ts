import { blob, Database } from "./database.js";
import { PARTITION_SPAN } from "./pages.js";

/** Of the newest record that bears on a run: its own, or a policy. It costs far less than opening the ledger. */
export function lastPositionFor(folder: string, run: string): number {
  const database = new Database(folder, "read");
  try {
    const sql = "SELECT max(position) FROM log WHERE run IS ? AND position < ?";
    const newest = (key: Buffer | null, before: number): number =>
      database.rows<[number | null]>(sql, key, before)[0]?.[0] ?? 0;
    const own = newest(blob(run), Number.MAX_SAFE_INTEGER);
    return Math.max(own, newest(null, own - (own % PARTITION_SPAN) + PARTITION_SPAN));
  } finally {
    database.close();
  }
}

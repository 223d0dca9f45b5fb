// One connection to the index's SQLite file. It has a thread, so that no query or write holds up a handoff.
import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import Sqlite from "libsql";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../ledger/errors.js";
import { ROWS, type Statement, type Value } from "./sql.js";

export type Job = { read: Statement } | { write: Statement[] } | "wipe" | "close";
export type Reply = { rows: Value[][] } | { fenced: true } | { problem: string };

/** A statement is prepared for each number of rows, so there are only these. */
const ROWS_AT_ONCE = [256, 32, 4, 1];

const file: string = workerData;
const prepared = new LRUCache<string, Sqlite.Statement>({ max: 256 });
let open: { sqlite: Sqlite.Database; inode: number } | undefined;

function close(): void {
  prepared.clear();
  open?.sqlite.close();
  open = undefined;
}

/** The index may be deleted under a running service, which then starts a new one. */
function connection(): Sqlite.Database {
  if (open && open.inode === statSync(file, { throwIfNoEntry: false })?.ino) return open.sqlite;
  close();
  mkdirSync(dirname(file), { recursive: true });
  const sqlite = new Sqlite(file, { timeout: 5000 });
  open = { sqlite, inode: statSync(file).ino };
  // A power cut may take the last commits, with their offsets, and they are then made again.
  sqlite.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768;
    PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 4194304; PRAGMA temp_store = FILE; PRAGMA secure_delete = ON`);
  return sqlite;
}

function execute(sqlite: Sqlite.Database, name: string, sql: () => string, values: Value[]): Value[][] {
  const returnsRows = /^(SELECT|WITH|PRAGMA)|RETURNING/.test(name);
  let statement = prepared.get(name);
  if (!statement) {
    statement = returnsRows ? sqlite.prepare(sql()).raw() : sqlite.prepare(sql());
    prepared.set(name, statement);
  }
  if (returnsRows) return statement.all(values) as Value[][];
  statement.run(values);
  return [];
}

function run(sqlite: Sqlite.Database, { sql, values = [], rows }: Statement): Value[][] {
  if (!rows) return execute(sqlite, sql, () => sql, values);
  const row = `(${Array.from(rows.types, () => "?")})`;
  const results: Value[][][] = [];
  let done = 0;
  for (const count of ROWS_AT_ONCE) {
    const expanded = (): string => sql.replace(ROWS, `(VALUES ${Array(count).fill(row)})`);
    for (; done + count <= rows.list.length; done += count) {
      const some = ([] as Value[]).concat(...rows.list.slice(done, done + count));
      results.push(execute(sqlite, `${sql} ${count}`, expanded, some));
    }
  }
  return results.flat();
}

function write(sqlite: Sqlite.Database, statements: Statement[]): Reply {
  let rows: Value[][] = [];
  sqlite.exec("BEGIN IMMEDIATE");
  for (const statement of statements) {
    rows = run(sqlite, statement);
    if (!statement.isFence || rows.length > 0) continue;
    sqlite.exec("ROLLBACK");
    return { fenced: true };
  }
  sqlite.exec("COMMIT");
  return { rows };
}

function perform(job: Exclude<Job, "close">): Reply {
  try {
    const sqlite = connection();
    if (job !== "wipe") return "read" in job ? { rows: run(sqlite, job.read) } : write(sqlite, job.write);
    // Free pages and the unused parts of others keep what was deleted.
    sqlite.exec("VACUUM");
    return { rows: run(sqlite, { sql: "PRAGMA wal_checkpoint(TRUNCATE)" }) };
  } catch (error) {
    // The library closes a connection only once its statements are collected, so that would not free the lock.
    if (open?.sqlite.inTransaction) open.sqlite.exec("ROLLBACK");
    close();
    return { problem: messageOf(error) };
  }
}

parentPort?.on("message", (message: string) => {
  const job: Job = JSON.parse(message);
  if (job !== "close") return parentPort?.postMessage(perform(job));
  close();
  parentPort?.close();
});

// The SQLite file, and the only code that calls libsql. That library aborts the process on a boolean or a lone
// Buffer as a parameter and cuts strings at a NUL, so parameters go in arrays and users' text in blobs.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { type ErrorCode, LedgerError, messageOf } from "../../ledger/errors.js";

type Parameter = number | string | Buffer | null;

const SCHEMA = `
CREATE TABLE IF NOT EXISTS log (position INTEGER PRIMARY KEY, logged_at INTEGER NOT NULL, run BLOB, record BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS log_by_run ON log (run, position);
CREATE TABLE IF NOT EXISTS feeds (feed TEXT, key TEXT, entry BLOB NOT NULL, UNIQUE (feed, key));
CREATE TABLE IF NOT EXISTS members (service TEXT PRIMARY KEY, token TEXT, host TEXT, pid INTEGER, seen_at INTEGER);
CREATE TABLE IF NOT EXISTS progress (service TEXT PRIMARY KEY, owner TEXT, position INTEGER, ready INTEGER, snapshot BLOB);
CREATE TABLE IF NOT EXISTS runs (
  service TEXT, run BLOB, spans TEXT, active_at INTEGER, owed_from INTEGER, PRIMARY KEY (service, run)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS runs_by_activity ON runs (active_at) WHERE active_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS runs_owed ON runs (service) WHERE owed_from IS NOT NULL;
CREATE TABLE IF NOT EXISTS handoffs (
  run BLOB, handoff BLOB, status BLOB, inbox BLOB, free_at INTEGER, attempts INTEGER, PRIMARY KEY (run, handoff)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS handoffs_on_offer ON handoffs (inbox, free_at) WHERE inbox IS NOT NULL;
CREATE TABLE IF NOT EXISTS envelopes (run BLOB, handoff BLOB, envelope BLOB, UNIQUE (run, handoff));
CREATE TABLE IF NOT EXISTS run_sizes (run BLOB PRIMARY KEY, events INTEGER, bytes INTEGER, up_to INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS deadlines (run BLOB PRIMARY KEY, due_at INTEGER) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS deadlines_by_time ON deadlines (due_at);
CREATE TABLE IF NOT EXISTS open_work (run BLOB, handoff BLOB, requested_at INTEGER, PRIMARY KEY (run, handoff)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS awaiting_approval (run BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS upkeep (partition INTEGER PRIMARY KEY, progress BLOB);
CREATE TABLE IF NOT EXISTS secret (only INTEGER PRIMARY KEY, secret TEXT);
CREATE TABLE IF NOT EXISTS waiting_spans (
  position INTEGER PRIMARY KEY AUTOINCREMENT, partition INTEGER, stored_at INTEGER, run BLOB, record BLOB);
CREATE TABLE IF NOT EXISTS troubles (service TEXT PRIMARY KEY, trouble BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS quarantine (service TEXT, run BLOB, entry BLOB, PRIMARY KEY (service, run)) WITHOUT ROWID;`;

export const blob = (text: string): Buffer => Buffer.from(text);

function codeFor(cause: string): ErrorCode {
  if (/locked|busy|full|I\/O|ENOSPC/i.test(cause)) return "unavailable";
  if (/malformed/.test(cause)) return "halted";
  return /no such table|not a database/.test(cause) ? "not-found" : "invalid-setting";
}

export class Database {
  private readonly sqlite: Sqlite.Database;
  private readonly statements = new Map<string, Sqlite.Statement>();
  private closed = false;

  constructor(
    readonly folder: string,
    access: "read" | "write" | "serve",
  ) {
    const file = join(folder, "ledger.db");
    if (access === "read" && !existsSync(file)) {
      throw new LedgerError(
        "not-found",
        `there is no ledger in ${folder}; "handoff publish" or "handoff serve" makes one`,
      );
    }
    this.sqlite = this.guarded(() => {
      mkdirSync(folder, { recursive: true });
      return new Sqlite(file, { timeout: 5000 });
    });
    if (access === "read") return;
    try {
      // Larger pages waste less room between events of a kilobyte or two.
      this.exec("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304");
      this.exec("PRAGMA wal_autocheckpoint = 256; PRAGMA temp_store = FILE");
      this.transaction("durable", () => this.exec(SCHEMA));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  rows<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.guarded(() => this.prepare(sql, true).all(parameters) as Row[]);
  }

  /** A reader creates none, so a ledger of release 1 lacks the later ones. */
  hasTable(name: string): boolean {
    return this.rows("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name).length > 0;
  }

  run(sql: string, ...parameters: Parameter[]): void {
    this.guarded(() => this.prepare(sql, false).run(parameters));
  }

  /** Only the log must outlive a power cut. What is derived from it may lose its last commits, and is redone. */
  transaction<Result>(kind: "durable" | "derived", work: () => Result): Result {
    this.exec(`PRAGMA synchronous = ${kind === "durable" ? "FULL" : "NORMAL"}; BEGIN IMMEDIATE`);
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.sqlite.inTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  /** Writes the file afresh, since free pages and the unused parts of others keep what was deleted. */
  vacuum(): void {
    this.exec("VACUUM");
  }

  /** Empties the write-ahead log. False while a reader or a writer is in the way. */
  truncateLog(): boolean {
    return this.rows<[number]>("PRAGMA wal_checkpoint(TRUNCATE)")[0]?.[0] === 0;
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.statements.clear();
    this.sqlite.close();
  }

  private exec(sql: string): void {
    this.guarded(() => this.sqlite.exec(sql));
  }

  private prepare(sql: string, returnsRows: boolean): Sqlite.Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = returnsRows ? this.sqlite.prepare(sql).raw() : this.sqlite.prepare(sql);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private guarded<Result>(work: () => Result): Result {
    if (this.closed) throw new LedgerError("closed", "the ledger is closed");
    try {
      return work();
    } catch (error) {
      // A statement that failed once can keep failing.
      this.statements.clear();
      const message = `the ledger in ${this.folder} cannot be used: ${messageOf(error)}`;
      throw new LedgerError(codeFor(messageOf(error)), message, { cause: error });
    }
  }
}

// A digest for each run of a partition. Beyond a few thousand they go to a temporary file, so memory stays flat.
import Sqlite from "libsql";
import { sha256Hex } from "../../ledger/format/canonical.js";

const MOST_IN_MEMORY = 4096;

/** The file holds no run's name, which may be erased. */
const tagOf = (run: string): string => sha256Hex(run).slice(0, 32);

function openFile(): Record<"get" | "put" | "after", Sqlite.Statement> & { sqlite: Sqlite.Database } {
  const sqlite = new Sqlite(":memory:");
  sqlite.exec(
    "PRAGMA temp_store = FILE; CREATE TEMP TABLE chains (tag TEXT PRIMARY KEY, chain TEXT) WITHOUT ROWID",
  );
  return {
    sqlite,
    get: sqlite.prepare("SELECT chain FROM chains WHERE tag = ?").raw(),
    put: sqlite.prepare("INSERT OR REPLACE INTO chains SELECT key, value FROM json_each(?)"),
    after: sqlite
      .prepare(`SELECT tag, chain FROM chains WHERE tag > ? ORDER BY tag LIMIT ${MOST_IN_MEMORY}`)
      .raw(),
  };
}

export class Chains {
  private readonly recent = new Map<string, string>();
  private file: ReturnType<typeof openFile> | undefined;

  get(run: string): string | undefined {
    return this.recent.get(run) ?? (this.file?.get.get([tagOf(run)]) as [string] | undefined)?.[0];
  }

  set(run: string, chain: string): void {
    if (this.recent.set(run, chain).size > MOST_IN_MEMORY) this.spill();
  }

  /** Those of `later` stand. */
  absorb(later: Chains): void {
    if (later.file) this.spill();
    for (let after = later.file && ""; after !== undefined; ) {
      const rows = later.file?.after.all([after]) as [string, string][];
      this.put(rows);
      after = rows.at(-1)?.[0];
    }
    for (const [run, chain] of later.recent) this.set(run, chain);
    later.clear();
  }

  /** The library frees a file only once it is collected, and this frees its pages now. */
  clear(): void {
    this.file?.sqlite.exec("DROP TABLE chains; PRAGMA temp_store = MEMORY");
    this.file = undefined;
    this.recent.clear();
  }

  private spill(): void {
    this.put(Array.from(this.recent, ([run, chain]) => [tagOf(run), chain]));
    this.recent.clear();
  }

  private put(rows: [string, string][]): void {
    this.file ??= openFile();
    this.file.put.run([JSON.stringify(Object.fromEntries(rows))]);
  }
}

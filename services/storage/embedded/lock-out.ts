// Makes release 1 refuse a folder, by what it cannot overlook.
//
// It reads the format in the first row when it opens a ledger, and when it takes over a service. That row therefore
// says format 2, and keeps the original in `createdAs`, so that the record and its leaf can be restored.
// For processes that are already running there are two more marks. Release 1 inserts rows by position, so one more
// column fails its next write. And its elections are kept vacant, so each of its standbys takes over, and halts.
import { blob, type Database } from "./database.js";

const FORMAT = 2;
const WRITTEN_BY_POSITION = ["log", "feeds"];
const KEEP_VACANT = `CREATE TRIGGER release_1_elections BEFORE INSERT ON members
  WHEN NEW.service IN ('projector', 'auditor') BEGIN SELECT RAISE(IGNORE); END`;
const SUFFIX = ',"createdAs":1}';

function storedCreation(database: Database): string {
  const [row] = database.rows<[Buffer | null]>("SELECT CAST(record AS BLOB) FROM log WHERE position = 0");
  return row?.[0]?.toString() ?? "";
}

export function isLockedOut(database: Database): boolean {
  return storedCreation(database).endsWith(SUFFIX);
}

/** The name under which this release holds a service's election. */
export function electionName(database: Database, service: string): string {
  return isLockedOut(database) ? `${service}, format ${FORMAT}` : service;
}

/** The first row's record, byte for byte as it was logged. */
export function originalCreation(stored: Buffer): Buffer {
  const text = stored.toString();
  if (!text.endsWith(SUFFIX) || !text.includes(`"format":${FORMAT},`)) return stored;
  return blob(`${text.slice(0, -SUFFIX.length).replace(`"format":${FORMAT},`, '"format":1,')}}`);
}

export function lockOut(database: Database): void {
  database.transaction("durable", () => {
    if (isLockedOut(database)) return;
    const marked = { ...JSON.parse(storedCreation(database)), format: FORMAT, createdAs: 1 };
    database.run("UPDATE log SET record = ? WHERE position = 0", blob(JSON.stringify(marked)));
    for (const table of WRITTEN_BY_POSITION) database.run(`ALTER TABLE ${table} ADD COLUMN needs_format_2`);
    database.run(KEEP_VACANT);
    // Whoever runs a service must take it again.
    database.run("UPDATE progress SET owner = NULL");
    database.run("DELETE FROM members");
  });
}

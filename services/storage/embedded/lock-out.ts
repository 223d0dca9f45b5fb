// Makes release 1 refuse a folder, by the two things that it cannot overlook.
//
// It reads the format in the first row when it opens a ledger, and every few seconds while it serves one. That row
// therefore says format 2, and keeps the original in `createdAs`, so that the record and its leaf can be restored.
// It also inserts rows by position, so one more column fails the next write of a process that is already running.
import { blob, type Database } from "./database.js";

const FORMAT = 2;
const WRITTEN_BY_POSITION = ["log", "feeds", "members"];
const SUFFIX = ',"createdAs":1}';

function storedCreation(database: Database): string {
  const [row] = database.rows<[Buffer]>("SELECT CAST(record AS BLOB) FROM log WHERE position = 0");
  return row?.[0].toString() ?? "";
}

export function isLockedOut(database: Database): boolean {
  return storedCreation(database).endsWith(SUFFIX);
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
    // Whoever runs a service must take it again, which a process of release 1 now cannot.
    database.run("UPDATE progress SET owner = NULL");
    database.run("DELETE FROM members");
  });
}

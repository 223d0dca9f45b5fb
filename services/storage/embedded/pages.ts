// Reads the log's rows a page at a time. A page is bounded in rows and in bytes.
import type { Batch, RawRecord } from "../log.js";
import { ERASED_KEY, recordOfRow } from "../rows.js";
import { blob, type Database } from "./database.js";
import { originalCreation } from "./lock-out.js";

/**
 * A row's position is its offset, plus this for each partition before its own. Only a ledger that was restored from
 * Kafka has more than one. A page's `from`, `to` and `next` are positions.
 */
export const PARTITION_SPAN = 2 ** 40;

/** No UTF-8 has this byte. It starts a record that is kept as a row, and is the run of one that was erased. */
export const ROW_MARK = Buffer.of(0xff);

export const runColumn = (key: string | null): Buffer | null =>
  key === null ? null : key === ERASED_KEY ? ROW_MARK : blob(key);

const PAGE_ROWS = 500;
const PAGE_BYTES = 4 * 1024 * 1024;
/** A larger record is fetched by itself, once it is known to fit the page. */
const SMALL_BYTES = 16 * 1024;

/** Only a damaged file gives a record that is null. */
type Row = [
  position: number,
  loggedAt: number,
  run: Buffer | null,
  small: Buffer | null,
  length: number | null,
];
const COLUMNS = `position, logged_at, CAST(run AS BLOB),
  CASE WHEN length(record) <= ${SMALL_BYTES} THEN CAST(record AS BLOB) END, length(record)`;
const RANGE = `position >= ? AND position < ? ORDER BY position LIMIT ${PAGE_ROWS}`;

function largeRecord(database: Database, offset: number): Buffer | null | undefined {
  const sql = "SELECT CAST(record AS BLOB) FROM log WHERE position = ?";
  return database.rows<[Buffer | null]>(sql, offset)[0]?.[0];
}

function recordOf(position: number, loggedAt: number, run: Buffer | null, bytes: Buffer): RawRecord {
  const offset = position % PARTITION_SPAN;
  const state = bytes[0] === ROW_MARK[0] ? recordOfRow(bytes.subarray(1))?.state : undefined;
  const key = state === "erased" ? ERASED_KEY : (run?.toString() ?? null);
  if (state) return { offset, loggedAt, key, state, bytes: bytes.subarray(1) };
  return { offset, loggedAt, key, bytes: position === 0 ? originalCreation(bytes) : bytes };
}

const endOf = (rows: Row[], to: number): number => (rows[PAGE_ROWS - 1]?.[0] ?? to - 1) + 1;

/** `rows` are all that are wanted before `next`. */
function pageFrom(database: Database, rows: Row[], next: number): Batch {
  const records: RawRecord[] = [];
  let size = 0;
  for (const [position, loggedAt, run, small, length] of rows) {
    if (size >= PAGE_BYTES) return { records, next: position };
    const bytes = (length ? (small ?? largeRecord(database, position)) : null) ?? Buffer.alloc(0);
    size += bytes.length;
    records.push(recordOf(position, loggedAt, run, bytes));
  }
  return { records, next };
}

/** It looks at every row, and with `keys` keeps only those under them. */
export function readPage(
  database: Database,
  from: number,
  to: number,
  keys?: ReadonlySet<string | null>,
): Batch {
  const rows = database.rows<Row>(`SELECT ${COLUMNS} FROM log WHERE ${RANGE}`, from, to);
  const wanted = keys
    ? rows.filter(([, , run]) => keys.has(run?.equals(ROW_MARK) ? ERASED_KEY : (run?.toString() ?? null)))
    : rows;
  return pageFrom(database, wanted, endOf(rows, to));
}

/** It goes through the index, one key after another. */
export function readPageOfRuns(
  database: Database,
  from: number,
  to: number,
  keys: ReadonlySet<string | null>,
): Batch {
  const sql = `SELECT ${COLUMNS} FROM log INDEXED BY log_by_run WHERE run IS ? AND ${RANGE}`;
  const pages = [...keys].map((key) => database.rows<Row>(sql, runColumn(key), from, to));
  const next = Math.min(to, ...pages.map((rows) => endOf(rows, to)));
  const rows = pages.flat().filter(([offset]) => offset < next);
  return pageFrom(
    database,
    rows.sort(([a], [b]) => a - b),
    next,
  );
}

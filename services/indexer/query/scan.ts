// Reads a table from the newest row back, a page at a time. A page looks at a bounded number of rows, so it may
// come back short, with a cursor to go on from.
import { LedgerError } from "../../ledger/errors.js";
import type { RunData } from "../rows.js";
import type { IndexStore } from "../store.js";
import type { Path, Table } from "./paths.js";

const MOST_LOOKED_AT = 3000;
const END_OF_TIME = Number.MAX_SAFE_INTEGER;

export interface Paging {
  /** `next` of the page before. */
  after?: string | undefined;
  limit: number;
}

export interface Page<Row> {
  rows: Row[];
  /** Absent on the last page. */
  next?: string | undefined;
  /** On a page that came back short: how far it has searched, as a time or, for a text, as a share of the log. */
  searchedTo?: string;
  searched?: number;
}

export interface Place {
  at: number;
  id: number;
  /** A record can have a violation and advisories. */
  code: string;
}

export interface Hit<Data> extends Place {
  data: Data;
  /** Its run's id, and of an event its run's name too. */
  runId: number | null;
  run: string | null;
  runData: RunData | undefined;
}

export interface Scan {
  table: Table;
  path: Path;
  since?: number | undefined;
  until?: number | undefined;
  withRunData?: boolean;
}

export function badCursor(): LedgerError {
  return new LedgerError("invalid-input", '"after" must be the "next" of an earlier page of the same query');
}

export function placeIn(cursor: string | undefined): Place | undefined {
  if (!cursor) return undefined;
  const [, at, id, code = ""] = /^(-?\d{1,16})\.(\d{1,16})(?:\.([\w-]+))?$/.exec(cursor) ?? [];
  if (!at || !Number.isSafeInteger(Number(at)) || !Number.isSafeInteger(Number(id))) throw badCursor();
  return { at: Number(at), id: Number(id), code };
}

const cursorOf = ({ at, id, code }: Place): string => `${at}.${id}${code && `.${code}`}`;

const JOINS: Record<Table, string> = {
  runs: "t.id = h.id",
  events: "t.at = h.at AND t.id = h.id",
  flags: "t.id = h.id AND t.code = h.code",
};

/** What follows `after`, newest first. */
async function chunkOf<Data>(
  store: IndexStore,
  scan: Scan,
  after: Place,
  count: number,
): Promise<Hit<Data>[]> {
  const { table, path, since = -END_OF_TIME } = scan;
  const keys = table === "flags" ? ["at", "id", "code"] : ["at", "id"];
  const list = (alias: string, suffix = ""): string =>
    keys.map((key) => `${alias}.${key}${suffix}`).join(", ");
  const page = `(${list("k")}) < (${keys.map(() => "?")}) AND k.at >= ? ORDER BY ${list("k", " DESC")} LIMIT ?`;
  const bounds = [after.at, after.id, ...(table === "flags" ? [after.code] : []), since, count];
  const all = `SELECT ${list("k")} FROM ${path.from} WHERE ${path.where}`;
  const merged = path.eachRun?.map(() => `SELECT * FROM (${all} AND ${page}) newest`).join(" UNION ALL ");
  const hits =
    path.isOrdered && !merged
      ? `h AS MATERIALIZED (${all} AND ${page})`
      : `every AS MATERIALIZED (${merged ?? all}),
      h AS MATERIALIZED (SELECT DISTINCT ${list("k")} FROM every k WHERE ${page})`;
  const ofRun = (column: string): string => `(SELECT ${column} FROM runs WHERE id = t.run)`;
  const columns = [
    table === "flags" ? "h.code" : "''",
    table === "runs" ? "t.id" : "t.run",
    table === "events" ? ofRun("run") : "NULL",
    scan.withRunData ? ofRun("data") : "NULL",
  ];
  const rows = await store.read<
    [number, number, string, string, number | null, string | null, string | null]
  >({
    sql: `WITH ${hits} SELECT h.at, h.id, t.data, ${columns} FROM h CROSS JOIN ${table} t WHERE ${JOINS[table]} ORDER BY ${list("h", " DESC")}`,
    values: [...(path.eachRun?.flatMap((run) => [run, ...bounds]) ?? path.values), ...bounds],
  });
  return rows.map(([at, id, data, code, runId, run, runData]) => ({
    at,
    id,
    code,
    data: JSON.parse(data),
    runId,
    run: run && JSON.parse(run),
    runData: runData === null ? undefined : JSON.parse(runData),
  }));
}

/** `take` gives a hit's row, if it has one. */
export async function scanPage<Data, Row>(
  store: IndexStore,
  scan: Scan,
  { after, limit }: Paging,
  take: (hit: Hit<Data>) => Row | undefined | Promise<Row | undefined>,
): Promise<Page<Row>> {
  const rows: Row[] = [];
  let place = placeIn(after) ?? { at: scan.until ?? END_OF_TIME, id: END_OF_TIME, code: "" };
  for (
    let [count, left] = [limit + 1, Math.max(MOST_LOOKED_AT, limit + 1)];
    left > 0;
    count = Math.min(left, count * 8)
  ) {
    const hits = await chunkOf<Data>(store, scan, place, count);
    for (const hit of hits) {
      const taken = take(hit);
      const row = taken instanceof Promise ? await taken : taken;
      if (row !== undefined && rows.length === limit) return { rows, next: cursorOf(place) };
      if (row !== undefined) rows.push(row);
      place = hit;
    }
    if (hits.length < count) return { rows };
    left -= count;
  }
  return { rows, next: cursorOf(place), searchedTo: new Date(place.at).toISOString() };
}

/** Every row, page after page. */
export async function* pagesOf<Row>(
  page: (after: string | undefined) => Promise<Page<Row>>,
): AsyncGenerator<Page<Row>> {
  for (let found = await page(undefined); ; found = await page(found.next)) {
    yield found;
    if (found.next === undefined) return;
  }
}

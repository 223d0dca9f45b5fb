// The runs, events, violations and advisories that a filter asks for, the newest first.
import { isoTime } from "../../ledger/scope.js";
import { type EventData, type FlagData, type RunData, wordsIn } from "../rows.js";
import { idOf, keyOf, offsetIn, partitionIn } from "../schema.js";
import { SHORT_RUN_MS } from "../statements.js";
import type { IndexStore } from "../store.js";
import {
  asksOfEvents,
  asksOfFlags,
  type Filter,
  hasWords,
  isEvent,
  isFlag,
  isInRuns,
  isRun,
  LIVE_MS,
  needsRunData,
} from "./filter.js";
import { choosePath, startingWith } from "./paths.js";
import { type Hit, type Page, type Paging, pagesOf, placeIn, type Scan, scanPage } from "./scan.js";

export type EventRow = { run: string } & EventData & {
    loggedAt: string | undefined;
    partition: number;
    offset: number;
  };

export function eventRow(run: string, at: number, id: number, data: EventData): EventRow {
  return { run, ...data, loggedAt: isoTime(at), partition: partitionIn(id), offset: offsetIn(id) };
}

export async function runNamed(
  store: IndexStore,
  run: string,
): Promise<{ id: number; data: RunData } | undefined> {
  const sql = "SELECT id, data FROM runs WHERE name = ? AND data IS NOT NULL";
  const [row] = await store.read<[number, string]>({ sql, values: [keyOf(run)] });
  return row && { id: row[0], data: JSON.parse(row[1]) };
}

export async function eventAt(
  store: IndexStore,
  { at, id }: { at: number; id: number },
): Promise<EventData | undefined> {
  const [row] = await store.read<[string]>({
    sql: "SELECT data FROM events WHERE at = ? AND id = ?",
    values: [at, id],
  });
  return row && JSON.parse(row[0]);
}

export async function flagAt(
  store: IndexStore,
  { partition, offset, code }: Pick<FlagData, "partition" | "offset" | "code">,
): Promise<FlagData | undefined> {
  const sql = "SELECT data FROM flags WHERE id = ? AND code = ?";
  const [row] = await store.read<[string]>({ sql, values: [idOf(partition, offset), code] });
  return row && JSON.parse(row[0]);
}

export function isFlagHit(
  filter: Filter,
  { data, runData }: Pick<Hit<FlagData>, "data" | "runData">,
): boolean {
  // A rewritten history concerns every token.
  const scoped = data.code === "history-rewritten" ? { ...filter, under: undefined } : filter;
  return isInRuns(scoped, data.run, runData) && isFlag(filter, data);
}

const isEventHit = (filter: Filter, { run, runData, data }: Hit<EventData>): boolean =>
  isInRuns(filter, run, runData) &&
  isEvent(filter, data) &&
  hasWords(filter, () => wordsIn(`${run} ${data.id} ${data.actor}`));

async function scanOf(
  store: IndexStore,
  table: "events" | "flags",
  filter: Filter,
  only?: "violations" | "advisories",
): Promise<Scan> {
  const { since, until } = filter;
  return {
    table,
    path: await choosePath(store, table, filter, only),
    since,
    until,
    withRunData: needsRunData(filter),
  };
}

export async function findFlags(
  store: IndexStore,
  only: "violations" | "advisories",
  filter: Filter,
  paging: Paging,
): Promise<Page<FlagData>> {
  return scanPage(store, await scanOf(store, "flags", filter, only), paging, (hit: Hit<FlagData>) =>
    (hit.data.family === "advisory") === (only === "advisories") && isFlagHit(filter, hit)
      ? hit.data
      : undefined,
  );
}

export async function findEvents(store: IndexStore, filter: Filter, paging: Paging): Promise<Page<EventRow>> {
  if (!asksOfFlags(filter))
    return scanPage(store, await scanOf(store, "events", filter), paging, (hit: Hit<EventData>) =>
      isEventHit(filter, hit) ? eventRow(hit.run ?? "", hit.at, hit.id, hit.data) : undefined,
    );
  let last = placeIn(paging.after)?.id;
  const take = async (hit: Hit<FlagData>): Promise<EventRow | undefined> => {
    const data = await eventAt(store, hit);
    return data && eventRow(hit.data.run ?? "", hit.at, hit.id, data);
  };
  return scanPage(store, await scanOf(store, "flags", filter), paging, (hit: Hit<FlagData>) => {
    if (hit.id === last || !isFlagHit(filter, hit)) return undefined;
    last = hit.id;
    return take(hit);
  });
}

/** A run comes where its newest match does. */
async function runsByMatch(store: IndexStore, filter: Filter, paging: Paging): Promise<Page<RunData>> {
  type Match = Hit<EventData> | Hit<FlagData>;
  const table = asksOfFlags(filter) ? "flags" : "events";
  const matches = (hit: Match): boolean =>
    table === "flags" ? isFlagHit(filter, hit as Hit<FlagData>) : isEventHit(filter, hit as Hit<EventData>);
  const scan = await scanOf(store, table, filter);
  const start = placeIn(paging.after);
  const isOnEarlierPage = async (runId: number): Promise<boolean> => {
    if (!start) return false;
    const path = { from: `${table} k`, where: "k.run = ?", values: [runId], isOrdered: true };
    const isEarlier = ({ at, id, code }: Match): boolean =>
      (at - start.at || id - start.id || Number(code >= start.code) - 1) >= 0;
    const page = (after: string | undefined) =>
      scanPage<EventData | FlagData, true>(
        store,
        { ...scan, path, since: start.at },
        { after, limit: 1 },
        (hit) => (isEarlier(hit as Match) && matches(hit as Match) ? true : undefined),
      );
    for await (const { rows } of pagesOf(page)) if (rows.length > 0) return true;
    return false;
  };
  const seen = new Set<number>();
  const take = async (runId: number): Promise<RunData | undefined> => {
    const [row] = await store.read<[string]>({ sql: "SELECT data FROM runs WHERE id = ?", values: [runId] });
    const run: RunData | undefined = row && JSON.parse(row[0]);
    return run && start && run.lastAt >= start.at && (await isOnEarlierPage(runId)) ? undefined : run;
  };
  return scanPage<EventData | FlagData, RunData>(store, scan, paging, (hit) => {
    if (hit.runId === null || seen.has(hit.runId) || !matches(hit as Match)) return undefined;
    seen.add(hit.runId);
    return take(hit.runId);
  });
}

/** No run that was active at or after this time began before the one returned. */
async function earliestStart(store: IndexStore, since: number): Promise<number> {
  const sql = "SELECT min(at + 0) FROM runs WHERE long_until >= ?";
  const [[at] = [null]] = await store.read<[number | null]>({ sql, values: [since] });
  return Math.min(since - SHORT_RUN_MS, at ?? Infinity);
}

/** By when they began, unless the filter asks of their events. */
export async function findRuns(store: IndexStore, filter: Filter, paging: Paging): Promise<Page<RunData>> {
  if (asksOfFlags(filter) || asksOfEvents(filter)) return runsByMatch(store, filter, paging);
  const activeSince = filter.statuses?.join() === "live" ? Date.now() - LIVE_MS : filter.since;
  const [path, since] = await Promise.all([
    choosePath(store, "runs", filter),
    activeSince === undefined ? undefined : earliestStart(store, activeSince),
  ]);
  return scanPage(
    store,
    { table: "runs", path, since, until: filter.until },
    paging,
    ({ data }: Hit<RunData>) => (isRun(filter, data) ? data : undefined),
  );
}

const inByteOrder = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** In the order of their names, as release 1 lists them. */
export async function runsByName(
  store: IndexStore,
  after: string,
  limit: number,
  under = [""],
): Promise<RunData[]> {
  const found = new Map<string, RunData>();
  for (const prefix of under) {
    const [first = "", last = ""] = startingWith("name", prefix).values.map(String);
    for (let [from, wanted] = [keyOf(after), limit]; wanted > 0; ) {
      const isBefore = inByteOrder(from, first) < 0;
      const rows = await store.read<[string, string]>({
        sql: `SELECT name, data FROM runs WHERE name ${isBefore ? ">=" : ">"} ? AND name <= ? AND data IS NOT NULL ORDER BY name LIMIT ?`,
        values: [isBefore ? first : from, last, limit],
      });
      for (const [name, text] of rows) {
        const data: RunData = JSON.parse(text);
        if (data.run.startsWith(prefix) && found.set(name, data)) wanted -= 1;
        from = name;
      }
      if (rows.length < limit) break;
    }
  }
  const names = [...found.keys()].sort(inByteOrder);
  return names.slice(0, limit).map((name) => found.get(name) as RunData);
}

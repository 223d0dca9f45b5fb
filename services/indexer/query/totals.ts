// Figures over many runs. They come from the sums where the filter allows it, and otherwise from the rows.
import { VIOLATION_STATES, type ViolationState } from "../../ledger/triage.js";
import type { LedgerIndex } from "../ledger-index.js";
import type { FlagData, RunData } from "../rows.js";
import type { IndexStore } from "../store.js";
import { countsOf, type Group, groupOf, RUN_COUNTS, type RunCounts } from "../sums.js";
import { flagsFor } from "./answers.js";
import { type Filter, LIVE_MS, statusOf } from "./filter.js";
import { findRuns } from "./find.js";
import { type Page, pagesOf } from "./scan.js";

const ROWS_AT_ONCE = 1000;
export const MOST_LIVE = 10_000;

export interface Effort {
  /** How many pages to read at most. */
  pages?: number;
  onProgress?(rows: number): void;
}

/** Enough for a request, which then says that its figures cover only the newest rows. */
export const BRIEFLY: Effort = { pages: 3 };

/** Resolves with whether it came to the end. */
export async function forEachRow<Row>(
  page: (paging: { after: string | undefined; limit: number }) => Promise<Page<Row>>,
  { pages = Infinity, onProgress }: Effort,
  take: (row: Row) => void,
): Promise<boolean> {
  let [read, count] = [0, 0];
  for await (const { rows, next } of pagesOf((after) => page({ after, limit: ROWS_AT_ONCE }))) {
    for (const row of rows) take(row);
    count += rows.length;
    onProgress?.(count);
    if (++read >= pages && next !== undefined) return false;
  }
  return true;
}

export const isUnfiltered = (filter: Partial<Filter>): boolean =>
  Object.values(filter).every(
    (it) => it === undefined || it === false || (Array.isArray(it) && it.length === 0),
  );

export async function runTotals(
  store: IndexStore,
  under: string[] | undefined,
  alsoTake: (run: RunData) => void = () => {},
): Promise<RunCounts & { live: number; isWhole: boolean }> {
  const totals = { ...(Object.fromEntries(RUN_COUNTS.map((name) => [name, 0])) as RunCounts), live: 0 };
  if (under) {
    const isWhole = await forEachRow(
      (paging) => findRuns(store, { labels: [], under }, paging),
      BRIEFLY,
      (run) => {
        const counts = countsOf(run);
        for (const name of RUN_COUNTS) totals[name] += counts[name];
        totals.live += Number(statusOf(run, Date.now()) === "live");
        alsoTake(run);
      },
    );
    return { ...totals, isWhole };
  }
  const rows = await store.read<[string, number]>({
    sql: `SELECT name, n FROM counts WHERE topic = 'runs'
      UNION ALL SELECT 'live', count(*) FROM (SELECT 1 FROM runs WHERE live_at > ? LIMIT ${MOST_LIVE}) few`,
    values: [Date.now() - LIVE_MS],
  });
  return { ...totals, ...Object.fromEntries(rows), isWhole: true };
}

export interface GroupRow {
  code: string;
  actor: string | null;
  resource: string | null;
  state: ViolationState;
  count: number;
}

export interface ViolationTotals {
  /** Whatever state the filter names. */
  states: Record<ViolationState, number>;
  codes: { code: string; count: number }[];
  /** The largest first. */
  groups: GroupRow[];
  isWhole: boolean;
}

export async function violationTotals(
  index: LedgerIndex,
  filter: Filter,
  mostGroups: number,
  effort: Effort,
): Promise<ViolationTotals> {
  const states = Object.fromEntries(VIOLATION_STATES.map((state) => [state, 0])) as ViolationTotals["states"];
  const codes = new Map<string, number>();
  const groups = new Map<string, GroupRow>();
  const isWanted = (state: ViolationState): boolean => state === (filter.state ?? state);
  const addCode = (state: ViolationState, code: string, count: number): void => {
    states[state] += count;
    if (isWanted(state)) codes.set(code, (codes.get(code) ?? 0) + count);
  };
  const addGroup = (state: ViolationState, [code, actor, resource]: Group, count: number): void => {
    const key = JSON.stringify([state, code, actor, resource]);
    if (isWanted(state))
      groups.set(key, { code, actor, resource, state, count: count + (groups.get(key)?.count ?? 0) });
  };
  const anyState = { ...filter, state: undefined };
  let isWhole = true;
  if (isUnfiltered(anyState)) {
    const sql = "SELECT name, n FROM counts WHERE topic = ? ORDER BY n DESC LIMIT ?";
    const counts = (topic: string, most: number) =>
      index.store.read<[string, number]>({ sql, values: [topic, most] });
    for (const state of VIOLATION_STATES) {
      for (const [code, count] of await counts(`rules ${state}`, ROWS_AT_ONCE)) addCode(state, code, count);
      for (const [group, count] of states[state] > 0 && isWanted(state) && mostGroups > 0
        ? await counts(`groups ${state}`, mostGroups)
        : [])
        addGroup(state, JSON.parse(group), count);
    }
  } else {
    isWhole = await forEachRow(
      (paging) => flagsFor(index, "violations", anyState, paging),
      effort,
      (flag: FlagData) => {
        addCode(flag.state ?? "open", flag.code, 1);
        addGroup(flag.state ?? "open", groupOf(flag), 1);
      },
    );
  }
  const largestFirst = <Row extends { count: number }>(rows: Row[]): Row[] =>
    rows.sort((a, b) => b.count - a.count);
  return {
    states,
    codes: largestFirst(Array.from(codes, ([code, count]) => ({ code, count }))),
    groups: largestFirst([...groups.values()]).slice(0, mostGroups),
    isWhole,
  };
}

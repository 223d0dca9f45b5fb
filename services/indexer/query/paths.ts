// The ways to reach a query's rows by an index, and the choice among them. A way may give too many rows, never too few.
import { ADVISORY_CODES } from "../../auditor/advisories/advisory.js";
import { LEDGER_ACTOR } from "../../ledger/names.js";
import { COMMON_TYPES, isCommonWord, termOf, VIOLATING } from "../rows.js";
import { keyOf } from "../schema.js";
import type { Value } from "../sql/sql.js";
import type { IndexStore } from "../store.js";
import { type Filter, LIVE_MS } from "./filter.js";
import type { Pattern } from "./pattern.js";

export type Table = "runs" | "events" | "flags";

/** The rows of `from` that meet `where`. The one named `k` has the table's keys. */
export interface Path {
  from: string;
  where: string;
  values: Value[];
  /** Its index gives the newest first. Any other is read whole and sorted, so it is taken only where it is short. */
  isOrdered: boolean;
  /** It is read once for each of these runs, whose id is its only value, and the results are merged. */
  eachRun?: number[];
}

const MOST_SORTED = 10_000;
const MOST_MERGED = 200;
const LAST_CHARACTER = "\u{10FFFF}";

type Condition = Pick<Path, "where" | "values" | "isOrdered">;

export function startingWith(column: string, prefix: string): Condition {
  const key = keyOf(Array.from(prefix).slice(0, 100).join(""));
  return {
    where: `${column} >= ? AND ${column} <= ?`,
    values: [key, key + LAST_CHARACTER],
    isOrdered: false,
  };
}

const equalTo = (column: string, text: string): Condition => ({
  where: `${column} = ?`,
  values: [keyOf(text)],
  isOrdered: true,
});

function matching(column: string, pattern: Pick<Pattern, "exact" | "prefix"> | undefined): Condition[] {
  if (pattern?.exact !== undefined) return [equalTo(column, pattern.exact)];
  return pattern?.prefix ? [startingWith(column, pattern.prefix)] : [];
}

/** Conditions on the table `terms`, as `alias`. A violation's actor may have logged nothing that its run took. */
function termsFor(table: Table, alias: string, filter: Filter): Condition[] {
  const { actor, model, labels, words = [], route, isViolating } = filter;
  const sought = [
    ...(table === "flags" ? [] : [actor?.test(LEDGER_ACTOR) ? undefined : actor, model]),
    ...labels.map(({ name, value }) => ({
      exact: value.exact === undefined ? undefined : `${name}=${value.exact}`,
      prefix: `${name}=${value.prefix}`,
    })),
    ...[route, isViolating ? VIOLATING : undefined].map((exact) => ({ exact, prefix: "" })),
    ...(table === "runs" ? words.filter(({ exact }) => exact !== undefined && !isCommonWord(exact)) : []),
  ];
  return sought.flatMap((it) =>
    matching(`${alias}.term`, it && { exact: it.exact && termOf(it.exact), prefix: termOf(it.prefix) }),
  );
}

/** Conditions on the table `runs`, as `alias`. */
function runsFor(alias: string, { run, under, statuses }: Filter): Condition[] {
  const scopes = under?.map((prefix) => startingWith(`${alias}.name`, prefix));
  const conditions = [
    ...matching(`${alias}.name`, run),
    ...(scopes
      ? [
          {
            where: `(${scopes.map(({ where }) => where).join(" OR ")})`,
            values: scopes.flatMap(({ values }) => values),
          },
        ]
      : []),
    ...(statuses?.join() === "live"
      ? [{ where: `${alias}.live_at > ?`, values: [Date.now() - LIVE_MS] }]
      : []),
  ];
  return conditions.map((it) => ({ ...it, isOrdered: false }));
}

const within = (from: string, conditions: Condition[]): Path[] => conditions.map((it) => ({ ...it, from }));

function pathsFor(table: Table, filter: Filter, only: "violations" | "advisories" | undefined): Path[] {
  if (table === "runs")
    return [...within("terms k", termsFor(table, "k", filter)), ...within("runs k", runsFor("k", filter))];
  const { run, type, action, resource, code, state } = filter;
  const own = [
    ...(run?.exact === undefined
      ? []
      : [{ ...equalTo("name", run.exact), where: "k.run = (SELECT id FROM runs WHERE name = ?)" }]),
    ...matching("k.resource", resource),
    ...(table === "events"
      ? [
          ...matching("k.action", action),
          ...([...COMMON_TYPES].some((it) => type?.test(it)) ? [] : matching("k.type", type)),
          ...(filter.authorisedBy ? [equalTo("k.type", "action")] : []),
        ]
      : [
          ...matching("k.code", code),
          ...(state === undefined ? [] : [equalTo("k.state", state)]),
          ...(only === "advisories"
            ? [
                {
                  where: `k.code IN (${ADVISORY_CODES.map(() => "?")})`,
                  values: [...ADVISORY_CODES],
                  isOrdered: false,
                },
              ]
            : []),
        ]),
  ];
  return within(`${table} k`, own);
}

/** To the runs, as `r`, that hold a table's rows. */
function pathsToRuns(table: Table, filter: Filter): Path[] {
  // A rewritten history is no run's, and concerns every token.
  const scoped = table === "flags" ? { ...filter, under: undefined } : filter;
  return [...within("terms r", termsFor(table, "r", filter)), ...within("runs r", runsFor("r", scoped))];
}

async function countOf(store: IndexStore, { from, where, values }: Path, most: number): Promise<number> {
  const sql = `SELECT count(*) FROM (SELECT 1 FROM ${from} WHERE ${where} LIMIT ?) few`;
  return (await store.read<[number]>({ sql, values: [...values, most] }))[0]?.[0] ?? most;
}

/** A few long runs have too many events to sort, and may lie far back in the table. */
async function throughEach(store: IndexStore, { from, where, values }: Path): Promise<Path> {
  const sql = `SELECT DISTINCT r.id FROM ${from} WHERE ${where}`;
  const eachRun = (await store.read<[number]>({ sql, values })).flat();
  return { from: "events k", where: "k.run = ?", values: [], isOrdered: true, eachRun };
}

/** The shortest, by counting each up to a limit. Neither database's planner knows how rare one value is. */
export async function choosePath(
  store: IndexStore,
  table: Table,
  filter: Filter,
  only?: "violations" | "advisories",
): Promise<Path> {
  const paths = pathsFor(table, filter, only);
  let fewRuns: Path | undefined;
  for (const runs of table === "runs" ? [] : pathsToRuns(table, filter)) {
    // Most runs have no violation, so the join could pass any number of them before it reached its limit.
    const count = await countOf(store, runs, MOST_SORTED);
    if (count === MOST_SORTED) continue;
    if (count <= MOST_MERGED) fewRuns = runs;
    const { from, where, values } = runs;
    paths.push({
      from: `${from} CROSS JOIN ${table} k`,
      where: `${where} AND k.run = r.id`,
      values,
      isOrdered: false,
    });
  }
  let best = paths.find(({ isOrdered }) => isOrdered) ?? {
    from: `${table} k`,
    where: "true",
    values: [],
    isOrdered: true,
  };
  let least = MOST_SORTED;
  for (const path of paths.length === 1 && paths[0] === best ? [] : paths) {
    const count = await countOf(store, path, least);
    if (count < least) [best, least] = [path, count];
  }
  return fewRuns && table === "events" && best.where === "true" ? throughEach(store, fewRuns) : best;
}

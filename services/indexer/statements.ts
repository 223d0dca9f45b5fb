// Turns a partition's writes into one transaction. It first reads the rows that they replace, which no other process
// changes, to know what leaves the sums and which terms are new.
import { sha256Hex } from "../ledger/format/canonical.js";
import { marked } from "../ledger/triage.js";
import { type FlagData, type RunData, spellingOf, termsOf } from "./rows.js";
import { idOf, keyOf } from "./schema.js";
import { ROWS, type Statement, type Value, withRows } from "./sql/sql.js";
import type { IndexStore } from "./store.js";
import { Sums } from "./sums.js";
import { type Flag, flagKey, type Writes } from "./writes.js";

/** A run that lasts longer has a `long_until`, so that a search by time need not look further back for the others. */
export const SHORT_RUN_MS = 3_600_000;

const insert = (table: string, types: string, list: Value[][], onConflict = "DO NOTHING"): Statement =>
  withRows(`INSERT INTO ${table} SELECT * FROM ${ROWS} WHERE true ON CONFLICT ${onConflict}`, types, list);

const remove = (table: string, columns: string, types: string, list: Value[][]): Statement =>
  withRows(`DELETE FROM ${table} WHERE (${columns}) IN (SELECT * FROM ${ROWS})`, types, list);

const replacing = (key: string, columns: string): string =>
  `(${key}) DO UPDATE SET ${columns.split(", ").map((it) => `${it} = excluded.${it}`)}`;

const each = (values: Iterable<Value>): Value[][] => Array.from(values, (value) => [value]);

const termRows = (id: number, run: RunData, but?: RunData): Value[][] => {
  const [terms, rows]: [Set<string>, Value[][]] = [termsOf(run), []];
  for (const term of but ? termsOf(but) : []) terms.delete(term);
  for (const term of terms) rows.push([keyOf(term), run.firstAt, id]);
  return rows;
};

async function runStatements(
  store: IndexStore,
  partition: number,
  writes: Writes,
  sums: Sums,
): Promise<Statement[]> {
  const sql = `SELECT id, data FROM ${ROWS} CROSS JOIN runs WHERE id = column1 AND data IS NOT NULL`;
  const ids = Array.from(writes.summaries.values(), ({ id }) => [id]);
  const stored = new Map(await store.read<[number, string]>(withRows(sql, "n", ids)));
  const [whole, stubs, terms]: [Value[][], Value[][], Value[][]] = [[], [], []];
  for (const [run, { spans, pendingFrom = null, dueAt = null, fault }] of writes.stubs) {
    const summary = writes.summaries.get(run);
    const id = summary?.id ?? idOf(partition, spans[0]?.[0] ?? fault?.offset ?? 0);
    const stub = [
      id,
      keyOf(run),
      JSON.stringify(run),
      JSON.stringify(spans),
      pendingFrom,
      dueAt,
      fault ? JSON.stringify(fault) : null,
    ];
    if (!summary) {
      stubs.push(stub);
      continue;
    }
    const { data } = summary;
    const { firstAt, lastAt, activeAt, outcome, origin } = data;
    const before: RunData | undefined = stored.has(id) ? JSON.parse(stored.get(id) ?? "") : undefined;
    const liveAt = outcome || origin !== undefined ? null : activeAt;
    whole.push([
      ...stub,
      firstAt,
      liveAt,
      lastAt - firstAt > SHORT_RUN_MS ? lastAt : null,
      JSON.stringify(data),
    ]);
    for (const row of termRows(id, data, before)) terms.push(row);
    if (before) sums.addRun(before, -1);
    sums.addRun(data, 1);
  }
  // Only a rebuild gives a run that was set aside another try.
  const ofStub = `${replacing("name", "spans, pending_from, due_at")}, fault = coalesce(excluded.fault, runs.fault)`;
  return [
    insert("runs (id, name, run, spans, pending_from, due_at, fault)", "ntttnnt", stubs, ofStub),
    insert(
      "runs",
      "ntttnntnnnt",
      whole,
      `${ofStub}, at = excluded.at, live_at = excluded.live_at, long_until = excluded.long_until, data = excluded.data`,
    ),
    insert("terms", "tnn", terms),
    insert("events", "nnntttt", writes.events),
    insert(
      "redactions",
      "nt",
      writes.redactions.map(([run, event]) => [run, keyOf(event)]),
    ),
  ];
}

/** Gives the ids of the runs too. */
async function removalStatements(
  store: IndexStore,
  { removals }: Writes,
  sums: Sums,
): Promise<[Statement[], number[]]> {
  const sql = `SELECT id, data FROM ${ROWS} CROSS JOIN runs WHERE name = column1`;
  const names = each(removals.flatMap(({ runs }) => runs.map(keyOf)));
  const stored = await store.read<[number, string | null]>(withRows(sql, "t", names));
  const ids = stored.map(([id]) => id);
  const terms = stored.flatMap(([id, data]) => {
    if (data === null) return [];
    sums.addRun(JSON.parse(data), -1);
    return termRows(id, JSON.parse(data));
  });
  const statements = [
    remove("terms", "term, at, id", "tnn", terms),
    remove("runs", "id", "n", each(ids)),
    ...["events", "redactions"].map((table) => remove(table, "run", "n", each(ids))),
  ];
  return [statements, ids];
}

async function storedFlags(
  store: IndexStore,
  column: "id" | "run",
  values: number[],
): Promise<[string, Flag][]> {
  const sql = `SELECT run, data FROM ${ROWS} CROSS JOIN flags WHERE ${column} = column1`;
  const rows = await store.read<[number | null, string]>(withRows(sql, "n", each(new Set(values))));
  return rows.map(([run, text]) => {
    const data: FlagData = JSON.parse(text);
    return [flagKey(data), { run, data }];
  });
}

async function flagStatements(
  store: IndexStore,
  partition: number,
  { flags, marks, removals }: Writes,
  erasedRuns: number[],
  sums: Sums,
): Promise<[Statement[], erased: number[]]> {
  const idFor = ({ offset }: { offset: number }): number => idOf(partition, offset);
  const marking = marks.flatMap((mark) => {
    const [, code, offset] = /^(.+)@(\d{1,12})$/.exec(mark.violation) ?? [];
    return code && Number(offset) < mark.position ? [{ mark, partition, code, offset: Number(offset) }] : [];
  });
  const listed = new Set(removals.flatMap(({ offsets }) => offsets));
  const kept = removals.flatMap((it) => it.kept);
  const named = [...Array.from(flags.values(), ({ data }) => data), ...marking, ...kept].map(idFor);
  const before = new Map([
    ...(await storedFlags(store, "id", [...named, ...Array.from(listed, (offset) => idFor({ offset }))])),
    ...(await storedFlags(store, "run", erasedRuns)),
  ]);
  const after = new Map(before);
  for (const [key, flag] of flags) if (flag.run !== null || !before.has(key)) after.set(key, flag);
  for (const { mark, ...place } of marking) {
    const { run, data } = after.get(flagKey(place)) ?? {};
    if (run === null && data?.state && data.state !== "erased")
      after.set(flagKey(place), { run, data: { ...data, ...marked(data, mark) } });
  }
  const gone = new Set(erasedRuns);
  const erased: number[] = [];
  for (const [key, { run, data }] of after) {
    if (run === null ? !listed.has(data.offset) || data.code === "history-rewritten" : !gone.has(run))
      continue;
    after.delete(key);
    erased.push(idFor(data));
  }
  // A warrant for a run that had another record meanwhile has not ended it.
  for (const data of kept) if (!after.has(flagKey(data))) after.set(flagKey(data), { run: null, data });

  const [put, dropped]: [Value[][], Value[][]] = [[], []];
  for (const [key, flag] of before) {
    if (after.get(key) !== flag) sums.addFlag(flag.data, -1);
    if (!after.has(key)) dropped.push([idFor(flag.data), flag.data.code]);
  }
  for (const [key, flag] of after) {
    if (before.get(key) === flag) continue;
    const { run, data } = flag;
    const resource = data.resource === undefined ? null : keyOf(spellingOf(data.resource));
    const at = data.loggedAt === undefined ? Date.now() : Date.parse(data.loggedAt);
    put.push([at, idFor(data), data.code, run, data.state ?? null, resource, JSON.stringify(data)]);
    sums.addFlag(data, 1);
  }
  const statements = [
    remove("flags", "id, code", "nt", dropped),
    insert("flags", "nntnttt", put, replacing("id, code", "run, state, resource, data")),
  ];
  return [statements, erased];
}

/** An alert's id rests on its place in the log, so that a receiver knows it again after a rebuild. */
function alertStatement({ log }: IndexStore, { alerts }: Writes): Statement {
  const rows = alerts.map(([run, { type, at, data }]) => {
    const id = idOf(data.partition, data.offset);
    const name = sha256Hex(JSON.stringify([log.created.ledger, type, id, data.code])).slice(0, 32);
    return [`msg_${name}`, id, run, type, at, Date.now(), JSON.stringify(data)];
  });
  return insert("alerts", "tnntnnt", rows);
}

/** No run is both removed and written: the engine commits each warrant before the next record of a run. */
export async function statementsFor(
  store: IndexStore,
  partition: number,
  writes: Writes,
): Promise<Statement[]> {
  const sums = new Sums();
  const [removals, erasedRuns] = await removalStatements(store, writes, sums);
  const [runs, [flags, erasedFlags]] = await Promise.all([
    runStatements(store, partition, writes, sums),
    flagStatements(store, partition, writes, erasedRuns, sums),
  ]);
  const needsWipe = erasedRuns.length + erasedFlags.length > 0 && writes.removals.some((it) => it.isOrdered);
  return [
    ...removals,
    ...runs,
    ...flags,
    alertStatement(store, writes),
    remove("alerts", "run", "n", each(erasedRuns)),
    remove("alerts", "id", "n", each(erasedFlags)),
    // Last, since every partition's commits share these rows.
    ...sums.statements(),
    ...(needsWipe ? [{ sql: "UPDATE about SET erasures = erasures + 1" }] : []),
  ];
}

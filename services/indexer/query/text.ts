// Searches the log itself, since the index holds no turn's text. The index says what is redacted, and does the other filters.
import { type LogRecord, readRecord } from "../../engine/records.js";
import { isObject } from "../../ledger/format/canonical.js";
import { isStructural } from "../../ledger/format/hash.js";
import { continuedId } from "../../ledger/names.js";
import { inWindow, isoTime } from "../../ledger/scope.js";
import { loggedBytes } from "../../storage/rows.js";
import type { FlagData, RunData } from "../rows.js";
import { idOf, keyOf } from "../schema.js";
import type { IndexStore } from "../store.js";
import { asksOfFlags, type Filter, isEvent, isFlag, isInRuns } from "./filter.js";
import { type EventRow, eventAt, eventRow, runNamed } from "./find.js";
import { badCursor, type Page, type Paging } from "./scan.js";

const MOST_LOOKED_AT = 20_000;

export interface TextMatch {
  /** A record that no run took, such as a retry or a policy, has only what it says of itself. */
  event: { [Field in Exclude<keyof EventRow, "run">]?: EventRow[Field] | undefined } & {
    run: string | null;
    fields: string[];
  };
  run: RunData | undefined;
  /** Those on the record that the filter asks for. */
  flags: FlagData[];
}

const folded = (text: string): string => text.normalize("NFKC").toLowerCase();

/** A tool's result is often JSON in a string, where a name may be spelt with escapes. */
const unescaped = (text: string): string =>
  text.replace(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

function holds(value: unknown, sought: string): boolean {
  if (typeof value === "string")
    return (
      folded(value).includes(sought) || (value.includes("\\u") && folded(unescaped(value)).includes(sought))
    );
  if (typeof value === "number") return `${value}`.includes(sought);
  if (Array.isArray(value)) return value.some((it) => holds(it, sought));
  return isObject(value) && Object.keys(value).some((key) => holds(value[key], sought));
}

/** The names in these are a writer's own, and may be what is sought. */
const FREE_FORM = ["labels", "arguments", "result", "metrics", "data"];
const UNSEARCHED = ["type", "salt", "signature", "redacted"];

function keysIn(value: unknown, isFree: boolean): string[] {
  if (Array.isArray(value)) return value.flatMap((it) => keysIn(it, isFree));
  if (!isObject(value)) return [];
  return Object.keys(value).flatMap((key) => [
    ...(isFree ? [key] : []),
    ...keysIn(value[key], isFree || FREE_FORM.includes(key)),
  ]);
}

function fieldsWith(value: unknown, sought: string): string[] {
  if (!isObject(value)) return [];
  return Object.keys(value).filter(
    (field) =>
      !UNSEARCHED.includes(field) &&
      (holds(value[field], sought) ||
        (typeof value[field] === "object" && holds(keysIn(value[field], FREE_FORM.includes(field)), sought))),
  );
}

async function isRedacted(store: IndexStore, run: number, id: string): Promise<boolean> {
  const sql = "SELECT 1 FROM redactions WHERE run = ? AND event IN (?, ?)";
  return (await store.read({ sql, values: [run, keyOf(id), keyOf(continuedId(id) ?? id)] })).length > 0;
}

async function matchOf(
  store: IndexStore,
  filter: Filter,
  partition: number,
  record: LogRecord,
  found: string[],
): Promise<TextMatch | undefined> {
  const { key, offset, loggedAt, reading, value } = record;
  const id = idOf(partition, offset);
  const run = key === null ? undefined : await runNamed(store, key);
  // It is erased, and only waits to be removed.
  if (key !== null && reading.event && !run) return undefined;
  const stated = (field: string) =>
    isObject(value) && typeof value[field] === "string" ? value[field] : undefined;
  const isHidden = run && reading.event && (await isRedacted(store, run.id, stated("id") ?? ""));
  const fields = isHidden ? found.filter(isStructural) : found;
  if (fields.length === 0 || !isInRuns(filter, key, run?.data)) return undefined;
  const data = key === null ? undefined : await eventAt(store, { at: loggedAt, id });
  const event = data
    ? eventRow(key ?? "", loggedAt, id, data)
    : {
        run: key,
        id: stated("id"),
        type: stated("type"),
        actor: stated("actor") ?? stated("by"),
        loggedAt: isoTime(loggedAt),
        partition,
        offset,
      };
  return { event: { ...event, fields }, run: run?.data, flags: [] };
}

async function flagsOn(store: IndexStore, id: number, filter: Filter): Promise<FlagData[]> {
  const rows = await store.read<[string]>({ sql: "SELECT data FROM flags WHERE id = ?", values: [id] });
  return rows.map(([data]): FlagData => JSON.parse(data)).filter((flag) => isFlag(filter, flag));
}

/** In log order, up to `ends`, before which the index must hold every record. */
export async function findText(
  store: IndexStore,
  filter: Filter,
  { after, limit }: Paging,
  ends: number[],
): Promise<Page<TextMatch>> {
  const { log } = store;
  const sought = folded(filter.text ?? "");
  const [, first = "0", from = "0"] = /^log\.(\d{1,4})\.(\d{1,13})$/.exec(after ?? "") ?? [];
  if (after && after !== `log.${first}.${from}`) throw badCursor();
  const { since, until } = filter;
  const only = filter.run?.exact;
  const rows: TextMatch[] = [];
  let left = MOST_LOOKED_AT;
  for (let partition = Number(first); partition < ends.length; partition += 1) {
    if (only !== undefined && partition !== log.partitionOf(only)) continue;
    const stopAt = (offset: number): Page<TextMatch> => {
      const sum = (some: number[]): number => some.reduce((total, end) => total + end, 0);
      return {
        rows,
        next: `log.${partition}.${offset}`,
        searched: (sum(ends.slice(0, partition)) + offset) / sum(ends),
      };
    };
    const [start, end] = [partition === Number(first) ? Number(from) : 0, ends[partition] ?? 0];
    for await (const batch of start < end
      ? log.read(partition, start, end, only === undefined ? undefined : new Set([only]))
      : []) {
      const records = batch.records.filter(
        (it) => it.state !== "erased" && inWindow({ since, until }, it.loggedAt),
      );
      const decoded = await log.decode(partition, records);
      for (const [index, raw] of records.entries()) {
        const { value, problem } = decoded[index] ?? {};
        const isInBytes = problem !== undefined && holds(loggedBytes(raw).toString(), sought);
        const fields = isInBytes ? ["bytes"] : fieldsWith(value, sought);
        if (fields.length === 0) continue;
        if (rows.length === limit) return stopAt(raw.offset);
        const match = await matchOf(
          store,
          filter,
          partition,
          readRecord(log, partition, raw, decoded[index]),
          fields,
        );
        if (!match || !isEvent(filter, match.event)) continue;
        match.flags = await flagsOn(store, idOf(partition, raw.offset), filter);
        if (!asksOfFlags(filter) || match.flags.length > 0) rows.push(match);
      }
      left -= batch.records.length;
      if (left <= 0 && batch.next < end) return stopAt(batch.next);
    }
  }
  return { rows };
}

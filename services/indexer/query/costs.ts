// What handoffs cost, grouped by model pair, interface, direction or a label.
import type { ExperimentListing } from "../../analysis/qualify/report-types.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { DAY_MS } from "../../ledger/scope.js";
import { MEASURES, type Measures, type Route, type RunData } from "../rows.js";
import { keyOf, MEASURE_COLUMNS } from "../schema.js";
import type { IndexStore } from "../store.js";
import type { CostKey } from "../sums.js";
import { qualifying } from "./experiments.js";
import type { Filter } from "./filter.js";
import { findRuns } from "./find.js";
import { startingWith } from "./paths.js";
import { type Effort, forEachRow, isUnfiltered } from "./totals.js";

export const DEFAULT_GROUPING = "pair,interface";
const DIMENSIONS = {
  pair: ["fromModel", "toModel"],
  interface: ["interface"],
  direction: ["direction"],
} as const;
/** For each page that a request may read. */
const SUMS_A_PAGE = 10_000;

export interface Grouping {
  fields: (keyof Route)[];
  label: string | undefined;
}

export function groupingOf(by: string, call = 'the filter "by"'): Grouping {
  const grouping: Grouping = { fields: [], label: undefined };
  for (const part of by.split(",")) {
    const [name, label] = [part.trim().toLowerCase(), /^\s*label:(.+)/is.exec(part)?.[1]];
    if (Object.hasOwn(DIMENSIONS, name)) grouping.fields.push(...DIMENSIONS[name as keyof typeof DIMENSIONS]);
    else if (label !== undefined && grouping.label === undefined) grouping.label = label;
    else
      throw new LedgerError(
        "invalid-input",
        `${call} takes pair, interface, direction and one label:NAME, with commas between them, and not ${quote(part)}`,
      );
  }
  return grouping;
}

export interface CostRow extends Partial<Route>, Omit<Measures, "envelopeMicros" | "spentMicros"> {
  label?: string;
  envelopeUsd: number;
  spentUsd: number;
  /** Only on a pair of two different models. Null where one of them is not known. */
  qualified?: boolean | null;
  qualifiedBy?: string[];
}

export class CostTable {
  private readonly groups = new Map<string, { key: Partial<Route> & { label?: string }; sums: number[] }>();

  constructor(private readonly grouping: Grouping) {}

  add(route: Route, value: string | undefined, measures: number[]): void {
    const { fields, label } = this.grouping;
    const key = {
      ...(label !== undefined && { label: `${label}=${value}` }),
      ...Object.fromEntries(fields.map((field) => [field, route[field]])),
    };
    const name = JSON.stringify(key);
    const before = this.groups.get(name)?.sums;
    this.groups.set(name, { key, sums: measures.map((value, at) => value + (before?.[at] ?? 0)) });
  }

  readonly addRun = ({ routes, labels }: RunData): void => {
    const { label } = this.grouping;
    if (label !== undefined && !Object.hasOwn(labels, label)) return;
    for (const [route, measures] of routes)
      this.add(route, label === undefined ? undefined : labels[label], measures);
  };

  /** The dearest first. */
  get rows(): CostRow[] {
    const rows = Array.from(this.groups.values(), ({ key, sums }): CostRow => {
      const { envelopeMicros, spentMicros, ...measures } = Object.fromEntries(
        MEASURES.map((name, at) => [name, sums[at]]),
      ) as Measures;
      return { ...key, ...measures, envelopeUsd: envelopeMicros / 1e6, spentUsd: spentMicros / 1e6 };
    });
    return rows.sort(
      (a, b) => b.spentUsd - a.spentUsd || b.envelopeUsd - a.envelopeUsd || b.handoffs - a.handoffs,
    );
  }
}

/** The sums are by the day on which a run began, and by one label at a time. */
function fitsSums({ since, until, labels, ...rest }: Filter, { label }: Grouping): boolean {
  const isWholeDays = (since ?? 0) % DAY_MS === 0 && ((until ?? -1) + 1) % DAY_MS === 0;
  return (
    isWholeDays &&
    isUnfiltered(rest) &&
    labels.length <= 1 &&
    labels.every(({ name }) => name === (label ?? name))
  );
}

/** Of the runs that began in the filter's window. */
export async function costsOf(
  store: IndexStore,
  filter: Filter,
  grouping: Grouping,
  effort: Effort,
): Promise<{ rows: CostRow[]; isWhole: boolean }> {
  const table = new CostTable(grouping);
  const {
    since = 0,
    until = Number.MAX_SAFE_INTEGER,
    labels: [wanted],
  } = filter;
  if (filter.text !== undefined) throw new LedgerError("invalid-input", "costs cannot be filtered by a text");
  if (!fitsSums(filter, grouping)) {
    const isWhole = await forEachRow(
      (paging) => findRuns(store, filter, paging),
      effort,
      (run) => run.firstAt >= since && table.addRun(run),
    );
    return { rows: table.rows, isWhole };
  }
  const name = wanted?.name ?? grouping.label;
  const exact =
    name === undefined ? "" : wanted?.value.exact === undefined ? undefined : `${name}=${wanted.value.exact}`;
  const { where, values } =
    exact === undefined
      ? startingWith("label", `${name}=${wanted?.value.prefix ?? ""}`)
      : { where: "label = ?", values: [keyOf(exact)] };
  const most = exact === undefined && effort.pages ? effort.pages * SUMS_A_PAGE : Number.MAX_SAFE_INTEGER;
  const rows = await store.read<[string, number, ...number[]]>({
    sql: `SELECT data, count(*), ${MEASURE_COLUMNS.map((it) => `sum(${it})`)}
      FROM (SELECT * FROM costs WHERE ${where} AND day BETWEEN ? AND ? LIMIT ?) few GROUP BY data`,
    values: [...values, Math.floor(since / DAY_MS), Math.floor(until / DAY_MS), most],
  });
  let read = 0;
  for (const [data, count, ...measures] of rows) {
    const { label, ...route }: CostKey = JSON.parse(data);
    read += count;
    if (label?.[0] === name && (wanted?.value.test(label?.[1]) ?? true))
      table.add(route, label?.[1], measures);
  }
  return { rows: table.rows, isWhole: read < most };
}

/** A handoff within one model changes no model, so there is nothing to qualify. */
export function withQualification(rows: CostRow[], experiments: ExperimentListing[]): CostRow[] {
  return rows.map((row) => {
    const { fromModel, toModel } = row;
    if (fromModel === null || toModel === null) return { ...row, qualified: null };
    if (fromModel === toModel) return row;
    const qualifiedBy = qualifying(experiments, row);
    return { ...row, qualified: qualifiedBy.length > 0, qualifiedBy };
  });
}

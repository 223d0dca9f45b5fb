// The sums over all runs. Each row has a share in them, which is taken back when the row changes or goes.
import { DECLARES } from "../analysis/qualify/declaration.js";
import { canonical } from "../ledger/name-readings.js";
import { DAY_MS } from "../ledger/scope.js";
import { type FlagData, labelText, MEASURES, type Route, type RunData } from "./rows.js";
import { keyOf, MEASURE_COLUMNS } from "./schema.js";
import { ROWS, type Statement, type Value, withRows } from "./sql/sql.js";

/** The labels of the runs that belong to an experiment, or declare one. */
export const EXPERIMENT_LABELS = ["experiment", DECLARES];

export const RUN_COUNTS = ["runs", "imported", "refused", "withOpenViolations", "experimentEvents"] as const;
export type RunCounts = Record<(typeof RUN_COUNTS)[number], number>;

export function countsOf({ origin, refused, open, labels, events }: RunData): RunCounts {
  return {
    runs: 1,
    imported: Number(origin !== undefined),
    refused,
    withOpenViolations: Number(open > 0),
    experimentEvents: EXPERIMENT_LABELS.some((name) => Object.hasOwn(labels, name)) ? events : 0,
  };
}

/** Violations are grouped by these. */
export type Group = [code: string, actor: string | null, resource: string | null];
export const groupOf = ({ code, actor, resource }: FlagData): Group => [
  code,
  actor,
  resource === undefined ? null : canonical(resource),
];

/** Which label and route a row of `costs` is about. With no label it is about all runs. */
export interface CostKey extends Route {
  label?: [name: string, value: string];
}

/** In one order, so that two partitions' commits never wait for each other's rows. */
const inOrder = <Row>(rows: Map<string, Row>): Row[] =>
  [...rows.keys()].sort().map((key) => rows.get(key) as Row);

export class Sums {
  private readonly counts = new Map<string, { topic: string; name: string; n: number }>();
  private readonly costs = new Map<string, { key: Value[]; data: string; measures: number[] }>();

  addRun(run: RunData, sign: 1 | -1): void {
    const counts = countsOf(run);
    for (const name of RUN_COUNTS) if (counts[name] > 0) this.count("runs", name, sign * counts[name]);
    const day = Math.floor(run.firstAt / DAY_MS);
    for (const [route, measures] of run.routes) {
      const name = JSON.stringify(route);
      for (const label of [undefined, ...Object.entries(run.labels)]) {
        const text = label ? labelText(label) : "";
        const id = `${day} ${label?.[0].length} ${name}${text}`;
        let sum = this.costs.get(id);
        if (!sum) {
          const data = JSON.stringify({ ...route, label });
          sum = { key: [keyOf(text), day, keyOf(data)], data, measures: MEASURES.map(() => 0) };
          this.costs.set(id, sum);
        }
        for (const [at, value] of measures.entries())
          sum.measures[at] = (sum.measures[at] ?? 0) + sign * value;
      }
    }
  }

  addFlag(flag: FlagData, sign: 1 | -1): void {
    if (!flag.state) return;
    this.count(`rules ${flag.state}`, flag.code, sign);
    this.count(`groups ${flag.state}`, JSON.stringify(groupOf(flag)), sign);
  }

  /** A sum that falls to nothing is deleted, since its key may hold a label or a resource of an erased run. */
  statements(): Statement[] {
    const counts = inOrder(this.counts).filter(({ n }) => n !== 0);
    const costs = inOrder(this.costs).filter(({ measures }) => measures.some(Boolean));
    const added = MEASURE_COLUMNS.map((it) => `${it} = costs.${it} + excluded.${it}`);
    return [
      withRows(
        `INSERT INTO counts SELECT * FROM ${ROWS} WHERE true ON CONFLICT (topic, key) DO UPDATE SET n = counts.n + excluded.n`,
        "tttn",
        counts.map(({ topic, name, n }) => [topic, keyOf(name), name, n]),
      ),
      withRows(
        `DELETE FROM counts WHERE (topic, key) IN (SELECT * FROM ${ROWS}) AND n + 0 = 0`,
        "tt",
        counts.flatMap(({ topic, name, n }) => (n < 0 ? [[topic, keyOf(name)]] : [])),
      ),
      withRows(
        `INSERT INTO costs SELECT * FROM ${ROWS} WHERE true ON CONFLICT (label, day, key) DO UPDATE SET ${added}`,
        `tntt${"n".repeat(MEASURES.length)}`,
        costs.map(({ key, data, measures }) => [...key, data, ...measures]),
      ),
      withRows(
        `DELETE FROM costs WHERE (label, day, key) IN (SELECT * FROM ${ROWS}) AND handoffs = 0`,
        "tnt",
        costs.flatMap(({ key, measures: [handoffs = 0] }) => (handoffs < 0 ? [key] : [])),
      ),
    ];
  }

  private count(topic: string, name: string, n: number): void {
    const known = this.counts.get(topic + name);
    if (known) known.n += n;
    else this.counts.set(topic + name, { topic, name, n });
  }
}

// The ledger's experiments. The index names their runs, and the reports are worked out from the log.
import { listExperiments } from "../../analysis/qualify/report.js";
import type { ExperimentListing } from "../../analysis/qualify/report-types.js";
import type { Route } from "../rows.js";
import type { IndexStore } from "../store.js";
import { EXPERIMENT_LABELS } from "../sums.js";
import { findRuns } from "./find.js";
import { patternOf } from "./pattern.js";
import { forEachRow } from "./totals.js";

export async function experimentsIn(store: IndexStore, under?: string[]): Promise<ExperimentListing[]> {
  const runs = new Set<string>();
  for (const name of EXPERIMENT_LABELS) {
    const filter = { labels: [{ name, value: patternOf("*") }], under };
    await forEachRow(
      (paging) => findRuns(store, filter, paging),
      {},
      ({ run }) => runs.add(run),
    );
  }
  return runs.size === 0 ? [] : listExperiments(store.log, [...runs]);
}

/** Those in which an arm succeeded with these models, and with this interface if one is given. */
export function qualifying(experiments: ExperimentListing[], route: Partial<Route>): string[] {
  const names = (tried: string | string[] | undefined, model: string | null | undefined): boolean =>
    typeof model === "string" && [tried].flat().includes(model);
  return experiments.flatMap(({ experiment, report }) => {
    const isQualified = report?.arms
      .flatMap(({ rules }) => rules)
      .some(
        ({ when, interface: style }) =>
          names(when?.fromModel, route.fromModel) &&
          names(when?.toModel, route.toModel) &&
          style === (route.interface ?? style),
      );
    return isQualified ? experiment : [];
  });
}

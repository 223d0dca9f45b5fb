import { PAGE_SIZE } from "../../console/answers.js";
import type { Fleet, RUN_FILTERS, RunRow } from "../../console/lists.js";
import { CostTable, costsOf, groupingOf } from "../../indexer/query/costs.js";
import { type Filter, filterOf, isRun, statusOf, withSearch } from "../../indexer/query/filter.js";
import { findRuns, runNamed } from "../../indexer/query/find.js";
import { BRIEFLY, MOST_LIVE, runTotals, violationTotals } from "../../indexer/query/totals.js";
import { MEASURES, type RunData, routeTerm } from "../../indexer/rows.js";
import type { Direction, Interface } from "../../ledger/fields.js";
import { isUnderAny } from "../../ledger/names.js";
import { describeFault } from "../../storage/quarantine.js";
import { largestOf } from "./published.js";
import { type ConsoleSources, fromStore } from "./sources.js";

const SHOWN_ASIDE = 50;
const [MOST_AGENTS, MOST_LABELS] = [12, 12];
const BY_ROUTE = groupingOf("direction,interface");

export interface FleetQuery {
  q: string;
  label?: string | undefined;
  show: (typeof RUN_FILTERS)[number];
  direction?: Direction | undefined;
  interface?: Interface | undefined;
  after?: string | undefined;
}

const SHOWS: Record<FleetQuery["show"], Partial<Filter>> = {
  all: {},
  live: { statuses: ["live"] },
  finished: { statuses: ["success", "failure", "abandoned"] },
  violations: { isViolating: true },
};

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

function rowOf(data: RunData): RunRow {
  const { run, objective, origin, events, handoffs, violations, open, lastAt } = data;
  const total = (name: (typeof MEASURES)[number]): number =>
    sum(data.routes.map(([, measures]) => measures[MEASURES.indexOf(name)] ?? 0));
  return {
    ...{ run, objective, origin, events, handoffs, violations, open, lastAt },
    labels: Object.entries(data.labels).slice(0, MOST_LABELS),
    status: statusOf(data, Date.now()),
    agents: data.agents.slice(0, MOST_AGENTS),
    delivered: total("deliveredTokens"),
    held: total("heldTokens"),
  };
}

/** The run that has just the name which was typed comes first. */
async function runsFor(
  { index: { store }, runs: under }: ConsoleSources,
  query: FleetQuery,
): Promise<Fleet["found"]> {
  const { q, label, show, direction, interface: style, after } = query;
  const route = direction && style && routeTerm({ direction, interface: style });
  const chosen: Filter = { ...filterOf({ label }), ...SHOWS[show], route, under };
  const [page, named] = await Promise.all([
    findRuns(store, withSearch(chosen, q), { after, limit: PAGE_SIZE }),
    q === "" ? undefined : runNamed(store, q.trim()),
  ]);
  const first = named && !after && isRun(chosen, named.data) ? [named.data] : [];
  return { ...page, rows: [...first, ...page.rows.filter(({ run }) => run !== named?.data.run)].map(rowOf) };
}

async function lagsOf({ backend: { log, state }, published }: ConsoleSources): Promise<Fleet["lag"]> {
  const partitions = Array.from({ length: log.created.partitions }, (_, partition) => partition);
  const [ends, checkpoints] = await Promise.all([
    Promise.all(partitions.map((it) => log.end(it))),
    published.checkpoints(),
  ]);
  const unprojected = ends.map(async (end, at) =>
    Math.max(0, end - ((await state.offsetOf("projector", at)) ?? 0)),
  );
  return {
    projector: await fromStore(Promise.all(unprojected).then(sum)),
    auditor: sum(ends.map((end, at) => Math.max(0, end - (largestOf(checkpoints, at)?.size ?? 0)))),
  };
}

async function setAsideIn(sources: ConsoleSources): Promise<Fleet["setAside"]> {
  const [byServices, byIndexer] = await Promise.all([sources.setAside(), sources.index.store.setAside()]);
  const all = [
    ...(byServices ?? []).map((it) => ({ ...it, since: Date.parse(it.since) })),
    ...byIndexer
      .filter(({ run }) => isUnderAny(sources.runs, run))
      .map((it) => ({ ...it, service: "indexer", since: undefined })),
  ];
  const rows = all
    .slice(0, SHOWN_ASIDE)
    .map(({ run, service, since, ...fault }) => ({ run, service, since, why: describeFault(fault) }));
  return { total: all.length, rows };
}

async function overviewOf(sources: ConsoleSources, query: FleetQuery): Promise<Omit<Fleet, "reading">> {
  const { backend, index, runs: under } = sources;
  const scopedRoutes = new CostTable(BY_ROUTE);
  const [found, totals, routes, { states }, lag, setAside] = await Promise.all([
    runsFor(sources, query),
    runTotals(index.store, under, scopedRoutes.addRun),
    under ? undefined : costsOf(index.store, { labels: [] }, BY_ROUTE, BRIEFLY),
    violationTotals(index, { labels: [], under }, 0, BRIEFLY),
    lagsOf(sources),
    setAsideIn(sources),
  ]);
  const { ledger: id, partitions } = backend.log.created;
  return {
    ledger: { id, kind: backend.kind, partitions },
    isWhole: totals.isWhole,
    runs: {
      total: totals.runs,
      live: totals.live,
      hasMoreLive: totals.live >= MOST_LIVE,
      imported: totals.imported,
    },
    routes: (routes ?? scopedRoutes).rows.map(
      ({ direction = "unknown", interface: style = "raw", ...sums }) => ({
        direction,
        interface: style,
        count: sums.handoffs,
        delivered: sums.deliveredTokens,
        held: sums.heldTokens,
      }),
    ),
    refused: totals.refused,
    violations: { total: sum(Object.values(states)), open: states.open, runs: totals.withOpenViolations },
    lag,
    setAside,
    found,
  };
}

export async function fleetOf(sources: ConsoleSources, query: FleetQuery): Promise<Fleet> {
  const [overview, reading] = await sources.fromIndex(() => overviewOf(sources, query));
  return { ...overview, reading };
}

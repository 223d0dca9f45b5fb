// A query's rows as its users get them.
import { LedgerError } from "../../ledger/errors.js";
import { isoTime } from "../../ledger/scope.js";
import type { LedgerIndex } from "../ledger-index.js";
import type { FlagData, RunData } from "../rows.js";
import { type Filter, statusOf } from "./filter.js";
import { findEvents, findFlags, findRuns } from "./find.js";
import type { Page, Paging } from "./scan.js";
import { findText } from "./text.js";

export const KINDS = ["runs", "events", "violations", "advisories"] as const;
export type Kind = (typeof KINDS)[number];

function runRow(data: RunData) {
  const {
    run,
    objective,
    labels,
    origin,
    agents,
    models,
    events,
    handoffs,
    violations,
    inputTokens,
    outputTokens,
    costUsd,
  } = data;
  return {
    run,
    status: statusOf(data, Date.now()),
    objective,
    labels,
    origin,
    agents,
    models,
    events,
    handoffs,
    violations,
    openViolations: data.open,
    inputTokens,
    outputTokens,
    costUsd,
    firstAt: isoTime(data.firstAt),
    lastAt: isoTime(data.lastAt),
  };
}

/** Like an event's row, it has the event's id as `id`. */
const flagRow = (flag: FlagData) => ({ ...flag, id: flag.event });

const mapped = <From, To>(page: Page<From>, change: (rows: From[]) => To[]): Page<To> => ({
  ...page,
  rows: change(page.rows),
});

/** An index that is behind could miss a redaction, and would give away what that took. */
function search(index: LedgerIndex, filter: Filter, paging: Paging, signal: AbortSignal | undefined) {
  const { store } = index;
  return index.whenCurrent(async () => findText(store, filter, paging, await store.offsets()), { signal });
}

export async function flagsFor(
  index: LedgerIndex,
  kind: "violations" | "advisories",
  filter: Filter,
  paging: Paging,
  signal?: AbortSignal,
): Promise<Page<FlagData>> {
  if (filter.authorisedBy)
    throw new LedgerError(
      "invalid-input",
      'nobody authorised a violation, so the filter "authorised by" is for runs and events',
    );
  if (kind === "advisories" && (filter.state ?? filter.assignee))
    throw new LedgerError("invalid-input", "advisories are not triaged, so they have no state or assignee");
  if (filter.text === undefined) return findFlags(index.store, kind, filter, paging);
  const isOfKind = ({ family }: FlagData): boolean => (family === "advisory") === (kind === "advisories");
  const page = await search(index, filter, paging, signal);
  return mapped(page, (rows) => rows.flatMap(({ flags }) => flags.filter(isOfKind)));
}

/** With a text, a run comes once on each page that has a match in it. */
export async function query(
  index: LedgerIndex,
  kind: Kind,
  filter: Filter,
  paging: Paging,
  signal?: AbortSignal,
): Promise<Page<object>> {
  const { store } = index;
  if (kind === "violations" || kind === "advisories")
    return mapped(await flagsFor(index, kind, filter, paging, signal), (rows) => rows.map(flagRow));
  if (filter.text === undefined)
    return kind === "events"
      ? findEvents(store, filter, paging)
      : mapped(await findRuns(store, filter, paging), (rows) => rows.map(runRow));
  const page = await search(index, filter, paging, signal);
  if (kind === "events") return mapped(page, (rows) => rows.map(({ event }) => event));
  return mapped(page, (rows) =>
    Array.from(new Map(rows.flatMap(({ run }) => (run ? [[run.run, run]] : []))).values(), runRow),
  );
}

// The console's lists of violations, events, drafts and costs, and its triage.
import { z } from "zod";
import { PAGE_SIZE } from "../../console/answers.js";
import type { Costs, Drafts, FoundEvent, Listing, Violations } from "../../console/lists.js";
import { flagsFor, query } from "../../indexer/query/answers.js";
import { costsOf, DEFAULT_GROUPING, groupingOf, withQualification } from "../../indexer/query/costs.js";
import { type Filter, filterFields, filterOf, type Given, withSearch } from "../../indexer/query/filter.js";
import { findEvents } from "../../indexer/query/find.js";
import { literally } from "../../indexer/query/pattern.js";
import { BRIEFLY, violationTotals } from "../../indexer/query/totals.js";
import type { FlagData } from "../../indexer/rows.js";
import { groupOf } from "../../indexer/sums.js";
import { triageFields } from "../../indexer/triage.js";
import { LedgerError } from "../../ledger/errors.js";
import { text } from "../../ledger/fields.js";
import type { Call } from "../route.js";
import { triageAs } from "../routes/query.js";
import { flagOf } from "./published.js";
import type { ConsoleSources } from "./sources.js";

const [MOST_GROUPS, MOST_COSTS] = [10, 200];

export const searching = { q: text.max(200).default(""), after: text.optional() };
export const filtering = { ...filterFields, ...searching };

type Asked = Given & { q: string; after?: string | undefined };

const filterIn = ({ runs }: ConsoleSources, asked: Asked): Filter => ({
  ...withSearch(filterOf(asked), asked.q),
  under: runs,
});

/** With what people have said of it. */
export function triagedRow(flag: FlagData): Violations["found"]["rows"][number] {
  const { state, assignee, triage } = flag;
  return { ...flagOf(flag), ...(state && { state, assignee, triage }) };
}

export async function violationsOf(
  sources: ConsoleSources,
  { kind, ...asked }: Asked & { kind: "violations" | "advisories" },
): Promise<Violations> {
  const { index } = sources;
  const filter = filterIn(sources, asked);
  const [[page, totals], reading] = await sources.fromIndex(() =>
    Promise.all([
      flagsFor(index, kind, filter, { after: asked.after, limit: PAGE_SIZE }),
      violationTotals(
        index,
        kind === "violations" ? filter : { labels: [], under: sources.runs },
        MOST_GROUPS,
        BRIEFLY,
      ),
    ]),
  );
  return { reading, ...totals, found: { ...page, rows: page.rows.map(triagedRow) } };
}

export async function eventsOf(
  sources: ConsoleSources,
  asked: Asked,
  { signal }: Call,
): Promise<Listing<FoundEvent>> {
  const filter = filterIn(sources, asked);
  const [found, reading] = await sources.fromIndex(() =>
    query(sources.index, "events", filter, { after: asked.after, limit: PAGE_SIZE }, signal),
  );
  return { reading, found: found as Listing<FoundEvent>["found"] };
}

export async function draftsOf(sources: ConsoleSources, { q, after }: Asked): Promise<Drafts> {
  const filter = filterIn(sources, { q, type: "draft" });
  const [page, reading] = await sources.fromIndex(() =>
    findEvents(sources.index.store, filter, { after, limit: PAGE_SIZE }),
  );
  const rows = page.rows.map(({ run, id, actor, loggedAt = "" }) => ({
    run,
    id,
    actor,
    at: Date.parse(loggedAt),
  }));
  return { reading, found: { ...page, rows } };
}

export async function costsIn(
  sources: ConsoleSources,
  asked: Asked & { by?: string | undefined },
): Promise<Costs> {
  const [filter, grouping] = [filterIn(sources, asked), groupingOf(asked.by ?? DEFAULT_GROUPING)];
  const [[{ rows, isWhole }, reading], { listings, working }] = await Promise.all([
    sources.fromIndex(() => costsOf(sources.index.store, filter, grouping, BRIEFLY)),
    sources.experiments.current(),
  ]);
  const shown = rows.slice(0, MOST_COSTS);
  // Until the experiments are read, no pair can be called unqualified.
  return {
    reading,
    rows: working && listings.length === 0 ? shown : withQualification(shown, listings),
    isWhole: isWhole && shown.length === rows.length,
  };
}

export const triaging = {
  /** The page's own filter, and within it one group or one violation. */
  filter: z.strictObject({ ...filterFields, q: searching.q }),
  group: z.tuple([text, text.nullable(), text.nullable()]).optional(),
  key: text.optional(),
  as: triageFields.as,
  why: triageFields.why,
  assignee: z.union([z.literal(""), triageFields.assignee]).optional(),
};

export async function triageIn(call: Call, body: z.output<z.ZodObject<typeof triaging>> & { actor: string }) {
  const { filter: given, group, key, as, why, assignee, actor } = body;
  const isChosen = (flag: FlagData): boolean =>
    (key === undefined || flagOf(flag).key === key) &&
    (!group || JSON.stringify(groupOf(flag)) === JSON.stringify(group));
  const narrowed = { ...given, ...(group && { code: literally(group[0]) }) };
  const filter = { ...withSearch(filterOf(narrowed), given.q), only: isChosen };
  const result = await triageAs(call, filter, { as, why, assignee: assignee || undefined, by: actor });
  if (result.matched === 0)
    throw new LedgerError("not-found", "no violation that can be triaged matches, so nothing was logged");
  return result;
}

// Questions across runs, which the index answers, and triage.
import { z } from "zod";
import { MAX_BODY_BYTES, requireActor, requireRole } from "../../client/http/access.js";
import { KINDS, type Kind, query } from "../../indexer/query/answers.js";
import { costsOf, DEFAULT_GROUPING, groupingOf, withQualification } from "../../indexer/query/costs.js";
import {
  type Filter,
  filterFields,
  filterOf,
  type Given,
  RUN_STATUSES,
  requireSome,
} from "../../indexer/query/filter.js";
import { BRIEFLY, violationTotals } from "../../indexer/query/totals.js";
import { MEASURES } from "../../indexer/rows.js";
import { type Triage, triage, triageFields } from "../../indexer/triage.js";
import { OPERATOR } from "../../ledger/entry.js";
import { count, text } from "../../ledger/fields.js";
import type { JsonObject } from "../../ledger/format/canonical.js";
import { NO_KEYS } from "../../ledger/format/signature.js";
import { VIOLATION_STATES } from "../../ledger/triage.js";
import { noSuchRun } from "../../queries/lookups.js";
import { type Call, route } from "../route.js";

const limit = z.int().min(1).max(1000).default(100);
const paging = { after: text.default("").describe("`next` of the page before"), limit };
const behind = count.describe("About how many of the log's records the index has yet to read");
const complete = z
  .boolean()
  .describe("False if there were too many rows for one request, and it covers only some");
const more = z.boolean().describe("Whether rows past `limit` are left out");
const maybe = text.nullable();
const place = { loggedAt: text.optional(), partition: count, offset: count };
const optionally = (schema: z.ZodType, ...names: string[]): z.ZodRawShape =>
  Object.fromEntries(names.map((name) => [name, schema.optional()]));
const deed = optionally(text, "type", "model", "action", "resource");
const counted = MEASURES.filter((name) => !name.endsWith("Micros"));

const flag = z.looseObject({
  code: text,
  family: text,
  run: maybe,
  id: maybe.describe("The event's"),
  event: maybe.describe("The same, as `audit` calls it"),
  seq: count.nullable(),
  actor: maybe,
  message: text,
  related: z.array(text),
  state: z.enum(VIOLATION_STATES).optional().describe("An advisory has none"),
  assignee: text.optional(),
  triage: z.looseObject({ by: text, why: text, loggedAt: text }).optional(),
  ...deed,
  ...place,
});

const ROWS: Record<Kind, z.ZodType> = {
  runs: z.looseObject({
    run: text,
    status: z.enum(RUN_STATUSES),
    objective: text.describe("Its first 300 characters"),
    labels: z.record(text, text),
    origin: text.optional().describe("What it was imported from"),
    agents: z.array(text),
    models: z.array(text),
    events: count,
    handoffs: count,
    violations: count,
    openViolations: count,
    inputTokens: z.number(),
    outputTokens: z.number(),
    costUsd: z.number().nullable(),
    firstAt: text,
    lastAt: text,
  }),
  events: z.looseObject({
    run: maybe.describe("Null only for a control record that a text was found in"),
    id: text.optional(),
    seq: count.optional(),
    actor: text.optional(),
    authorisedBy: maybe
      .optional()
      .describe('On an action: the principal at the root of its grant, or "policy"'),
    ...optionally(text, "time", "basis", "grant", "rootGrant", "holder", "role"),
    ...optionally(text, "handoff", "from", "to", "shape", "fromModel", "toModel", "direction", "interface"),
    ...optionally(z.number(), "tokens", "inputTokens", "outputTokens", "costUsd"),
    blocked: z.boolean().optional(),
    fields: z.array(text).optional().describe("With `text`: those that hold it"),
    ...deed,
    ...place,
  }),
  violations: flag,
  advisories: flag,
};

const filterFor = ({ caller }: Pick<Call, "caller">, given: Given): Filter => ({
  ...filterOf(given),
  under: caller.runs,
});

const withLag = <Answer>({ index }: Pick<Call, "index">, read: () => Promise<Answer>) =>
  index.nearly(async ({ done, total }) => ({ ...(await read()), behind: total - done }));

/** For the console's writing too. */
export async function triageAs(
  call: Pick<Call, "caller" | "index" | "signal" | "connection">,
  filter: Filter,
  terms: Triage,
) {
  // Its counts say something of the violations, as a query would.
  requireRole(call.caller, ["audit"]);
  requireActor(call.caller, terms.by);
  const scoped = { ...filter, under: call.caller.runs };
  // A token must not stand in for a person's key.
  return triage(call.connection.backend, call.index, NO_KEYS, scoped, terms, call.signal);
}

const listing = (kind: Kind) =>
  route({
    id: `query${kind[0]?.toUpperCase()}${kind.slice(1)}`,
    method: "GET",
    path: `/v1/query/${kind}`,
    keepsToRuns: true,
    summary: `The ${kind} that match, across runs, the newest first. A page may be short, or empty, and still have a \`next\``,
    roles: ["audit"],
    query: { ...filterFields, ...paging },
    answer: z.looseObject({
      rows: z.array(ROWS[kind]),
      next: text.optional().describe("Absent on the last page"),
      searchedTo: text.optional().describe("On a short page: the time that it has searched back to"),
      searched: z.number().optional().describe("With `text`: the share of the log that is done"),
      behind,
    }),
    async handle(call) {
      const filter = filterFor(call, call.query);
      return withLag(call, () => query(call.index, kind, filter, call.query, call.signal));
    },
  });

export const queryRoutes = [
  ...KINDS.map(listing),
  route({
    id: "queryGroups",
    method: "GET",
    path: "/v1/query/groups",
    keepsToRuns: true,
    summary: "The violations that match, counted by rule, actor, resource and state, the largest group first",
    roles: ["audit"],
    query: { ...filterFields, limit },
    answer: z.looseObject({
      rows: z.array(
        z.looseObject({ code: text, actor: maybe, resource: maybe, state: z.enum(VIOLATION_STATES), count }),
      ),
      complete,
      more,
      behind,
    }),
    async handle(call) {
      const [filter, most] = [filterFor(call, call.query), call.query.limit];
      const { groups, isWhole, behind } = await withLag(call, () =>
        violationTotals(call.index, filter, most + 1, BRIEFLY),
      );
      return { rows: groups.slice(0, most), complete: isWhole, more: groups.length > most, behind };
    },
  }),
  route({
    id: "queryCosts",
    method: "GET",
    path: "/v1/query/costs",
    keepsToRuns: true,
    summary: "What the handoffs of the matching runs cost, the dearest first",
    roles: ["audit"],
    query: {
      ...filterFields,
      by: text.max(4096).default(DEFAULT_GROUPING).describe("Of pair, interface, direction and label:NAME"),
      limit,
    },
    answer: z.looseObject({
      rows: z.array(
        z.looseObject({
          ...optionally(text, "label", "direction", "interface"),
          ...optionally(maybe, "fromModel", "toModel"),
          ...Object.fromEntries(counted.map((name) => [name, count])),
          envelopeUsd: z.number(),
          spentUsd: z.number(),
          qualifiedBy: z.array(text).optional(),
          qualified: z
            .boolean()
            .nullable()
            .optional()
            .describe("On a pair of different models. Null if one is not known"),
        }),
      ),
      complete,
      more,
      behind,
    }),
    async handle(call) {
      const [filter, grouping] = [filterFor(call, call.query), groupingOf(call.query.by)];
      const { rows, isWhole, behind } = await withLag(call, () =>
        costsOf(call.index.store, filter, grouping, BRIEFLY),
      );
      const experiments = await call.console.of(call.caller.runs).experiments.settled();
      const shown = withQualification(rows.slice(0, call.query.limit), experiments);
      return { rows: shown, complete: isWhole, more: rows.length > shown.length, behind };
    },
  }),
  route({
    id: "triageViolations",
    method: "POST",
    path: "/v1/triage",
    keepsToRuns: true,
    summary: "As a person, mark the violations that match. It is logged, with the reason",
    roles: ["produce"],
    body: z.strictObject({
      filter: z.strictObject(filterFields),
      all: z.boolean().optional().describe("Needed with an empty filter"),
      ...triageFields,
    }),
    answer: z.looseObject({ matched: count, changed: count.describe("The rest were so already") }),
    async handle(call) {
      const { filter, all, ...terms } = call.body;
      requireSome(filter, all, 'the body needs a "filter", or "all": true');
      return triageAs(call, filterOf(filter), terms);
    },
  }),
  route({
    id: "listEvents",
    method: "GET",
    path: "/v1/runs/{run}/events",
    summary: "A run's events in order, from the log. One that is redacted comes as its outline",
    roles: ["audit"],
    query: { after: count.default(0).describe("A `seq`"), limit },
    answer: z.looseObject({
      events: z.array(z.record(text, z.unknown()).describe("As it was logged, with `seq` and `loggedAt`")),
      next: count.optional().describe("Absent on the last page"),
    }),
    handle: ({ connection, params, query: { after, limit: most } }) =>
      connection.views.read(params.run, ({ run }) => {
        if (run.seq === 0) throw noSuchRun(run.id);
        const events: JsonObject[] = [];
        let bytes = 0;
        for (const entry of run.entries.values()) {
          if (entry.seq <= after) continue;
          if (events.length === most || bytes > MAX_BODY_BYTES) return { events, next: entry.seq - 1 };
          events.push(entry.lineFor(OPERATOR));
          bytes += JSON.stringify(events.at(-1)).length;
        }
        return { events };
      }),
  }),
];

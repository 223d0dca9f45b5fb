import { z } from "zod";
import { inLogOrder } from "../../auditor/report.js";
import { listQuarantine } from "../../engine/quarantine-list.js";
import { runsByName } from "../../indexer/query/find.js";
import { count, name, text } from "../../ledger/fields.js";
import { isUnderAny } from "../../ledger/names.js";
import { isoTime } from "../../ledger/scope.js";
import { concernsRuns, type Violation } from "../../ledger/violation.js";
import { CAUSES, describeFault, SERVICE_NAMES, STAGES } from "../../storage/quarantine.js";
import { route } from "../route.js";

const paging = {
  after: text.default("").describe("`next` of the page before"),
  limit: z.int().min(1).max(1000).default(100),
};
const next = text.optional().describe("Absent on the last page");

/** Text that sorts as the log does. */
function placeOf(violation: Violation): string {
  const steps = "offset" in violation ? [violation.partition, violation.offset] : [];
  return [...steps.map((step) => `${step}`.padStart(16, "0")), violation.code].join(".");
}

export const auditRoutes = [
  route({
    id: "listRuns",
    method: "GET",
    path: "/v1/runs",
    keepsToRuns: true,
    summary: "The ledger's runs, by name",
    roles: ["audit"],
    query: paging,
    answer: z.looseObject({
      runs: z.array(z.looseObject({ run: text, records: count, firstAt: text, lastAt: text })),
      next,
    }),
    async handle({ caller, index, signal, query: { after, limit } }) {
      const rest = await index.whenCurrent(() => runsByName(index.store, after, limit + 1, caller.runs), {
        signal,
      });
      return {
        runs: rest.slice(0, limit).map(({ run, records, firstAt, lastAt }) => ({
          run,
          records,
          firstAt: isoTime(firstAt),
          lastAt: isoTime(lastAt),
        })),
        next: rest.length > limit ? rest[limit - 1]?.run : undefined,
      };
    },
  }),
  route({
    id: "listQuarantine",
    method: "GET",
    path: "/v1/quarantine",
    keepsToRuns: true,
    summary: "The runs that the projector or the auditor has set aside, oldest first",
    roles: ["audit"],
    answer: z.looseObject({
      runs: z.array(
        z.looseObject({
          run: text,
          service: z.enum(SERVICE_NAMES),
          cause: z.enum(CAUSES),
          stage: z.enum(STAGES),
          partition: count,
          offset: count,
          since: text,
          error: text.optional().describe("Its kind, and the place in the code"),
          allowedBytes: count.optional().describe("The memory that one run was allowed"),
          why: text,
        }),
      ),
    }),
    async handle({ caller, connection }) {
      const found = (await listQuarantine(connection.backend)).filter(({ run }) =>
        isUnderAny(caller.runs, run),
      );
      return { runs: found.map((it) => ({ ...it, why: describeFault(it) })) };
    },
  }),
  route({
    id: "listViolations",
    method: "GET",
    path: "/v1/violations",
    keepsToRuns: true,
    summary: "What the auditor has published so far, in log order",
    roles: ["audit"],
    query: { run: name.optional(), ...paging },
    answer: z.looseObject({
      violations: z.array(
        z.looseObject({
          code: text,
          family: text,
          run: text.nullable(),
          event: text.nullable(),
          seq: count.nullable(),
          actor: text.nullable(),
          message: text,
          related: z.array(text),
          partition: count,
          offset: count,
          loggedAt: text.optional(),
        }),
      ),
      next,
    }),
    async handle({ caller, connection, query: { run, after, limit } }) {
      const published = await connection.backend.log.published("violations");
      const rest = Array.from(published.values(), (entry): Violation => JSON.parse(entry))
        .filter((it) => (run === undefined || it.run === run) && placeOf(it) > after)
        .filter((it) => concernsRuns(it, caller.runs))
        .sort(inLogOrder);
      const last = rest.length > limit ? rest[limit - 1] : undefined;
      return { violations: rest.slice(0, limit), next: last && placeOf(last) };
    },
  }),
];

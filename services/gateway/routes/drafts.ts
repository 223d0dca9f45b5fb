import { z } from "zod";
import { checkInLedger, DEFAULT_ASKER } from "../../analysis/claims/check-ledger.js";
import type { Guarded } from "../../client/connection.js";
import { type Access, ANY_ACTOR, hasRole, requireActor, requireRole } from "../../client/http/access.js";
import { FLAG_CODES } from "../../ledger/draft-check.js";
import { LedgerError } from "../../ledger/errors.js";
import { count, DRAFT_VERDICTS, name, text } from "../../ledger/fields.js";
import { isObject } from "../../ledger/format/canonical.js";
import { digestOfDraft } from "../../ledger/publication.js";
import { eventIn } from "../bodies.js";
import { formatInForce, requireFormats } from "../formats.js";
import { listedFinding } from "../logged-events.js";
import { type Call, checked, type Route, route } from "../route.js";
import { draftOf } from "../schemas.js";

const actor = name.optional().describe("Only findings that it may read count. Needed without the role audit");
const question = { id: text, to: text.optional() };
const flag = {
  code: z.enum(FLAG_CODES),
  message: text,
  id: text.optional().describe("If the check was logged"),
};
const waiver = { by: text, why: text.optional() };
const incomplete = z
  .array(z.looseObject({ finding: text, lacks: z.array(text) }))
  .optional()
  .describe("Findings that lack fields which the policy asks of a publication");

/** Flags quote findings, so a token for named actors gets only those that its actor could fetch. */
function isLimited(caller: Access, reader: string | undefined): boolean {
  const isEveryone = caller.actors.includes(ANY_ACTOR) && !caller.roles.includes("agent");
  if (hasRole(caller, "audit") || isEveryone) return false;
  if (reader === undefined) throw new LedgerError("forbidden", 'without the role audit, name an "actor"');
  requireActor(caller, reader);
  return true;
}

async function logGuarded({ connection, exchange }: Call<"run">, event: Guarded): Promise<{ id: string }> {
  await requireFormats(connection, [{ event, where: "not logged" }]);
  await connection.logGuarded(event, exchange.writer);
  return { id: event.id };
}

export const draftRoutes: Route[] = [
  route({
    id: "checkDraft",
    method: "POST",
    path: "/v1/runs/{run}/check",
    summary: "Map a draft's sentences to the run's findings, and flag what goes beyond them",
    roles: ["receive", "audit"],
    body: z.strictObject({
      text: text.optional().describe("Markdown or plain text"),
      draft: text.optional().describe("In place of `text`: the id of a logged draft"),
      actor,
      route: z
        .union([z.boolean(), z.strictObject({ research: name.optional(), person: name.optional() })])
        .optional()
        .describe("Log each flagged sentence as an open question, asked by `actor`"),
      log: z.boolean().optional().describe("Log the result as a `draft.checked` event by `actor`"),
    }),
    answer: z.looseObject({
      run: text,
      draft: text.nullable(),
      verdict: z.enum(DRAFT_VERDICTS),
      sentences: z.array(
        z.looseObject({
          text,
          findings: z.array(text),
          flags: z.array(z.looseObject(flag)),
          waived: z.array(z.looseObject({ ...flag, ...waiver })).optional(),
          edits: z.array(z.looseObject({ finding: text, restores: text, text })).optional(),
        }),
      ),
      omitted: z
        .array(z.looseObject({ finding: text, field: z.enum(["claim", "counterevidence"]), text }))
        .optional(),
      check: text.optional().describe("The id of the logged check"),
      incomplete,
      questions: z.array(z.looseObject({ ...question, text })).optional(),
    }),
    async handle({ caller, connection, exchange, params: { run }, body }) {
      const draft = body.draft === undefined ? body.text : { id: body.draft };
      if (draft === undefined || (body.draft !== undefined && body.text !== undefined))
        throw new LedgerError("invalid-input", 'the body needs either "text" or "draft"');
      const fetchableOnly = isLimited(caller, body.actor);
      if (body.route || body.log) {
        requireRole(caller, body.log ? ["produce"] : ["produce", "receive"]);
        requireActor(caller, body.actor ?? DEFAULT_ASKER);
      }
      return checkInLedger(exchange, {
        run,
        draft,
        actor: body.actor,
        route: body.route,
        log: body.log,
        format: body.log ? await formatInForce(connection) : undefined,
        assessors: [],
        fetchableOnly,
      });
    },
  }),
  route({
    id: "listFindings",
    method: "GET",
    path: "/v1/runs/{run}/findings",
    summary: "The run's findings with their status, and what else a client needs to check a draft itself",
    roles: ["receive", "audit"],
    query: { actor, include: z.enum(["drafts"]).optional() },
    answer: z.looseObject({
      findings: z.array(listedFinding),
      drafts: z.array(z.looseObject({ id: text, text })),
      seen: count.describe("The run's last `seq`"),
      waivers: z.array(z.looseObject({ flag: text, ...waiver })),
      incomplete,
      person: text.optional().describe("Who is asked what research cannot settle"),
      routed: z
        .array(z.looseObject({ ...question, answered: z.boolean() }))
        .describe("Questions from earlier checks"),
    }),
    async handle({ caller, connection, params: { run }, query }) {
      const fetchableOnly = isLimited(caller, query.actor);
      return connection.draftContext({
        run,
        reader: query.actor,
        withDrafts: query.include !== undefined,
        fetchableOnly,
      });
    },
  }),
  route({
    id: "publishDraft",
    method: "POST",
    path: "/v1/runs/{run}/publications",
    summary: "Log a draft's publication, unless the policy asks for a check that it has not passed",
    roles: ["produce"],
    events: draftOf("publication", "type", "run").extend({
      text: text.optional().describe("In place of `digest`: what will go out. Only its digest is logged"),
    }),
    answer: z.looseObject({ id: text }),
    async handle(call) {
      const { text: given, ...fields } = isObject(call.rawBody) ? call.rawBody : {};
      const rawBody =
        given == null ? call.rawBody : { ...fields, digest: digestOfDraft(checked(text, given, '"text"')) };
      return logGuarded(call, eventIn({ ...call, rawBody }, { type: "publication", ...call.params }));
    },
  }),
  route({
    id: "waiveFlag",
    method: "POST",
    path: "/v1/runs/{run}/waivers",
    summary: "As a person, let a flag of a logged check stand",
    roles: ["produce"],
    events: draftOf("flag.waived", "type", "run"),
    answer: z.looseObject({ id: text }),
    handle: async (call) => logGuarded(call, eventIn(call, { type: "flag.waived", ...call.params })),
  }),
];

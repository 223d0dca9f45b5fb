import { z } from "zod";
import { STAGES } from "../../client/connection.js";
import { Exchange } from "../../client/exchange.js";
import { mayRead } from "../../client/http/access.js";
import { RENDER_FORMATS, render } from "../../client/render/index.js";
import type { Envelope } from "../../ledger/envelope.js";
import { LedgerError } from "../../ledger/errors.js";
import { count, INTERFACES, jsonObject, name, SHAPES, text } from "../../ledger/fields.js";
import { storedEnvelope } from "../../ledger/genuine.js";
import { ENDINGS } from "../../ledger/handoffs.js";
import { renderedAsOf } from "../../ledger/later-fields.js";
import { quote } from "../../ledger/names.js";
import { LIMITS } from "../../ledger/time-limits.js";
import { envelopeIn, handoffIn } from "../../queries/lookups.js";
import { eventIn } from "../bodies.js";
import { formatInForce, requireFormats } from "../formats.js";
import { handoffStateFor, refuseConflict, shownTo, statusShownTo } from "../handoff-state.js";
import { type Call, route } from "../route.js";
import { draftOf, envelope, item, waitMs } from "../schemas.js";

async function envelopeFor(
  { connection, caller }: Pick<Call, "connection" | "caller">,
  run: string,
  id?: string,
): Promise<Envelope> {
  const stored = id === undefined ? undefined : await connection.look({ run, handoff: id });
  if (id !== undefined && stored?.envelope !== undefined && mayRead(caller, stored.status.to)) {
    const found = storedEnvelope(stored.envelope);
    // The library holds an offer against this answer, so it must be the log's word and not the store's.
    if (await connection.isSealed({ run, handoff: id }, found)) return found;
  }
  return connection.checkedViews.read(run, (state) => {
    const handoff = handoffIn(state.run, id, ({ request }) => mayRead(caller, request.to));
    if (!mayRead(caller, handoff.request.to))
      throw new LedgerError("forbidden", `the token is not for the receiver of ${quote(handoff.id)}`);
    return envelopeIn(state.run, handoff);
  });
}

export const handoffRoutes = [
  route({
    id: "requestHandoff",
    method: "POST",
    path: "/v1/runs/{run}/handoffs",
    summary: "Request a handoff and wait for its envelope. A refusal is a 409 with the refusal's code",
    roles: ["produce"],
    query: { waitMs: waitMs(30_000, 1) },
    events: draftOf("handoff.requested", "type", "run"),
    answer: envelope,
    async handle(call) {
      const { connection, exchange, params, query } = call;
      const request = eventIn(call, { type: "handoff.requested", ...params });
      await requireFormats(connection, [{ event: request, where: "not logged" }]);
      await refuseConflict(call, request);
      const sealed = await new Exchange(connection, exchange.writer, query.waitMs).request(request);
      // Another's request may have taken the id since, and that envelope is not this caller's to see.
      if (request.from !== undefined) await handoffStateFor(call, sealed);
      return shownTo(call, sealed);
    },
  }),
  route({
    id: "advise",
    method: "POST",
    path: "/v1/runs/{run}/advice",
    summary: "The interface and advice that a request would get now. Nothing is logged",
    roles: ["produce"],
    query: { include: z.enum(["toSummarise"]).optional() },
    events: draftOf("handoff.requested", "type", "run"),
    answer: z.looseObject({
      interface: z.enum(INTERFACES).optional().describe("Absent if it would be refused"),
      advice: z.array(z.looseObject({ code: text, message: text })),
      toSummarise: z
        .array(item)
        .optional()
        .describe("Under compact-pre: what the sender's summary must cover"),
    }),
    async handle(call) {
      const request = eventIn(call, { type: "handoff.requested", ...call.params });
      const forecast = await call.connection.forecast(request, call.query.include !== undefined);
      // Others' turns came to the sender in an envelope.
      if (
        forecast.toSummarise?.some(({ actor }) => actor !== request.actor) &&
        !mayRead(call.caller, request.actor)
      )
        throw new LedgerError("forbidden", "the token lacks the role receive, for turns that others logged");
      return forecast;
    },
  }),
  route({
    id: "getHandoff",
    method: "GET",
    path: "/v1/runs/{run}/handoffs/{handoff}",
    summary: "Where a handoff stands, if need be after waiting until it has reached a stage",
    query: {
      until: z
        .enum(STAGES)
        .default("decided")
        .describe("An attempt is stopped when it is over, and the work has ended when no other will follow"),
      waitMs: waitMs(0),
      include: z.enum(["envelope"]).optional(),
    },
    answer: z.looseObject({
      state: z.enum([
        "requested",
        "offered",
        "imported",
        "accepted",
        "declined",
        "refused",
        "expired",
        "cancelled",
      ]),
      from: text,
      to: text,
      shape: z.enum(SHAPES),
      by: text.optional().describe("Who settled it"),
      event: text.optional().describe("The id of the event that settled it"),
      code: text.optional().describe("A refusal's code"),
      message: text.optional().describe("A refusal's message, or a decline's reason"),
      limit: z.enum(LIMITS).optional().describe("The one that passed"),
      returnTo: z
        .looseObject({ delegate: text, to: text })
        .optional()
        .describe("For its holder's return, unless it is itself the delegate"),
      end: z
        .looseObject({
          outcome: z.enum(ENDINGS),
          by: text,
          attempts: count,
          event: text.describe(
            "The id of the return, whose envelope has the result, or of what else ended it",
          ),
          why: text.optional(),
        })
        .optional(),
      envelope: envelope.optional(),
    }),
    async handle(call) {
      const { status: found, envelope: stored } = await handoffStateFor(call, call.params, call.query);
      const status = { ...(await statusShownTo(call, call.params, found)), offset: undefined };
      return call.query.include && stored
        ? { ...status, envelope: await shownTo(call, JSON.parse(stored)) }
        : status;
    },
  }),
  route({
    id: "getEnvelope",
    method: "GET",
    path: "/v1/runs/{run}/envelope",
    summary: "An envelope, as JSON or rendered for a model",
    roles: ["receive", "audit"],
    query: {
      handoff: name.optional().describe("By default the run's last that the token may read"),
      format: z.enum(["json", ...RENDER_FORMATS]).default("json"),
      model: name.optional().describe("For a rendering: the model that will read it"),
      maxCharacters: z.int().min(1).optional().describe("For a rendering: the longest that it may be"),
      version: z.int().min(1).optional().describe("For a rendering: an earlier version than the newest"),
    },
    answer: z.union([
      envelope,
      z.looseObject({
        body: z.union([text, jsonObject]).describe("Markdown, or the fields for the provider's request"),
        rendered: jsonObject.describe("For the acceptance"),
      }),
    ]),
    async handle(call) {
      const { handoff, format, model, maxCharacters, version } = call.query;
      const found = await envelopeFor(call, call.params.run, handoff);
      if (format === "json") return found;
      const { body, rendered } = render(found, { format, model, maxCharacters, version });
      // The caller may sign its acceptance, and then nothing can be taken out of it.
      return { body, rendered: renderedAsOf(await formatInForce(call.connection), rendered) };
    },
  }),
];

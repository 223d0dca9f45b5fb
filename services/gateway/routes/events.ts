import { z } from "zod";
import type { Located } from "../../client/connection.js";
import { idKeyOf } from "../../client/direct/id-key.js";
import type { Exchange } from "../../client/exchange.js";
import { JSON_LINES, ROLES } from "../../client/http/access.js";
import { MOST_ASKED } from "../../deriving/asks.js";
import { PolicyWatch } from "../../engine/policy-watch.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { count, text } from "../../ledger/fields.js";
import { completeLine } from "../../ledger/file-fold.js";
import { isObject } from "../../ledger/format/canonical.js";
import { ITEM_TYPES } from "../../ledger/item-types.js";
import { eventIn, eventsIn, withIdAndSalt } from "../bodies.js";
import { requireFormats } from "../formats.js";
import { requireOwnHandoffs } from "../handoff-state.js";
import { checked, route } from "../route.js";
import { batch, draftOf, tools, waitMs } from "../schemas.js";

/** A result under another actor than its call's answers nothing, and the call would go unjudged. */
function requirePaired(events: Located[]): void {
  const callers = new Map<string, Set<string>>();
  for (const { event, where } of events) {
    for (const part of event.type === "turn" ? event.parts : []) {
      if (part.kind !== "call" && part.kind !== "result") continue;
      const key = JSON.stringify([event.run, part.callId]);
      if (part.kind === "call") callers.set(key, (callers.get(key) ?? new Set<string>()).add(event.actor));
      else if (callers.get(key)?.has(event.actor) === false)
        throw new LedgerError(
          "invalid-event",
          `${where}: field "actor" must be that of the call which it answers`,
        );
    }
  }
}

async function logRecords(exchange: Exchange, events: RunEvent[]): Promise<string[]> {
  const answering = events.filter(
    (it) => it.type === "turn" && it.parts.some(({ kind }) => kind === "result"),
  );
  const actors = new Map(answering.map(({ run, actor }) => [JSON.stringify([run, actor]), { run, actor }]));
  const ids: string[][] = [];
  for (const query of actors.values()) ids.push(await exchange.logRecords(query));
  return ids.flat();
}

const person = z.looseObject({ id: text, keys: z.array(text).optional() });
const asked = draftOf("action", "type", "run", "blocked", "derived", "gated");

export const eventRoutes = [
  route({
    id: "describeLedger",
    method: "GET",
    path: "/v1/ledger",
    keepsToRuns: true,
    summary: "The ledger's id and format, its principals' keys, and what the token allows",
    answer: z.looseObject({
      ledger: text,
      format: count,
      partitions: count,
      principals: z.array(person),
      people: z.array(z.union([text, person])),
      tools: tools.optional().describe("The policy's, for whoever derives records"),
      idKey: text
        .optional()
        .describe("For a token that may produce: a secret to mix into ids that stem from text"),
      actors: z.array(text),
      roles: z.array(z.enum(ROLES)),
      runs: z.array(text).optional().describe("Prefixes of the runs in which the token holds, if not in all"),
    }),
    async handle({ connection, caller: { actors, roles, runs } }) {
      const { ledger, partitions } = connection.log.created;
      const watch = new PolicyWatch(connection.backend, 0);
      await watch.refresh(false);
      const { format, policy } = watch;
      return {
        ledger,
        format,
        partitions,
        principals: policy?.principals ?? [],
        people: policy?.people ?? [],
        tools: policy?.tools,
        idKey:
          roles.includes("produce") || roles.includes("agent")
            ? await idKeyOf(connection.backend.log)
            : undefined,
        actors,
        roles,
        runs,
      };
    },
  }),
  route({
    id: "appendEvents",
    method: "POST",
    path: "/v1/events",
    keepsToRuns: true,
    summary: "Check a batch of events, append it in order, and answer once it is acknowledged",
    roles: ["produce", "receive"],
    query: {
      derive: z
        .enum(["true", "false"])
        .optional()
        .describe("Also log the records of the tool calls that are answered"),
    },
    events: batch,
    alsoTakes: JSON_LINES,
    answer: z.looseObject({ ids: z.array(text), derived: z.array(text).optional() }),
    async handle(call) {
      const located = eventsIn(call, withIdAndSalt);
      await requireOwnHandoffs(call, located);
      if (call.query.derive === "true") requirePaired(located);
      const events = await requireFormats(call.connection, located);
      await call.exchange.writer.measure(events);
      await call.exchange.writer.send(events);
      const ids = events.map(({ id }) => id);
      return call.query.derive === "true"
        ? { ids, derived: await logRecords(call.exchange, events) }
        : { ids };
    },
  }),
  route({
    id: "publishRuns",
    method: "POST",
    path: "/v1/publish",
    keepsToRuns: true,
    summary: "Publish a file's events: only what is new, and each request's outcome before what follows it",
    roles: ["produce", "receive"],
    query: { waitMs: waitMs(30_000, 1) },
    events: batch,
    alsoTakes: JSON_LINES,
    answer: z.looseObject({
      runs: count,
      appended: count,
      repeated: count,
      conflicting: count,
      sealed: count,
      refused: count,
      passedOver: count.optional().describe("Derived events that a ledger of format 1 did not take"),
      erased: count.optional().describe("Runs left out, since they were erased"),
      overtaken: count
        .optional()
        .describe("Derived or imported events left out, since what follows them is logged"),
    }),
    async handle(call) {
      const located = eventsIn(call, completeLine);
      await requireOwnHandoffs(call, located);
      return call.connection.publish(located, call.exchange.writer, call.query.waitMs);
    },
  }),
  route({
    id: "authorise",
    method: "POST",
    path: "/v1/runs/{run}/authorise",
    summary: "Ask before a tool runs, and log the action or the blocked attempt",
    roles: ["produce"],
    events: asked.extend({
      beside: z
        .array(draftOf("action", "type", "run", "blocked", "gated"))
        .max(MOST_ASKED)
        .optional()
        .describe("The call's other actions. All are allowed, or none"),
      otherwise: asked
        .optional()
        .describe("A wider action. If it is allowed, the others need only not be banned"),
    }),
    answer: z.looseObject({
      allowed: z.boolean(),
      id: text,
      grant: text.optional(),
      code: text.optional(),
      reason: text.optional(),
      unlessApproved: z.literal(true).optional().describe("A person's approval would lift the ban"),
    }),
    async handle({ caller, rawBody, params, connection, exchange }) {
      const actionIn = (body: unknown): EventOf<"action"> =>
        eventIn({ caller, rawBody: body }, { type: "action", ...params, blocked: undefined });
      const { beside, otherwise, ...own } = isObject(rawBody) ? rawBody : {};
      const action = actionIn(beside === undefined && otherwise === undefined ? rawBody : own);
      const others = checked(z.array(z.unknown()).max(MOST_ASKED), beside ?? [], '"beside"').map(actionIn);
      await requireFormats(
        connection,
        others.map((event, index) => ({ event, where: `beside[${index}]` })),
      );
      return connection.authorise(action, exchange.writer, {
        beside: others,
        otherwise: otherwise ? actionIn(otherwise) : undefined,
      });
    },
  }),
  route({
    id: "redact",
    method: "POST",
    path: "/v1/runs/{run}/redactions",
    summary: "Redact an item as a principal, and wait until no stored envelope holds its text",
    roles: ["produce"],
    query: { waitMs: waitMs(30_000) },
    events: draftOf("redaction", "type", "run"),
    answer: z.looseObject({
      type: z.enum([...ITEM_TYPES, "draft"]),
      repeated: z.boolean().describe("It was redacted before, so nothing was logged"),
      envelopes: count.describe("How many had delivered it"),
      stillShown: text.optional().describe("A field that is structure"),
      salted: z.boolean(),
      copies: z.array(z.looseObject({ type: text, id: text })).describe("Events that repeat its main text"),
      removed: z
        .boolean()
        .optional()
        .describe("The log's own copy is gone. On Kafka the archiver removes it later"),
    }),
    handle: (call) =>
      call.connection.redact(
        eventIn(call, { type: "redaction", ...call.params }),
        call.exchange.writer,
        call.query.waitMs,
      ),
  }),
];

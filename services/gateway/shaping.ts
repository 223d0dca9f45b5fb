// What the library does to an event before it sends it, for a caller that has no such library and asks for it.
import { z } from "zod";
import { turnEvents } from "../client/adapters/core/events.js";
import { isTooDeep } from "../ledger/depth.js";
import { type EventOf, schemasByType } from "../ledger/events.js";
import { text } from "../ledger/fields.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { MAX_RUN_BYTES } from "../ledger/format/limits.js";
import { type Author, Batch, valuesIn, withIdAndSalt } from "./bodies.js";
import { formatInForce } from "./formats.js";
import type { Route } from "./route.js";

/** No more could be logged in one run. */
export const MAX_LARGE_BODY_BYTES = MAX_RUN_BYTES;

/** No turn with less text is split. */
const LEAST_TO_SPLIT = 50_000;

const flag = (meaning: string) => z.enum(["true", "false"]).optional().describe(meaning);

export const maskedEvents = z
  .array(z.looseObject({ run: text, event: text, kinds: z.array(text) }))
  .optional()
  .describe("The events in which secrets were masked, if there were any");

const partsSchema = (schemasByType.get("turn") as z.ZodObject).shape.parts;

function lengthOf(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 1;
  let length = 0;
  for (const [key, inner] of Object.entries(value)) length += key.length + lengthOf(inner);
  return length;
}

/** What is no turn that can be split is left for the usual check, which names its fault. */
function piecesOf(value: unknown, format: number): unknown[] {
  if (!isObject(value) || value.type !== "turn" || value.signature || value.continues) return [value];
  if (isTooDeep(value) || lengthOf(value) < LEAST_TO_SPLIT) return [value];
  const { text: words, parts: given, ...fields } = withIdAndSalt(value) as JsonObject;
  const { data: parts } = z.safeParse(partsSchema, given ?? [{ kind: "text", text: words }]);
  if (!parts || (given != null && words != null) || typeof fields.id !== "string") return [value];
  const turn = { ...fields, parts } as EventOf<"turn"> & { role: "tool" };
  const { model: _model, usage: _usage, salt: _salt, ...shared } = fields;
  return turnEvents(turn.run, turn, format).map((piece, index) => ({
    ...(index === 0 ? fields : shared),
    ...piece,
  }));
}

function* split(body: unknown, format: number): Batch["values"] {
  for (const { value, where } of valuesIn(body))
    for (const piece of piecesOf(value, format)) yield { value: piece, where };
}

/** Gives `mask` to each route that takes a writer's words, and `split` to the one that appends a batch. */
export function withShaping(route: Route): Route {
  if (!route.events && route.id !== "deny") return route;
  const isBatch = route.id === "appendEvents";
  const tellsMasked = isBatch || route.id === "previewEvents";
  return {
    ...route,
    query: {
      ...route.query,
      mask: flag("Mask secrets of well-known formats, in all but signed events"),
      ...(isBatch && { split: flag("Abridge huge results, and log a turn that is too large in pieces") }),
    },
    ...(isBatch && { takesLarge: (query) => query.split === "true" }),
    ...(tellsMasked && { answer: (route.answer as z.ZodObject).extend({ masked: maskedEvents }) }),
    async handle(call) {
      const masked: unknown[] = [];
      const masking: Pick<Author, "onMasked"> = { onMasked: (it) => masked.push(it) };
      const answer = await route.handle({
        ...call,
        ...(call.query.mask === "true" && { caller: { ...call.caller, ...masking } }),
        ...(call.query.split === "true" && {
          rawBody: new Batch(split(call.rawBody, await formatInForce(call.connection))),
        }),
      });
      return tellsMasked && masked.length > 0 ? { ...(answer as JsonObject), masked } : answer;
    },
  };
}

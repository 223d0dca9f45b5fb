// Request bodies, and the events in them.
import { isUtf8 } from "node:buffer";
import type { Located } from "../client/connection.js";
import { type Access, MAX_BODY_BYTES, requireMayLog } from "../client/http/access.js";
import { newEventId, newSalt } from "../client/ids.js";
import type { WriterOptions } from "../client/writer.js";
import { LedgerError } from "../ledger/errors.js";
import type { EventOf, RunEvent } from "../ledger/events.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { needsSalt } from "../ledger/item-types.js";
import { maskSecrets } from "../ledger/secrets.js";
import { checkEvent, reservedPart } from "../ledger/validate.js";

function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new LedgerError("invalid-input", "the body is not UTF-8");
  return bytes.toString().replace(/^\ufeff/, "");
}

function parse(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new LedgerError("invalid-input", `${what} is not JSON`);
  }
}

/** Fastify has one limit for a route, which is the greatest that any query gets. */
export function requireFits(bytes: number, most = MAX_BODY_BYTES): void {
  if (bytes > most) throw new LedgerError("too-large", `the body is over the limit of ${most / 2 ** 20} MiB`);
}

export function parseJson(bytes: Buffer): unknown {
  return bytes.length === 0 ? undefined : parse(textOf(bytes), "the body");
}

/** A body of JSON Lines. */
export class Lines {
  constructor(private readonly bytes: Buffer) {}

  *values(): Generator<{ value: unknown; where: string }> {
    for (const [index, line] of textOf(this.bytes).split("\n").entries()) {
      const where = `line ${index + 1}`;
      if (line.trim() !== "") yield { value: parse(line, where), where };
    }
  }
}

/** A batch that has been read already, each value with its place in the body. */
export class Batch {
  constructor(readonly values: Iterable<{ value: unknown; where: string }>) {}
}

/** A caller with `onMasked` has asked for its secrets to be masked. */
export type Author = Access & Pick<WriterOptions, "onMasked">;

/** Adds what the library would. A signed event gets no salt, or its signature would not hold. */
export function withIdAndSalt(value: unknown): unknown {
  if (!isObject(value)) return value;
  const salted = typeof value.type === "string" && needsSalt(value.type) && !value.signature;
  return { ...value, id: value.id ?? newEventId(), salt: value.salt ?? (salted ? newSalt() : undefined) };
}

function admit(access: Author, value: unknown): RunEvent {
  const { event, problem } = checkEvent(value, "writer");
  if (!event)
    throw new LedgerError(problem.startsWith("the event is over") ? "too-large" : "invalid-event", problem);
  const reserved = reservedPart(event);
  if (reserved)
    throw new LedgerError("forbidden", `the event takes ${reserved}, which is the ledger's alone`);
  requireMayLog(access, event as RunEvent);
  if (!access.onMasked) return event as RunEvent;
  const { event: masked, kinds } = maskSecrets(event as RunEvent);
  if (kinds.length > 0) access.onMasked({ run: masked.run, event: masked.id, kinds });
  return masked;
}

/** The event of a route for one type. `fixed` is what the route itself says. */
export function eventIn<Type extends RunEvent["type"]>(
  { caller, rawBody }: { caller: Access; rawBody: unknown },
  fixed: JsonObject & { type: Type },
): EventOf<Type> {
  if (!isObject(rawBody) || rawBody instanceof Lines)
    throw new LedgerError("invalid-input", "the body must be a JSON object, sent as application/json");
  const given = Object.keys(fixed).find((field) => (rawBody[field] ?? null) !== null);
  if (given) throw new LedgerError("invalid-event", `field "${given}" is this route's to set`);
  return admit(caller, withIdAndSalt({ ...rawBody, ...fixed })) as EventOf<Type>;
}

export function valuesIn(body: unknown): Batch["values"] {
  if (body instanceof Batch) return body.values;
  if (body instanceof Lines) return body.values();
  if (isObject(body) && Array.isArray(body.events) && Object.keys(body).length === 1)
    return body.events.map((value, index) => ({ value, where: `events[${index}]` }));
  throw new LedgerError(
    "invalid-input",
    'the body must be { "events": [...] }, or JSON Lines sent as application/x-ndjson',
  );
}

/** All of a batch, or an error that says which event is at fault. */
export function eventsIn(
  { caller, rawBody }: { caller: Access; rawBody: unknown },
  complete: (value: unknown, ordinal: number) => unknown,
): Located[] {
  return Array.from(valuesIn(rawBody), ({ value, where }, index) => {
    try {
      return { event: admit(caller, complete(value, index + 1)), where };
    } catch (error) {
      throw error instanceof LedgerError ? new LedgerError(error.code, `${where}: ${error.message}`) : error;
    }
  });
}

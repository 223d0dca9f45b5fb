// Request bodies, and the events in them.
import { isUtf8 } from "node:buffer";
import type { Located } from "../client/connection.js";
import { type Access, requireMayLog } from "../client/http/access.js";
import { newEventId, newSalt } from "../client/ids.js";
import { LedgerError } from "../ledger/errors.js";
import type { EventOf, RunEvent } from "../ledger/events.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { needsSalt } from "../ledger/item-types.js";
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

/** Adds what the library would. A signed event gets no salt, or its signature would not hold. */
export function withIdAndSalt(value: unknown): unknown {
  if (!isObject(value)) return value;
  const salted = typeof value.type === "string" && needsSalt(value.type) && !value.signature;
  return { ...value, id: value.id ?? newEventId(), salt: value.salt ?? (salted ? newSalt() : undefined) };
}

function admit(access: Access, value: unknown): RunEvent {
  const { event, problem } = checkEvent(value, "writer");
  if (!event)
    throw new LedgerError(problem.startsWith("the event is over") ? "too-large" : "invalid-event", problem);
  const reserved = reservedPart(event);
  if (reserved)
    throw new LedgerError("forbidden", `the event takes ${reserved}, which is the ledger's alone`);
  requireMayLog(access, event as RunEvent);
  return event as RunEvent;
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

function valuesIn(body: unknown): Iterable<{ value: unknown; where: string }> {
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

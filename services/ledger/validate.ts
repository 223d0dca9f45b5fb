import { z } from "zod";
import {
  commonFields,
  isControl,
  isOrder,
  isOrderType,
  isOutcome,
  isSupervising,
  LATER_TYPES,
  type LogEvent,
  schemasByType,
  schemasOfFormat1,
} from "./events.js";
import { name } from "./fields.js";
import { digestOf, type JsonObject } from "./format/canonical.js";
import { MAX_NAME_LENGTH } from "./format/limits.js";
import { toPublicForm } from "./format/public-form.js";
import { NEWEST_FORMAT } from "./format/versions.js";
import { asOfFormat1, keyedPersonIn } from "./later-fields.js";
import { continuedId, LEDGER_ACTOR, LEDGER_ID_PREFIX, names, quote } from "./names.js";
import { describeProblem, type Problem, problemsIn, suggestion } from "./problems.js";
import { oversizeInEvent } from "./sizes.js";
import { LIMIT_FIELDS } from "./time-limits.js";

export type Checked = { event: LogEvent; problem?: undefined } | { event?: undefined; problem: string };

/** A `file` holds a writer's lines that are only read, so the limits on what a ledger takes do not bear on it. */
export type Origin = "writer" | "file" | "log";

const NOTES = ["status", "supersededBy"];

const laterType = z.object({ type: name, ...commonFields });

const compiledSchemas = new Map<z.ZodType, z.ZodType>();

/** On first use, since most commands meet only a few types. */
function compiled(schema: z.ZodType): z.ZodType {
  const known = compiledSchemas.get(schema) ?? z.compile(schema);
  compiledSchemas.set(schema, known);
  return known;
}

/**
 * A record's leaf says whether it is readable, so no release may find otherwise than release 1 did.
 * In the log a later field therefore passes with any value, and the fold judges it by the format in force.
 */
function schemaProblems(schema: z.ZodType, form: JsonObject, origin: Origin): Problem[] {
  return origin === "log"
    ? problemsIn(schema, asOfFormat1(form), "keep")
    : problemsIn(schema, form, "refuse");
}

/** For the same reason, a type that release 1 did not know needs only the common fields there. */
function schemaOf(form: JsonObject, type: string, origin: Origin, format: number): z.ZodType | undefined {
  if (origin === "log" && isOrderType(type) && (format < 2 || !isOrder(form))) return laterType;
  const known = (format < 2 && schemasOfFormat1.get(type)) || schemasByType.get(type);
  return origin === "log" && (!known || LATER_TYPES.has(type)) ? laterType : known;
}

function adoptionProblem(policy: JsonObject, digest: unknown): Problem | undefined {
  const person = typeof policy.format === "number" && policy.format >= 2 ? undefined : keyedPersonIn(policy);
  if (person) return { path: ["policy", ...person.path], message: "must be text under format 1" };
  return digest === digestOf(policy)
    ? undefined
    : { path: ["digest"], message: "is not the digest of the policy" };
}

/** The fold would pass such a field over, and its writer would count on it. */
function misplacedField(request: JsonObject): Problem | undefined {
  const isReturn = request.shape === "return";
  const field = (isReturn ? LIMIT_FIELDS : ["delegate", "outcome", "result"]).find((it) => it in request);
  return field ? { path: [field], message: `is ${isReturn ? "not" : "only"} for a return` } : undefined;
}

function firstProblem(form: JsonObject, origin: Origin, format: number): Problem | undefined {
  if (typeof form.type !== "string") return { path: ["type"], message: "is required, as text" };
  const schema = schemaOf(form, form.type, origin, format);
  if (!schema) {
    const hint = suggestion(form.type, schemasByType.keys());
    return { path: ["type"], message: `names no event type: ${quote(form.type)}${hint}` };
  }
  if (form.redacted !== undefined) return { path: ["redacted"], message: "is the ledger's to set" };
  const [problem] = z.validate(compiled(schema), form) ? [] : schemaProblems(schema, form, origin);
  if (problem) return problem;
  if (typeof form.id === "string" && form.id.length > MAX_NAME_LENGTH && form.actor !== LEDGER_ACTOR) {
    return { path: ["id"], message: `is over the limit of ${MAX_NAME_LENGTH}` };
  }
  if (
    origin === "writer" &&
    form.continues !== undefined &&
    form.continues !== continuedId(String(form.id))
  ) {
    return { path: ["id"], message: 'must be the id in "continues", a dot and a number' };
  }
  const misplaced = origin !== "log" && form.type === "handoff.requested" && misplacedField(form);
  if (misplaced) return misplaced;
  const inPolicy =
    form.type === "policy.adopted" ? adoptionProblem(form.policy as JsonObject, form.digest) : undefined;
  return inPolicy ?? (origin === "writer" ? oversizeInEvent(form as LogEvent) : undefined);
}

/**
 * From a writer, an unknown type or field is a mistake. In the log it may be a later release's, and is kept:
 * such a type passes as a `RunEvent` whose `type` matches no case.
 */
export function checkEvent(value: unknown, origin: Origin, format = NEWEST_FORMAT): Checked {
  const result = toPublicForm(value, format);
  if ("problem" in result) return { problem: describeProblem(result.problem) };
  // The public form drops these. A writer's own `status` must not vanish with them.
  const taken = origin !== "log" && NOTES.find((field) => (value as JsonObject)[field] != null);
  const problem = taken
    ? { path: [taken], message: "is the ledger's to set" }
    : firstProblem(result.form, origin, format);
  return problem ? { problem: describeProblem(problem) } : { event: result.form as LogEvent };
}

/** What of the ledger's own an event takes, if anything. No writer may log such an event. */
export function reservedPart(event: LogEvent, format = NEWEST_FORMAT): string | undefined {
  if (isControl(event) || isOutcome(event)) return `the type "${event.type}"`;
  if (format >= 2 && isSupervising(event)) {
    if (event.type === "redaction") return `the field "${event.through ? "through" : "found"}"`;
    return event.type === "handoff.requested" ? 'the field "retries"' : `the type "${event.type}"`;
  }
  if (names(LEDGER_ACTOR, event.actor)) return `the actor name "${LEDGER_ACTOR}"`;
  if (event.id.startsWith(LEDGER_ID_PREFIX)) return `an id that starts with "${LEDGER_ID_PREFIX}"`;
  return undefined;
}

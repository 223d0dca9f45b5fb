// The one source of the event types: their TypeScript types, their validation and schemas/avro all follow from it.
// Avro evolves by appending, so a new field goes last in its type, and `since` names its format.
import { z } from "zod";
import {
  banOf,
  count,
  DIRECTIONS,
  DRAFT_VERDICTS,
  digest,
  FAILING_VERDICTS,
  INTERFACES,
  jsonObject,
  jsonValue,
  name,
  PASSING_VERDICTS,
  pattern,
  patternOrGlob,
  REASONS,
  SHAPES,
  since,
  TRIAGE_STATES,
  text,
  time,
} from "./fields.js";
import { policySchema } from "./policy.js";
import { LIMITS, limitFields, limitsSchema } from "./time-limits.js";
import { driftSchema, workspaceSchema } from "./workspace.js";

export const commonFields = {
  run: name,
  // No upper bound here: an outcome's id is its request's behind a prefix. See validate.ts.
  id: text.min(1),
  actor: name,
  time: time.optional(),
  traceparent: text.optional(),
  audience: z.array(name).optional(),
  signature: text.optional(),
  salt: text.optional(),
};

const event = <Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) =>
  z.strictObject({ type: z.literal(type), ...commonFields, ...fields });

const part = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("text"), text }),
  z.strictObject({ kind: z.literal("call"), callId: text, tool: text, arguments: jsonObject }),
  z.strictObject({ kind: z.literal("result"), callId: text, text, isError: z.boolean().optional() }),
  z.strictObject({ kind: z.literal("reasoning"), text: text.optional(), signature: text.optional() }),
  z.strictObject({ kind: z.literal("attachment"), uri: text, mediaType: text.optional() }),
  z.strictObject({ kind: z.literal("other"), name: text, data: jsonValue }),
]);

const id = text.min(1);
const ids = z.array(id);
const ranges = z.array(z.tuple([count, count]));

/** A mark is never false, since after a redaction only its presence shows. */
const mark = since(2, z.literal(true));

const withheldAs = <Reasons extends z.ZodEnum>(reason: Reasons) =>
  z.array(z.strictObject({ reason, seqs: ranges }));

const triageFields = { violation: text.min(1), as: z.enum(TRIAGE_STATES), assignee: name.optional() };

const runEvents = [
  event("run.started", {
    objective: text,
    labels: z.record(text, text).optional(),
    imported: name.optional(),
  }),
  event("constraint", { text, forbids: banOf(patternOrGlob).optional() }),
  event("grant", {
    holder: name,
    action: pattern,
    resource: pattern,
    parent: id.optional(),
    depth: count.optional(),
    usable: z.boolean().optional(),
    expiresAt: time.optional(),
    maxUses: count.optional(),
    arguments: jsonObject.optional(),
  }),
  event("revocation", { target: id }),
  event("action", {
    action: text.min(1),
    resource: text.min(1),
    under: id.optional(),
    arguments: jsonObject.optional(),
    callId: text.optional(),
    blocked: z.boolean().optional(),
    /** A writer worked it out from a tool call. */
    derived: mark,
    /** The start of the call's result. */
    excerpt: since(2, text),
    /** It changed nothing, or another record of its call speaks for it. */
    minor: mark,
    /** Its call may have changed files that no artifact names. */
    untraced: mark,
    /** The gate logged it before its tool ran, which it does only if the action breaks no rule. */
    gated: mark,
    /** The handoff under which its actor did it. It is refused once that has expired or was cancelled. */
    handoff: since(2, id),
  }),
  event("receipt", {
    command: text,
    outcome: z.enum(["passed", "failed", "unknown"]),
    excerpt: text.optional(),
    digest: digest.optional(),
    callId: since(2, text),
    derived: mark,
    /** An earlier run of the same command. */
    supersedes: since(2, id),
    /** It built or linted, so it says nothing of the tests. */
    noTests: mark,
  }),
  event("finding", {
    claim: text,
    provenance: z.enum(["observed", "inferred", "assumed"]),
    evidence: text.optional(),
    scope: text.optional(),
    uncertainty: z.enum(["fact", "estimate", "interpretation", "prediction"]).optional(),
    citation: text.optional(),
    counterevidence: text.optional(),
    requiresReview: z.boolean().optional(),
    basedOn: ids.optional(),
    supersedes: id.optional(),
  }),
  event("decision", {
    choice: text,
    why: text,
    ruledOut: z.array(z.strictObject({ approach: text, why: text })).optional(),
    basedOn: ids.optional(),
    supersedes: id.optional(),
  }),
  event("artifact", {
    uri: text.min(1),
    digest: digest.optional(),
    note: text.optional(),
    callId: since(2, text),
    derived: mark,
    change: since(2, z.enum(["added", "modified", "deleted", "reverted", "stashed"])),
    /** The file is again as the run found it. */
    undone: mark,
  }),
  event("question", { text, to: name.optional(), handoff: id.optional() }),
  event("answer", { question: id, text }),
  event("turn", {
    role: z.enum(["system", "user", "assistant", "tool"]),
    parts: z.array(part),
    model: name.optional(),
    usage: jsonObject.optional(),
    /** It is a piece of a result that this turn holds abridged. Its id says so too, and survives a redaction. */
    continues: since(2, id),
  }),
  event("summary", { text }),
  event("redaction", {
    target: id,
    why: text,
    /** These two are the ledger's. This one has it take every earlier event's text too, as that expires. */
    through: mark,
    /** What an audit finds only while the redacted text is there. */
    found: since(2, z.array(z.strictObject({ code: name, event: id, message: text, related: ids }))),
  }),
  event("retraction", { targets: ids.min(1), why: text }),
  event("handoff.requested", {
    to: name,
    shape: z.enum(SHAPES),
    from: name.optional(),
    toModel: name.optional(),
    fromModel: name.optional(),
    objective: text.optional(),
    done: z.array(text).optional(),
    nextAction: text.optional(),
    focus: ids.optional(),
    /** It was made from a framework's own transfer, so nobody wrote a packet. */
    implicit: mark,
    /** What the sender said as it transferred. */
    note: since(2, text),
    workspace: since(2, workspaceSchema),
    ...limitFields,
    /** The handoff under which its sender makes it. By default, all that the sender holds. */
    handoff: since(2, id),
    /** These three are a return's. */
    delegate: since(2, id),
    outcome: since(2, z.enum(["success", "failure"])),
    result: since(2, jsonValue),
    /** On the ledger's own takeover: the attempt that expired. */
    retries: since(2, id),
  }),
  event("handoff.accepted", {
    handoff: id,
    digest: digest.optional(),
    rendered: z
      .strictObject({
        format: name,
        digest,
        omitted: ids,
        altered: z.array(z.strictObject({ how: name, ids })).optional(),
        version: since(2, z.int().min(1)),
      })
      .optional(),
    /** How the receiver's workspace differed from the one that the request records. */
    drift: since(2, driftSchema),
  }),
  event("handoff.declined", { handoff: id, why: text }),
  event("handoff.renewed", { handoff: id }),
  event("handoff.cancelled", { handoff: id, why: text }),
  event("approval.requested", {
    action: pattern,
    resource: pattern,
    arguments: jsonObject.optional(),
    to: name.optional(),
    why: text.optional(),
  }),
  event("approval.denied", { approval: id, why: text }),
  event("violation.triaged", { ...triageFields, why: text }),
  event("item.fetched", { handoff: id, item: id }),
  event("draft", { text }),
  event("review", {
    /** A draft or a finding. */
    target: id,
    verdict: z.enum([...PASSING_VERDICTS, ...FAILING_VERDICTS, "revise"]),
    checked: ids.optional(),
    note: text.optional(),
  }),
  /** It holds none of the draft's words, so it outlasts their redaction. */
  event("draft.checked", {
    draft: id,
    /** Of the text that was checked. See `digestOfDraft`. */
    digest,
    /** Before any waiver. */
    verdict: z.enum(DRAFT_VERDICTS),
    /** Those that the draft's sentences rest on. */
    findings: ids,
    flags: z.array(z.strictObject({ id: name, code: name, blocks: z.boolean().optional() })),
    /** The last `seq` that it read. By default, the one before its own. */
    seen: count.optional(),
    /** The models that it asked. */
    models: z.array(text).optional(),
  }),
  event("flag.waived", { flag: name, why: text.regex(/\S/, "must give a reason") }),
  event("publication", { draft: id, uri: text.optional(), digest: since(2, digest) }),
  event("run.finished", {
    outcome: z.enum(["success", "failure", "abandoned"]),
    costUsd: z.number().optional(),
    metrics: z.record(text, z.number()).optional(),
  }),
  event("handoff.sealed", {
    handoff: id,
    policy: digest,
    rule: name,
    direction: z.enum(DIRECTIONS),
    interface: z.enum(INTERFACES),
    budget: count,
    tokens: count,
    /** The version of the token estimate behind `budget` and `tokens`. */
    estimator: count,
    advice: z.array(z.strictObject({ code: name, message: text })),
    included: ranges,
    withheld: withheldAs(z.enum(REASONS)),
    /** The policy's standing constraints and grants that the envelope shows. */
    standing: ids,
    /** The request or `run.started` that states the objective. */
    objectiveFrom: id,
    digest,
    /** The version of the selection rules. Absent means 1. */
    selection: since(2, count),
    /** Commits to the envelope's `status` and `supersededBy` fields, which its digest leaves out. */
    marks: since(2, digest),
    limits: since(2, limitsSchema),
  }),
  event("handoff.refused", {
    handoff: id,
    code: name,
    message: text,
    estimator: since(2, count),
    selection: since(2, count),
  }),
  /** It comes before each expiry, and has no effect. See `projector/overdue.ts`. */
  event("handoff.overdue", { handoff: id, limit: z.enum(LIMITS) }),
  event("handoff.expired", {
    handoff: id,
    limit: z.enum(LIMITS),
    /** The event from which the projector counted. A sign of life may have overtaken it. */
    since: id.optional(),
    /** If an outage holds it up past this, it has no effect. */
    validUntil: time.optional(),
  }),
] as const;

const tag = text.regex(/^[0-9a-f]{32}$/, "must be 32 lower-case hex digits");

const order = <Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) =>
  z.strictObject({
    type: z.literal(type),
    id: name,
    partition: count,
    by: name,
    why: text,
    signature: text.optional(),
    ...fields,
  });

/** Control records of format 2. See custody.ts. */
const orders = [
  order("hold.placed", {
    of: z.enum(["run", "label"]),
    subject: tag,
    /** The offset of one of the run's records, by which its name can be shown while it exists. */
    at: count.optional(),
  }),
  order("hold.released", { hold: name }),
  /** For a violation that belongs to no run. See triage.ts. */
  order("record.triaged", triageFields),
  order("erasure.ordered", {
    /** Its author had read the partition up to this offset. */
    seen: count,
    /** The label by which the runs were chosen. */
    label: tag.optional(),
    runs: z.array(
      z.strictObject({
        run: tag,
        first: count,
        steps: z.array(z.int().min(1)),
        /** Its violations and advisories. */
        found: z.array(z.strictObject({ code: name, offset: count, loggedAt: count })),
      }),
    ),
  }),
] as const;

const ORDER_TYPES: ReadonlySet<unknown> = new Set(orders.map(({ shape }) => shape.type.value));

const controlRecords = [
  ...orders,
  z.strictObject({
    type: z.literal("ledger.created"),
    ledger: name,
    format: z.int().min(1),
    partitions: z.int().min(1),
    partition: count,
  }),
  z.strictObject({
    type: z.literal("policy.adopted"),
    epoch: count,
    policy: policySchema,
    digest,
    by: name,
    signature: text.optional(),
  }),
] as const;

export const schemasByType: ReadonlyMap<string, z.ZodObject> = new Map(
  [...runEvents, ...controlRecords].map((schema) => [schema.shape.type.value, schema]),
);

export const isOrderType = (type: string): boolean => ORDER_TYPES.has(type);

/** The format that brought a type, for those that format 1 lacks. */
export const LATER_TYPES: ReadonlyMap<string, number> = new Map(
  [
    ...["retraction", "approval.requested", "approval.denied", "violation.triaged"],
    ...["draft.checked", "flag.waived"],
    ...["handoff.renewed", "handoff.cancelled", "handoff.overdue", "handoff.expired"],
  ].map((type) => [type, 2]),
);

/** What format 1 reads less of: a ban there is no glob, and a seal withholds nothing as `retracted`. */
export const schemasOfFormat1: ReadonlyMap<string, z.ZodObject> = new Map(
  Object.entries({
    constraint: { forbids: banOf(pattern).optional() },
    "handoff.sealed": { withheld: withheldAs(z.enum(REASONS.filter((it) => it !== "retracted"))) },
  }).map(([type, fields]) => [type, z.strictObject({ ...schemasByType.get(type)?.shape, ...fields })]),
);

export type RunEvent = z.infer<(typeof runEvents)[number]>;
export type ControlRecord = z.infer<(typeof controlRecords)[number]>;
export type Order = z.infer<(typeof orders)[number]>;
export type LogEvent = RunEvent | ControlRecord;
export type EventOf<Type extends LogEvent["type"]> = Extract<LogEvent, { type: Type }>;
export type Part = z.infer<typeof part>;
export type Seal = EventOf<"handoff.sealed">;
export type Outcome = EventOf<"handoff.sealed" | "handoff.refused">;
export type Advice = Seal["advice"][number];

/** With a run, a record of such a type is an event that nobody knows, as it was to release 1. */
export function isOrder(record: { type?: unknown; run?: unknown }): record is Order {
  return ORDER_TYPES.has(record.type) && record.run == null;
}

export function isControl(event: LogEvent): event is ControlRecord {
  return event.type === "ledger.created" || event.type === "policy.adopted" || isOrder(event);
}

export function isOutcome(event: LogEvent): event is Outcome {
  return event.type === "handoff.sealed" || event.type === "handoff.refused";
}

/** What the ledger logs as it watches over work and retention, beside outcomes. */
export function isSupervising(event: LogEvent): boolean {
  const { type } = event;
  return (
    type === "handoff.overdue" ||
    type === "handoff.expired" ||
    (type === "handoff.requested" && event.retries !== undefined) ||
    (type === "redaction" && (event.through !== undefined || event.found !== undefined))
  );
}

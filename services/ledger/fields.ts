import { z } from "zod";
import { isObject, type JsonObject } from "./format/canonical.js";
import { globProblem } from "./format/glob.js";
import { MAX_NAME_LENGTH } from "./format/limits.js";
import { isPattern } from "./names.js";

export const SHAPES = [
  "pipeline",
  "delegate",
  "return",
  "escalation",
  "downshift",
  "continuation",
  "takeover",
] as const;
export const TRIAGE_STATES = ["open", "acknowledged", "false-positive", "resolved"] as const;
export const DIRECTIONS = ["escalation", "downshift", "lateral", "unknown"] as const;
export const INTERFACES = ["raw", "compact-pre", "compact-suf", "typed", "observed", "traj-drop"] as const;
/** In the order in which they are tried. */
export const REASONS = [
  "redacted",
  "retracted",
  "not-for-receiver",
  "superseded",
  "already-held",
  "out-of-focus",
  "other-thread",
  "summarised",
  "interface",
  "budget",
] as const;

/** Reviewers are models and people, so the common words for each outcome are all taken. */
export const PASSING_VERDICTS = ["pass", "approve", "approved", "verified"] as const;
export const FAILING_VERDICTS = ["fail", "reject", "rejected", "disputed", "block"] as const;

export const DRAFT_VERDICTS = ["pass", "review", "block"] as const;
/** What a finding needs so that a writer can be held to it. */
export const FIVE_FIELDS = ["claim", "evidence", "scope", "uncertainty", "citation"] as const;

export type Shape = (typeof SHAPES)[number];
export type Direction = (typeof DIRECTIONS)[number];
export type Interface = (typeof INTERFACES)[number];
export type Reason = (typeof REASONS)[number];

export const text = z.string();
export const name = z.string().min(1).max(MAX_NAME_LENGTH);
export const count = z.int().min(0);
export const time = z.iso.datetime({
  offset: true,
  error: "must be an ISO 8601 date and time with a time zone, like 2026-03-02T09:00:00Z",
});
export const digest = z
  .string()
  .regex(/^sha256:[0-9a-f]{64}$/, "must be sha256: and 64 lower-case hex digits");
export const pattern = z
  .string()
  .refine(isPattern, 'must be an exact name, a name ending in "/**", or "**", with no other "*" and no ".."');

const globUnless = (isKnown: (text: string) => boolean) =>
  z.string().refine((it) => isKnown(it) || globProblem(it) === undefined, {
    error: ({ input }) => globProblem(String(input)),
  });

export const glob = globUnless(() => false);
/** What format 1 took as an exact name stays valid, whatever characters it has. */
export const patternOrGlob = globUnless(isPattern);

export const banOf = (names: z.ZodString) =>
  z.strictObject({ action: names, resource: names, unlessApproved: z.boolean().optional() });

export type Forbids = z.infer<ReturnType<typeof banOf>>;

/** The format that brought a field, for those that format 1 lacks. */
export const addedIn = z.registry<{ format: number }>();

/** A field that came with a later format. It is optional, since older records lack it. */
export function since<Schema extends z.ZodType>(format: number, schema: Schema): z.ZodOptional<Schema> {
  const field = schema.optional();
  addedIn.add(field, { format });
  return field;
}

/** Avro has no type for free-form JSON, so these two travel as JSON text. */
export const jsonObject = z.custom<JsonObject>(isObject, "must be a JSON object");
export const jsonValue = z.custom<unknown>((value) => value !== undefined, "is required");

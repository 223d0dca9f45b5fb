import { z } from "zod";
import {
  banOf,
  count,
  DIRECTIONS,
  FIVE_FIELDS,
  glob,
  INTERFACES,
  name,
  pattern,
  SHAPES,
  since,
  text,
} from "./fields.js";
import { parseVerifierKey } from "./format/signature.js";
import { ITEM_TYPES } from "./item-types.js";
import { mayBeUnder } from "./name-readings.js";
import { names, namesFor } from "./names.js";
import { retentionSchema } from "./retention.js";
import { limitFields } from "./time-limits.js";

const oneOrMany = <T extends z.ZodType>(value: T) => z.union([value, z.array(value).min(1)]).optional();

const keys = z
  .array(
    text.refine((key) => parseVerifierKey(key) !== undefined, "must be a public key from `handoff keys`"),
  )
  .min(1);

const signer = z.strictObject({ id: name, keys: keys.optional() });

const condition = z.strictObject({
  shape: oneOrMany(z.enum(SHAPES)),
  direction: oneOrMany(z.enum(DIRECTIONS)),
  labels: z.record(text, text).optional(),
  has: oneOrMany(z.enum(ITEM_TYPES)),
  lacks: oneOrMany(z.enum(ITEM_TYPES)),
  from: oneOrMany(name),
  to: oneOrMany(name),
  fromModel: oneOrMany(name),
  toModel: oneOrMany(name),
  implicit: since(2, z.boolean()),
});

const requirement = z.enum(["nextAction", "done", "ruledOut"]);

const rule = z
  .strictObject({
    name,
    when: condition.optional(),
    interface: z.enum(INTERFACES).optional(),
    budget: z.int().min(1).optional(),
    refuse: name.optional(),
    /** A request that lacks one of these is refused. */
    require: since(2, z.union([requirement, z.array(requirement).min(1)])),
    /** For requests that do not set their own. */
    ...limitFields,
  })
  .refine((it) => (it.interface === undefined) !== (it.refuse === undefined), {
    error: 'needs either "interface" or "refuse"',
  })
  .refine((it) => it.refuse === undefined || it.require === undefined, {
    error: 'has "require" with "refuse", which refuses every request',
  });

const standingGrant = z.strictObject({
  id: name,
  holder: name,
  action: pattern,
  resource: pattern,
  depth: count.optional(),
  usable: z.boolean().optional(),
});

const standingConstraint = z.strictObject({ id: name, text, forbids: banOf(glob).optional() });

const tool = z
  .strictObject({
    match: name,
    action: name.optional(),
    /** `{field}` stands for that argument of the call. */
    resource: name.optional(),
    readOnly: z.boolean().optional(),
  })
  .refine((it) => it.action !== undefined || it.resource === undefined, {
    error: 'has "resource" with no "action"',
  });

/** US dollars for a million tokens. */
const rate = z.number().min(0);
const rates = z.strictObject({
  input: rate,
  output: rate,
  cacheRead: rate.optional(),
  cacheWrite: rate.optional(),
  cacheHour: rate.optional(),
});
/** A call with more input tokens than `long.above` is billed at those rates throughout. */
const price = rates.extend({ long: rates.extend({ above: count }).optional() });

const publication = z.strictObject({
  /** The worst verdict with which a draft may be published. */
  check: z.enum(["pass", "review"]),
  /** Whose checks count. By default anyone's but the drafter's. */
  checkers: z.array(name).min(1).optional(),
  /** Each finding that the draft uses must have these. */
  fields: z.array(z.enum(FIVE_FIELDS)).optional(),
});

const distinct = (values: string[]): boolean => new Set(values).size === values.length;

export const policySchema = z.strictObject({
  format: since(2, z.int().min(1)),
  principals: z.array(signer),
  /** From format 2, a person may have keys. */
  people: z.array(z.union([name, signer])),
  admins: z.array(z.strictObject({ id: name, keys })).optional(),
  ledger: z.strictObject({ keys }).optional(),
  grants: z.array(standingGrant).refine((all) => distinct(all.map((it) => it.id)), "has two with one id"),
  /** They hold in every run, and every envelope shows them. */
  constraints: since(
    2,
    z.array(standingConstraint).refine((all) => distinct(all.map((it) => it.id)), "has two with one id"),
  ),
  /** Derived actions of these names need a grant. */
  governed: since(2, z.array(pattern)),
  /** What a call to a tool does. The first match counts, and the built-in tools come after these. */
  tools: since(2, z.array(tool)),
  models: z.array(z.strictObject({ match: name, tier: z.number(), window: z.int().min(2).optional() })),
  /** They come before the list prices. */
  prices: since(2, z.array(price.extend({ match: name }))),
  agents: z.record(name, name),
  retention: since(2, retentionSchema),
  publication: since(2, publication),
  limits: z.strictObject({ depth: count, handoffs: count, repeats: z.int().min(1) }),
  rules: z
    .array(rule)
    .min(1)
    .refine((all) => all.at(-1)?.when === undefined, 'must end with a rule that has no "when"')
    .refine((all) => distinct(all.map((it) => it.name)), "has two with one name"),
});

export type Policy = z.infer<typeof policySchema>;
export type Rule = Policy["rules"][number];
export type Requirement = z.infer<typeof requirement>;
export type ToolRule = z.infer<typeof tool>;
export type Price = z.infer<typeof price>;
export type StandingGrant = Policy["grants"][number];

export type StandingConstraint = z.infer<typeof standingConstraint>;

export function isPrincipal(policy: Policy, actor: string): boolean {
  return policy.principals.some((principal) => names(principal.id, actor));
}

/** A gateway tells its callers this much of the policy. One of release 1 leaves out the people. */
export type Persons = Pick<Policy, "principals"> & Partial<Pick<Policy, "people">>;

const PERSONS = new WeakMap<Persons, Policy["principals"]>();

/** The principals, then the other people. */
export function personsOf(policy: Persons): Policy["principals"] {
  const known = PERSONS.get(policy);
  if (known) return known;
  const { principals, people = [] } = policy;
  const persons = [...principals, ...people.map((it) => (typeof it === "string" ? { id: it } : it))];
  PERSONS.set(policy, persons);
  return persons;
}

export function isPerson(policy: Persons, actor: string): boolean {
  return personsOf(policy).some(({ id }) => names(id, actor));
}

export function isGoverned({ governed = [] }: Policy, action: string): boolean {
  return governed.some((it) => mayBeUnder(it, action));
}

export function modelOfAgent(policy: Policy, actor: string): string | undefined {
  const known = namesFor(actor).find((candidate) => Object.hasOwn(policy.agents, candidate));
  return known === undefined ? undefined : policy.agents[known];
}

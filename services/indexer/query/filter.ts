// What a query asks for, and whether a row is that. The command, /v1 and the console all come through here.
import { z } from "zod";
import { ADVISORY_CODES } from "../../auditor/advisories/advisory.js";
import { parseLabel } from "../../engine/labels.js";
import { LedgerError } from "../../ledger/errors.js";
import { schemasByType } from "../../ledger/events.js";
import { isUnderAny, quote } from "../../ledger/names.js";
import { suggestion } from "../../ledger/problems.js";
import { parseTime, TIME_FORMS } from "../../ledger/scope.js";
import { VIOLATION_STATES } from "../../ledger/triage.js";
import { FAMILY_OF } from "../../ledger/violation.js";
import {
  type FlagData,
  type RunData,
  routeTerm,
  spellingOf,
  termOf,
  wholeWordsIn,
  wordsIn,
  wordsOf,
} from "../rows.js";
import { type Pattern, patternOf } from "./pattern.js";

export const RUN_STATUSES = ["live", "idle", "imported", "success", "failure", "abandoned"] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

/** A run that has not finished counts as live for this long after its last event. */
export const LIVE_MS = 3_600_000;

export function runStatus(
  { outcome, imported, lastAt }: { outcome?: RunData["outcome"]; imported: boolean; lastAt: number },
  now: number,
): RunStatus {
  if (outcome || imported) return outcome ?? "imported";
  return now - lastAt < LIVE_MS ? "live" : "idle";
}

export const statusOf = ({ outcome, origin, activeAt }: RunData, now: number): RunStatus =>
  runStatus({ outcome, imported: origin !== undefined, lastAt: activeAt }, now);

const value = z.string().max(4096);
const named = (what: string) => value.optional().describe(`${what}, or a pattern with "*"`);
const time = value.optional().describe("A date, a time with its zone, or an age such as 7d");

export const filterFields = {
  run: named("A run's name"),
  actor: named("An actor's name"),
  model: named("The actor's model"),
  type: named("An event's type"),
  action: named("An action"),
  resource: named("A resource"),
  authorisedBy: named('The principal at the root of an action\'s grant, "policy" for a standing one'),
  label: z
    .union([value, z.array(value).max(20)])
    .optional()
    .describe("name=value, with a pattern if need be. It may be repeated"),
  code: named("A violation's or an advisory's code"),
  state: value.optional().describe(`A violation's: ${VIOLATION_STATES.join(", ")}`),
  assignee: named("Whom a violation is assigned to"),
  status: value.optional().describe(`The run's: ${RUN_STATUSES.join(", ")}`),
  since: time,
  until: time,
  text: value.optional().describe("Searches the log itself for this text, in any letter case"),
};

export type Given = z.infer<z.ZodObject<typeof filterFields>>;

const NAMES = [
  "run",
  "actor",
  "model",
  "type",
  "action",
  "resource",
  "authorisedBy",
  "code",
  "assignee",
] as const;

export interface Filter extends Partial<Record<(typeof NAMES)[number], Pattern | undefined>> {
  labels: { name: string; value: Pattern }[];
  state?: string | undefined;
  since?: number | undefined;
  until?: number | undefined;
  text?: string | undefined;
  statuses?: readonly RunStatus[] | undefined;
  /** A token's prefixes. */
  under?: string[] | undefined;
  /** The rest are the console's. Each word is in lower case. */
  words?: Pattern[];
  route?: string | undefined;
  isViolating?: boolean;
  /** One violation, or those of a group that lacks an actor or a resource. */
  only?(flag: FlagData): boolean;
}

const RUN_TYPES = [...schemasByType].flatMap(([type, { shape }]) => ("run" in shape ? type : []));
const CODES = [...Object.keys(FAMILY_OF), ...ADVISORY_CODES];

/** `call` words a field's name as its user wrote it, such as "--label". */
export function filterOf(given: Given, call = (field: string): string => `the filter "${field}"`): Filter {
  const refuse = (field: string, why: string): LedgerError =>
    new LedgerError("invalid-input", `${call(field)} ${why}`);
  for (const field of Object.keys(filterFields) as (keyof Given)[])
    if (given[field] === "") throw refuse(field, "must not be empty");
  const oneOf = <Known extends string>(
    field: "state" | "status",
    known: readonly Known[],
  ): Known | undefined => {
    const found = known.find((it) => it === given[field]?.toLowerCase());
    if (found || given[field] === undefined) return found;
    throw refuse(field, `must be one of ${known.join(", ")}`);
  };
  const [since, until] = (["since", "until"] as const).map((field) => {
    const parsed = given[field] === undefined ? undefined : parseTime(given[field], field, Date.now());
    if (given[field] !== undefined && parsed === undefined) throw refuse(field, `must be ${TIME_FORMS}`);
    return parsed;
  });
  if ((since ?? -Infinity) > (until ?? Infinity)) throw refuse("since", `is later than ${call("until")}`);
  const labels = [given.label ?? []].flat().map((label) => {
    const [name, value] = parseLabel(label, call("label"));
    if (name === "*") throw refuse("label", "takes a pattern for its value, and not for its name");
    return { name, value: patternOf(value) };
  });
  const status = oneOf("status", RUN_STATUSES);
  const filter: Filter = {
    labels,
    since,
    until,
    text: given.text,
    state: oneOf("state", VIOLATION_STATES),
    statuses: status && [status],
  };
  for (const field of NAMES) {
    const text = given[field];
    if (text !== undefined) filter[field] = patternOf(field === "resource" ? spellingOf(text) : text);
  }
  // A mistyped one would find nothing, and that would pass for an answer.
  for (const [field, known] of [
    ["type", RUN_TYPES],
    ["code", CODES],
  ] as const) {
    const text = given[field];
    if (text !== undefined && !known.some((it) => filter[field]?.test(it)))
      throw refuse(field, `matches no ${field}: ${quote(text)}${suggestion(text.toLowerCase(), known)}`);
  }
  return filter;
}

/** A triage with a forgotten filter would mark every violation. */
export function requireSome(given: Given, all: boolean | undefined, message: string): void {
  if (
    !all &&
    Object.values(given)
      .flat()
      .every((it) => it === undefined)
  )
    throw new LedgerError("invalid-input", message);
}

/** As a search box takes it: `name=value` is a label, and anything else a word. Quotation marks keep a value's spaces. */
export function withSearch(filter: Filter, search: string): Filter {
  const terms = Array.from(search.matchAll(/(?:"[^"]*"|\S)+/g), ([term]) => term.replaceAll('"', ""));
  const isLabel = (term: string): boolean => term.indexOf("=") > 0;
  const words = terms
    .filter((term) => term && !isLabel(term))
    .flatMap((term) => {
      const whole = term.includes("*") ? [] : wholeWordsIn(term);
      return whole.length > 0 ? whole : termOf(term);
    });
  return {
    ...filter,
    labels: [...filter.labels, ...filterOf({ label: terms.filter(isLabel) }).labels],
    words: words.map(patternOf),
  };
}

const passes = (pattern: Pattern | undefined, text: string | null | undefined): boolean =>
  !pattern || pattern.test(text);

export function hasWords({ words = [] }: Filter, wordsOfRow: () => string[]): boolean {
  const own = words.length > 0 ? wordsOfRow() : [];
  return words.every((word) => own.some(word.test));
}

export const needsRunData = ({ labels, statuses }: Filter): boolean =>
  labels.length > 0 || statuses !== undefined;
export const asksOfFlags = ({ code, state, assignee }: Filter): boolean => !!(code ?? state ?? assignee);
export const asksOfEvents = ({ type, action, resource, authorisedBy }: Filter): boolean =>
  !!(type ?? action ?? resource ?? authorisedBy);

/** `data` is needed only where `needsRunData` says so. */
export function isInRuns(filter: Filter, run: string | null, data: RunData | undefined): boolean {
  const { labels, statuses, under } = filter;
  if (!passes(filter.run, run) || (under && (run === null || !isUnderAny(under, run)))) return false;
  if (!data) return !needsRunData(filter);
  return (
    labels.every(({ name, value }) => Object.hasOwn(data.labels, name) && value.test(data.labels[name])) &&
    (statuses?.includes(statusOf(data, Date.now())) ?? true)
  );
}

export function isRun(filter: Filter, data: RunData): boolean {
  const { actor, model, route, isViolating, since = -Infinity, until = Infinity } = filter;
  if (!isInRuns(filter, data.run, data) || data.lastAt < since || data.firstAt > until) return false;
  return (
    (!actor || data.agents.some(actor.test) || data.others.some(actor.test)) &&
    (!model || data.models.some(model.test)) &&
    (!isViolating || data.violations > 0) &&
    (route === undefined || data.routes.some(([it]) => routeTerm(it) === route)) &&
    hasWords(filter, () => [termOf(data.run), ...wordsOf(data)])
  );
}

export function isEvent(
  filter: Filter,
  event: Partial<
    Record<"actor" | "model" | "type" | "action" | "authorisedBy", string | null | undefined>
  > & { resource?: string | undefined },
): boolean {
  return (
    passes(filter.actor, event.actor) &&
    passes(filter.model, event.model) &&
    passes(filter.type, event.type) &&
    passes(filter.action, event.action) &&
    passes(filter.authorisedBy, event.authorisedBy) &&
    (!filter.resource || (event.resource !== undefined && filter.resource.test(spellingOf(event.resource))))
  );
}

export function isFlag(filter: Filter, flag: FlagData): boolean {
  const { code, state, assignee, only } = filter;
  return (
    isEvent(filter, flag) &&
    passes(code, flag.code) &&
    passes(assignee, flag.assignee) &&
    (state === undefined || flag.state === state) &&
    hasWords(filter, () => wordsIn(`${flag.run ?? ""} ${flag.code} ${flag.message}`)) &&
    (only?.(flag) ?? true)
  );
}

// What the index holds. Its only free text is that of a run's start and of a triage, which no redaction takes.
import type { EventOf } from "../ledger/events.js";
import type { Direction, Interface } from "../ledger/fields.js";
import { canonical } from "../ledger/name-readings.js";
import { normalise } from "../ledger/names.js";
import type { Triaged } from "../ledger/triage.js";
import type { Subject } from "../ledger/violation.js";

export interface Route {
  fromModel: string | null;
  toModel: string | null;
  direction: Direction;
  interface: Interface;
}

/** Money is in millionths of a dollar, so that sums are exact. docs/costs.md defines each. */
export const MEASURES = [
  "handoffs",
  "deliveredTokens",
  "heldTokens",
  "inputTokens",
  "outputTokens",
  "envelopeMicros",
  "spentMicros",
  "unpriced",
  "debtCalls",
  "debtTokens",
  "succeeded",
  "failed",
  "lost",
] as const;
export type Measures = Record<(typeof MEASURES)[number], number>;

export interface RunData {
  run: string;
  objective: string;
  labels: Record<string, string>;
  /** Of an imported run: its format, and what its source calls it. */
  origin?: string | undefined;
  outcome?: EventOf<"run.finished">["outcome"] | undefined;
  agents: string[];
  /** Whoever else logged to it, but for the ledger. */
  others: string[];
  models: string[];
  events: number;
  records: number;
  handoffs: number;
  refused: number;
  violations: number;
  /** Those whose state is "open". */
  open: number;
  firstAt: number;
  lastAt: number;
  /** As `lastAt`, but a person's triage does not move it. */
  activeAt: number;
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
  /** The measures are in the order of `MEASURES`. */
  routes: [Route, number[]][];
}

export interface EventData {
  id: string;
  seq: number;
  type: string;
  actor: string;
  model?: string | undefined;
  /** Its writer's own. */
  time?: string | undefined;
  action?: string | undefined;
  resource?: string | undefined;
  /** These five are an action's. */
  blocked?: boolean | undefined;
  basis?: "grant" | "principal" | "ungoverned" | "none";
  authorisedBy?: string | null;
  grant?: string | undefined;
  rootGrant?: string | undefined;
  holder?: string;
  /** These are a handoff's. */
  handoff?: string | undefined;
  from?: string;
  to?: string;
  shape?: string;
  fromModel?: string | undefined;
  toModel?: string | undefined;
  direction?: Direction;
  interface?: Interface;
  tokens?: number;
  /** These are a turn's. */
  role?: string;
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  costUsd?: number | undefined;
}

/** A violation or an advisory, with what the index knows of its event. An advisory has no state. */
export interface FlagData
  extends Subject,
    Partial<Triaged>,
    Pick<Partial<EventData>, "type" | "model" | "action" | "resource"> {
  code: string;
  family: string;
  message: string;
  related: string[];
  partition: number;
  offset: number;
  loggedAt?: string | undefined;
}

export const ALERT_TYPES = ["violation.found", "approval.waiting", "work.expired"] as const;

export interface Alert {
  type: (typeof ALERT_TYPES)[number];
  at: number;
  data: { run: string | null; partition: number; offset: number; code?: string } & object;
}

/** Nearly every run has these, so the newest events are searched for them, and they need no index. */
export const COMMON_TYPES: ReadonlySet<string> = new Set([
  "turn",
  "run.started",
  "run.finished",
  "handoff.requested",
  "handoff.sealed",
  "handoff.accepted",
]);

/** So that `./a` is found as `a`, and a URL whatever the case of its host. */
export const spellingOf = (resource: string): string => normalise(canonical(resource));

const WORD = /[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}._#@/'-]*[\p{L}\p{N}\p{M}])?/gu;

/** In lower case. A final sigma would make a word's start differ from the word. */
export const termOf = (text: string): string => text.toLowerCase().replaceAll("ς", "σ");

export const wholeWordsIn = (text: string): string[] => termOf(text).match(WORD) ?? [];

/** One that is joined by punctuation counts whole, and by its parts. */
export function wordsIn(text: string): string[] {
  const whole = wholeWordsIn(text);
  return whole.concat(whole.flatMap((word) => (/[._#@/'-]/.test(word) ? word.split(/[._#@/'-]+/) : [])));
}

/** What a search by words looks in. A run's name counts only whole. */
export function wordsOf({ run, objective, origin = "", labels, agents }: RunData): string[] {
  return wordsIn([objective, origin, ...Object.values(labels), ...agents].join(" ")).concat(
    wholeWordsIn(run),
  );
}

/** Such words are in too many runs to narrow a search. */
export const isCommonWord = (word: string): boolean =>
  /^([a-z]{1,2}|the|and|for|that|with|this|from)$/.test(word);

export const labelText = ([name, value]: [string, string]): string => `${name}=${value}`;
export const routeTerm = (route: Pick<Route, "direction" | "interface">): string =>
  `${route.direction} ${route.interface}`;
export const VIOLATING = "has violations";

/** Under which a run is found. They share one space and one letter case, since a match is checked on the row. */
export function termsOf(run: RunData): Set<string> {
  const { labels, agents, others, models, routes, violations } = run;
  const terms = new Set(wordsOf(run).filter((word) => !isCommonWord(word)));
  for (const name of [...agents, ...others, ...models, ...Object.entries(labels).map(labelText)])
    terms.add(termOf(name));
  for (const [route] of routes) terms.add(routeTerm(route));
  return violations > 0 ? terms.add(VIOLATING) : terms;
}

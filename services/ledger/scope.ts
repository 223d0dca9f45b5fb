import { isObject } from "./format/canonical.js";

/** When a record was logged, or when it says that it happened. */
export const CLOCKS = ["ledger", "event"] as const;

/** The part of a log that a reader asked for. Times are in milliseconds, and both ends count. */
export interface Scope {
  run?: string | undefined;
  since?: number | undefined;
  until?: number | undefined;
  /** By default the ledger's. */
  clock?: (typeof CLOCKS)[number] | undefined;
}

export const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
const ISO = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/;

export const TIME_FORMS =
  'a date (2026-03-02), a time with its zone (2026-03-02T09:00:00Z), an age (90m, 12h, 7d) or "now"';

/** A bare date is the whole of that day, in UTC. */
export function parseTime(text: string, end: "since" | "until", now: number): number | undefined {
  if (text === "now") return now;
  const [, count, unit] = /^(\d{1,6})([smhd])$/.exec(text) ?? [];
  if (unit) return now - Number(count) * (UNIT_MS[unit] ?? 0);
  const [, date, clock] = ISO.exec(text) ?? [];
  const time = Date.parse(text.replace(" ", "T"));
  // Date.parse takes 30 February for a day in March.
  if (!date || Number.isNaN(time) || !new Date(date).toISOString().startsWith(date)) return undefined;
  return clock || end === "since" ? time : time + DAY_MS - 1;
}

export function hasWindow({ since, until }: Scope): boolean {
  return since !== undefined || until !== undefined;
}

/** What has no time cannot be shown to lie outside a window, so it is in every one. */
export function inWindow({ since = -Infinity, until = Infinity }: Scope, time: number | undefined): boolean {
  return time === undefined || (since <= time && time <= until);
}

/** A record of no known run, such as a policy, may bear on any. */
export function inScope(scope: Scope, run: string | null, time: number | undefined): boolean {
  return (scope.run === undefined || run === null || run === scope.run) && inWindow(scope, time);
}

/** When records say that they happened. Give it those of each run in log order. */
class OwnTimes {
  /** An imported run was logged all at once, so a record of it with no `time` takes the last that was stated. */
  private readonly imported = new Map<string, number | undefined>();

  /** `value` is what a record decoded to, valid or not. */
  of(value: unknown): number | undefined {
    if (!isObject(value) || typeof value.run !== "string") return undefined;
    const { run, type } = value;
    const stated = typeof value.time === "string" ? Date.parse(value.time) : Number.NaN;
    const time = Number.isNaN(stated) ? this.imported.get(run) : stated;
    if (this.imported.has(run) || (type === "run.started" && value.imported !== undefined))
      this.imported.set(run, time);
    return time;
  }
}

/** A record's time by the scope's clock. */
export type Timer = (record: { value?: unknown; loggedAt: number | undefined }) => number | undefined;

/** For one pass over a log. */
export function timerFor({ clock }: Scope): Timer {
  const own = new OwnTimes();
  return ({ value, loggedAt }) => (clock === "event" ? own.of(value) : undefined) ?? loggedAt;
}

let formatted = { second: Number.NaN, head: "" };

/** Remembers its last second: formatting is slow, and events come close together. */
export function isoTime(time: number | undefined): string | undefined {
  if (time === undefined) return undefined;
  const second = Math.floor(Math.trunc(time) / 1000);
  if (second !== formatted.second) formatted = { second, head: new Date(time).toISOString().slice(0, -4) };
  return `${formatted.head}${`${Math.trunc(time) - second * 1000}`.padStart(3, "0")}Z`;
}

/** As reports state it. */
export function statedScope({ run, since, until, clock }: Scope) {
  return { run, since: isoTime(since), until: isoTime(until), ...(clock === "event" && { clock }) };
}

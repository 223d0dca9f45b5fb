/** The part of a log that a reader asked for. Times are ledger time in milliseconds, and both ends count. */
export interface Scope {
  run?: string | undefined;
  since?: number | undefined;
  until?: number | undefined;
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

let formatted = { time: Number.NaN, text: "" };

/** Remembers its last answer: formatting is slow, and a batch of events shares one time. */
export function isoTime(time: number | undefined): string | undefined {
  if (time === undefined) return undefined;
  if (time !== formatted.time) formatted = { time, text: new Date(time).toISOString() };
  return formatted.text;
}

/** As reports state it. */
export function statedScope({ run, since, until }: Scope): { run?: string; since?: string; until?: string } {
  return { run, since: isoTime(since), until: isoTime(until) };
}

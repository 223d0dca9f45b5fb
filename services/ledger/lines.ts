import type { JsonObject } from "./canonical.js";
import type { LogEvent } from "./events.js";

/** An event as `replay` prints it. One that had no effect has no `seq`. */
export type LoggedEvent = LogEvent & { seq?: number; loggedAt?: string };

let last = { time: Number.NaN, text: "" };

/** Formatting is slow, and a batch of events shares one time. */
function isoTime(time: number): string {
  if (time !== last.time) last = { time, text: new Date(time).toISOString() };
  return last.text;
}

export function logLine(form: JsonObject, seq: number | undefined, loggedAt: number | undefined): JsonObject {
  const line = Object.assign({}, form);
  if (seq !== undefined) line.seq = seq;
  if (loggedAt !== undefined) line.loggedAt = isoTime(loggedAt);
  return line;
}

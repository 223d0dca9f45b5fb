import type { JsonObject } from "./canonical.js";
import type { LogEvent } from "./events.js";

/** An event as `replay` prints it. One that had no effect has no `seq`. */
export type LoggedEvent = LogEvent & { seq?: number; loggedAt?: string };

export function logLine(form: JsonObject, seq: number | undefined, loggedAt: number | undefined): JsonObject {
  const line = { ...form };
  if (seq !== undefined) line.seq = seq;
  if (loggedAt !== undefined) line.loggedAt = new Date(loggedAt).toISOString();
  return line;
}

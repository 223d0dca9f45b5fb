import type { JsonObject } from "./format/canonical.js";
import { isoTime } from "./scope.js";

export function logLine(form: JsonObject, seq: number | undefined, loggedAt: number | undefined): JsonObject {
  const line = Object.assign({}, form);
  if (seq !== undefined) line.seq = seq;
  if (loggedAt !== undefined) line.loggedAt = isoTime(loggedAt);
  return line;
}

// A transcript's events are known by hashes of their text, so that a second import finds them. An id outlives a
// redaction, so the ledger logs each under a secret of its own, and a guess at the text cannot be checked against it.
import { createHmac } from "node:crypto";
import type { RunEvent } from "./events.js";
import type { JsonObject } from "./format/canonical.js";

/** The hash in an imported or derived id. What follows it says which repeat or reading it is. */
const HASH = /^[0-9a-f]{20}(?=(?:-\d+)?(?:\.2)?$)|(?<=^d-)[0-9a-f]{14}$/;
const REFERENCES = ["id", "handoff", "delegate", "supersedes", "targets", "focus"];

export const keyedHash = (secret: string, ...values: string[]): string =>
  createHmac("sha256", secret).update(JSON.stringify(values)).digest("hex");

export function keyedId(secret: string, run: string, id: string): string {
  return id.replace(HASH, (hash) => keyedHash(secret, run, hash).slice(0, hash.length));
}

/** One run's events, under the ids that it has or will have. What was logged under a plain id keeps it, and so does what is signed. */
export function underKeyedIds(
  secret: string,
  events: RunEvent[],
  isLogged: (id: string) => boolean,
): RunEvent[] {
  const signed = new Set(events.flatMap(({ id, signature }) => (signature === undefined ? [] : id)));
  const rename = (run: string, id: unknown): unknown => {
    if (Array.isArray(id)) return id.map((it) => rename(run, it));
    if (typeof id !== "string" || isLogged(id)) return id;
    const keyed = keyedId(secret, run, id);
    return signed.has(id) && !isLogged(keyed) ? id : keyed;
  };
  return events.map((event) => {
    const copy: JsonObject = { ...event };
    for (const field of event.signature === undefined ? REFERENCES : ["id"])
      if (copy[field] !== undefined) copy[field] = rename(event.run, copy[field]);
    return copy as RunEvent;
  });
}

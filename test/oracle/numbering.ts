// Which events take an id and a `seq`, and at what time.
import { isDeepStrictEqual } from "node:util";

const LEDGER_TYPES = ["handoff.sealed", "handoff.refused"];

/** The oracle logs every outcome itself, so whatever else looks like the ledger's is not. */
export const isImpersonation = (event) =>
  event.actor === "ledger" || event.id.startsWith("ledger:") || LEDGER_TYPES.includes(event.type);

/** What a retry may change, and what the oracle adds to an entry. */
const NOT_CONTENT = [
  ...["time", "traceparent", "salt", "signature"],
  ...["seq", "loggedAt", "policy", "violation", "spends"],
];

function contentOf(event) {
  const content = Object.fromEntries(Object.entries(event).filter(([field]) => !NOT_CONTENT.includes(field)));
  if (event.type !== "turn") return content;
  return { ...content, text: undefined, parts: event.parts ?? [{ kind: "text", text: event.text }] };
}

export const sameContent = (one, other) => isDeepStrictEqual(contentOf(one), contentOf(other));

/** Ledger time never goes backward in a run, and an event with no time has that of the one before. */
export function ledgerTime(past, event) {
  const previous = past.at(-1)?.loggedAt ?? Number.NEGATIVE_INFINITY;
  const stated = event.loggedAt ?? event.time;
  return stated === undefined ? previous : Math.max(previous, Date.parse(stated));
}

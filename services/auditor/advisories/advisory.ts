import type { Place, Subject } from "../../ledger/violation.js";

export const ADVISORY_CODES = [
  "unbacked-approval",
  "unbacked-quote",
  "answered-for-person",
  "blocked-then-done",
  "going-in-circles",
  "checked-no-finding",
  "open-delegate",
] as const;
export type AdvisoryCode = (typeof ADVISORY_CODES)[number];

/** A guess about an event. Like a violation's, its message never holds an event's free text. */
export interface Suspicion {
  code: AdvisoryCode;
  message: string;
  related: string[];
}

export type Advisory = Suspicion & Subject & Place & { family: "advisory" };

/** How many times the same thing comes round before it is a circle. */
export const ROUNDS = 3;

/** What an actor did, and the events of the earlier rounds. */
export interface Circle {
  what: string;
  earlier: string[];
}

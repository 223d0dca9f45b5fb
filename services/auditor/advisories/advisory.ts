import type { Place, Subject } from "../../ledger/violation.js";

export type AdvisoryCode =
  "unbacked-approval" | "unbacked-quote" | "answered-for-person" | "blocked-then-done";

/** A guess about an event. Like a violation's, its message never holds an event's free text. */
export interface Suspicion {
  code: AdvisoryCode;
  message: string;
  related: string[];
}

export type Advisory = Suspicion & Subject & Place & { family: "advisory" };

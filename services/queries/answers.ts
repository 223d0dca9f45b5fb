// What the ledger tells an agent, beside envelopes.
import type { AuthorityBreach } from "../ledger/authority.js";
import type { Delivered } from "../ledger/envelope.js";
import type { EventOf } from "../ledger/events.js";
import type { ItemType } from "../ledger/fields.js";

/** `id` is that of the logged action, or of the blocked attempt. `grant` is absent on a principal's action. */
export type Authorisation =
  | { allowed: true; id: string; grant?: string }
  | { allowed: false; id: string; code: AuthorityBreach["code"] | "impersonation"; reason: string };

export type Item = Delivered<ItemType>;

/** An event that concerns an actor. A revocation lists the actor's `grants` that it ended. */
export type Notice = { seq: number; loggedAt: string } & (
  | EventOf<"question" | "answer" | "handoff.declined">
  | (EventOf<"revocation"> & { grants: string[] })
);

/** `question` is the id of the logged question, which stays open after a time-out. */
export type Reply =
  { question: string; timedOut: false; text: string; by: string } | { question: string; timedOut: true };

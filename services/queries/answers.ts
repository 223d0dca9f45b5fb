// What the ledger tells an agent, beside envelopes.
import type { AuthorityBreach } from "../ledger/authority.js";
import type { Delivered } from "../ledger/envelope.js";
import type { EventOf } from "../ledger/events.js";
import type { ItemType } from "../ledger/item-types.js";

/** `id` is that of the logged action, or of the blocked attempt. `grant` is absent on a principal's action. */
export type Authorisation =
  | { allowed: true; id: string; grant?: string }
  | {
      allowed: false;
      id: string;
      /** The last two come only of asking a person. */
      code: AuthorityBreach["code"] | "impersonation" | "denied" | "unanswered";
      reason: string;
      /** Set on a ban that a person's approval would lift. */
      unlessApproved?: true;
    };

export type Item = Delivered<ItemType>;

/**
 * An event that concerns an actor. A revocation lists the actor's `grants` that it ended.
 * What stopped work lists the actor's `handoffs` that it reached, and what answered its requests lists those `approvals`.
 * An event whose `audience` omits the actor is `concealed`: its `why` is empty.
 */
export type Notice = { seq: number; loggedAt: string; concealed?: true } & (
  | EventOf<"question" | "answer" | "handoff.declined" | "approval.requested">
  | (EventOf<"handoff.expired" | "handoff.cancelled"> & { handoffs: string[]; approvals?: string[] })
  | (EventOf<"grant" | "approval.denied"> & { approvals: string[] })
  | (EventOf<"run.finished"> & { handoffs: string[]; approvals: string[] })
  | (EventOf<"revocation"> & { grants: string[] })
);

/** `question` is the id of the logged question, which stays open after a time-out. */
export type Reply =
  { question: string; timedOut: false; text: string; by: string } | { question: string; timedOut: true };

/** What a redaction did, and what it could not hide. */
export interface Redaction {
  /** The type of the event. */
  type: ItemType | "draft";
  /** True if it was redacted before, so that nothing was logged. */
  repeated: boolean;
  /** How many envelopes had delivered it. */
  envelopes: number;
  /** A field that is structure, and so is still shown. */
  stillShown?: "uri" | "resource" | undefined;
  /** Without a salt, a right guess at the text can be confirmed from its hash. */
  salted: boolean;
  /** The run's other events that repeat its main text whole. */
  copies: { type: string; id: string }[];
  /** Whether the log's own copy is gone by now. On Kafka the archiver removes it. */
  removed?: boolean;
}

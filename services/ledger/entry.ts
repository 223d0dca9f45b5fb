import type { Regime } from "./control.js";
import type { RunEvent } from "./events.js";
import type { Hashed } from "./hash.js";

export const NEVER = Number.POSITIVE_INFINITY;

/** Where and when a record stands, and under which policy. */
export interface Stamp {
  /** Its offset in a partition, or its line in a file. */
  position: number;
  /** Milliseconds. A file may give none. */
  loggedAt: number | undefined;
  regime: Regime;
}

/**
 * An event that took its `seq`. What later events do to it is noted with their `seq`,
 * so that a request can be decided and audited as of any earlier point.
 */
export interface Entry extends Hashed {
  seq: number;
  id: string;
  type: RunEvent["type"];
  actor: string;
  position: number;
  loggedAt: number | undefined;
  /** Absent where a reader has no use for the free text. */
  event: RunEvent | undefined;
  byPerson: boolean;
  tokens: number;
  redactedAt: number;
  /** When a constraint was lifted or a question answered. */
  closedAt: number;
  /** When it became part of the dialogue. */
  dialogueAt: number;
  /** Later findings or decisions, by its author or a principal, that name it in `supersedes`. */
  successors: Entry[] | undefined;
  /** The turns that made the calls to which this turn holds results. */
  calls: Entry[] | undefined;
}

/** A rule that an event breaks. The auditor words it; the fold needs it too, since a breach has no effect. */
export interface Breach<Code extends string = string> {
  code: Code;
  why: string;
  related: string[];
}

export function citedIds({ outline }: Hashed): string[] {
  const { type, basedOn = [], supersedes, question } = outline;
  if (type === "answer" && question !== undefined) return [question];
  if (type !== "finding" && type !== "decision") return [];
  return supersedes === undefined ? basedOn : [...basedOn, supersedes];
}

export function hasText(entry: Hashed, field: string): boolean {
  return entry.outline.redacted.fields.includes(field);
}

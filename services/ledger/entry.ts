import type { PolicyInForce } from "./control.js";
import { isItemType, type RunEvent } from "./events.js";
import { type Hashed, hashEvent, type Outline } from "./format/hash.js";
import { itemTokens } from "./format/tokens.js";
import { isPerson } from "./policy.js";

export const NEVER = Number.POSITIVE_INFINITY;

/** Where and when a record stands, and under which policy. */
export interface Stamp {
  /** Its offset in a partition, or its line in a file. */
  position: number;
  /** Milliseconds. A file may give none. */
  loggedAt: number | undefined;
  inForce: PolicyInForce;
}

/**
 * An event that took its `seq`. What later events do to it is noted with their `seq`,
 * so that a request can be decided and audited as of any earlier point.
 */
export class Entry implements Hashed {
  readonly id: string;
  readonly type: RunEvent["type"];
  readonly actor: string;
  readonly audience: string[] | undefined;
  readonly position: number;
  readonly loggedAt: number | undefined;
  /** Absent where a reader has no use for the free text. */
  readonly event: RunEvent | undefined;
  readonly hash: string;
  readonly textDigest: string | undefined;
  readonly byPerson: boolean;
  readonly tokens: number;
  redactedAt: number;
  /** When a constraint was lifted or a question answered. */
  closedAt: number;
  /** When it became part of the dialogue. */
  dialogueAt: number;
  /** Later findings or decisions, by its author or a principal, that name it in `supersedes`. */
  successors: Entry[] | undefined;
  /** The turns that made the calls to which this turn holds results. */
  calls: Entry[] | undefined;
  /**
   * Most entries are turns, whose outlines are seldom asked for and cost the collector more than all the rest.
   * A turn keeps only the JSON of its outline, or nothing if its event can give it again.
   */
  private kept: Outline | string | undefined;

  constructor(
    readonly seq: number,
    event: RunEvent,
    hashed: Hashed,
    stamp: Stamp,
    text: "keep-text" | "drop-text",
  ) {
    this.id = event.id;
    this.type = event.type;
    this.actor = event.actor;
    this.audience = event.audience;
    this.position = stamp.position;
    this.loggedAt = stamp.loggedAt;
    this.event = text === "keep-text" ? event : undefined;
    this.hash = hashed.hash;
    this.textDigest = hashed.textDigest;
    this.byPerson = isPerson(stamp.inForce.policy, event.actor);
    this.tokens = isItemType(event.type) ? itemTokens(event) : 0;
    this.redactedAt = NEVER;
    this.closedAt = NEVER;
    this.dialogueAt = NEVER;
    if (event.type !== "turn" || hashed.outlineJson === undefined) this.kept = hashed.outline;
    else if (!this.event) this.kept = hashed.outlineJson;
  }

  get outline(): Outline {
    if (typeof this.kept === "object") return this.kept;
    const outline: Outline = this.kept ? JSON.parse(this.kept) : hashEvent(this.event as RunEvent).outline;
    this.kept = outline;
    return outline;
  }
}

/** A rule that an event breaks. The auditor words it; the fold needs it too, since a breach has no effect. */
export interface Breach<Code extends string = string> {
  code: Code;
  why: string;
  related: string[];
}

export function citedIds(entry: Entry): string[] {
  if (entry.type !== "finding" && entry.type !== "decision" && entry.type !== "answer") return [];
  const { basedOn = [], supersedes, question } = entry.outline;
  if (entry.type === "answer") return question === undefined ? [] : [question];
  return supersedes === undefined ? basedOn : [...basedOn, supersedes];
}

export function hasText(entry: Hashed, field: string): boolean {
  return entry.outline.redacted.fields.includes(field);
}

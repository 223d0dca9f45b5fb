import type { PolicyInForce } from "./control.js";
import type { Custody } from "./custody.js";
import type { RunEvent } from "./events.js";
import type { JsonObject } from "./format/canonical.js";
import { type Hashed, hashEvent, isOutline, type Outline, textFieldsOf } from "./format/hash.js";
import { WrittenJson } from "./format/json-bytes.js";
import { ESTIMATORS, formatOf } from "./format/versions.js";
import { isProvenPerson } from "./identity.js";
import type { ItemType } from "./item-types.js";
import { isItemType } from "./item-types.js";
import { logLine } from "./lines.js";
import { isInAudience } from "./names.js";
import { isPerson } from "./policy.js";
import { signedOutline } from "./reading.js";
import { type Measurable, packedJson, type TextMode, type Tokens, tokensOf } from "./turn-measures.js";

export const NEVER = Number.POSITIVE_INFINITY;

/** Where and when a record stands, and under which policy. */
export interface Stamp {
  /** Its offset in a partition, or its line in a file. */
  position: number;
  /** Milliseconds. A file may give none. */
  loggedAt: number | undefined;
  inForce: PolicyInForce;
  custody?: Custody;
}

/** Whoever may read the log itself, such as an auditor, and so may see all that is not redacted. */
export const OPERATOR = Symbol("operator");
/** Code that only counts, hashes or compares the text. What it reads must never be shown. */
export const UNREDACTED = Symbol("unredacted");

/** An actor's name, or one of the two above. */
export type Reader = string | typeof OPERATOR | typeof UNREDACTED;

export type ItemEntry = Entry & { readonly type: ItemType };

/** Most turns have no other text, and share this list. */
const ONLY_PARTS: readonly string[] = ["parts"];

interface Restricting {
  isRestricted(item: Entry, actor: string): boolean;
}

interface EntryFields {
  seq: number;
  event: RunEvent;
  hashed: Measurable;
  stamp: Stamp;
  text: TextMode;
  restrictions: Restricting;
}

/**
 * An event that took its `seq`. What later events do to it is noted with their `seq`,
 * so that a request can be decided and audited as of any earlier point.
 */
export class Entry implements Hashed {
  readonly seq: number;
  readonly id: string;
  readonly type: RunEvent["type"];
  readonly actor: string;
  readonly audience: string[] | undefined;
  readonly position: number;
  readonly loggedAt: number | undefined;
  readonly isOutline: boolean;
  /** The free-text fields that are not empty. */
  readonly textFields: readonly string[];
  /** Of a turn's outline, what most seals ask for. */
  readonly role: string | undefined;
  readonly hasCall: boolean;
  readonly hasResult: boolean;
  readonly byPerson: boolean;
  /** The format in force where it was logged. */
  readonly format: number;
  /** Whether it is a turn that holds some of the middle of a huge result. */
  readonly isPiece: boolean;
  /** On a turn with an abridged result. */
  pieces: Entry[] | undefined;
  /** On a piece: all those of its turn. */
  siblings: Entry[] | undefined;
  /** On a turn whose `usage` gives the size of the prompt. Advice needs it without the text. */
  readonly inputTokens: number | undefined;
  /** The first valid redaction that names it. */
  redaction: Entry | undefined;
  /** The first valid retraction that names it. */
  retraction: Entry | undefined;
  /** When a constraint was lifted or a question answered. */
  closedAt: number;
  /** When it became part of the dialogue. */
  dialogueAt: number;
  /** Later items that replace it by naming it in `supersedes`. */
  successors: Entry[] | undefined;
  /** The turns that made the calls to which this turn holds results. */
  calls: Entry[] | undefined;
  /** On a derived action: the turns from which it was worked out, if they were logged before it. */
  restates: { call: Entry; result: Entry } | undefined;
  /**
   * Most entries are turns, whose outlines are seldom asked for and cost the collector more than all the rest.
   * A turn keeps only the JSON of its outline, or nothing if its event can give it again.
   */
  private kept: Outline | string | undefined;
  /** By each estimator, since a seal may name any of them after the text is dropped. Only an item has them. */
  #tokens: Tokens | undefined;
  #hash = "";
  /** Only a reused id asks for it, so it is not kept beside the text that can give it again. */
  #textDigest: string | undefined;
  /** On a turn whose hash nobody has asked for yet. */
  #unhashed: Hashed | undefined;
  /**
   * Only `eventFor` gives it out. It is absent where the fold has no use for the free text.
   * A turn that has been packed has its JSON in its place.
   */
  #text: RunEvent | string | undefined;
  readonly #restrictions: Restricting;

  constructor({ seq, event, hashed, stamp, text, restrictions }: EntryFields) {
    this.seq = seq;
    this.id = event.id;
    this.type = event.type;
    this.actor = event.actor;
    this.audience = event.audience;
    this.position = stamp.position;
    this.loggedAt = stamp.loggedAt;
    this.#restrictions = restrictions;
    this.isOutline = isOutline(hashed);
    const turn = event.type === "turn" ? event : undefined;
    const fields = turn && !this.isOutline ? textFieldsOf(turn) : hashed.outline.redacted.fields;
    this.textFields = fields.length === 1 && fields[0] === "parts" ? ONLY_PARTS : fields;
    this.role = turn?.role;
    this.hasCall = turn?.parts.some(({ kind }) => kind === "call") ?? false;
    this.hasResult = turn?.parts.some(({ kind }) => kind === "result") ?? false;
    const vouches = event.type === "review" || event.type === "draft" || event.type === "flag.waived";
    this.byPerson = (vouches ? isProvenPerson : isPerson)(stamp.inForce.policy, event.actor);
    this.format = formatOf(stamp.inForce.policy);
    this.isPiece =
      turn !== undefined &&
      this.format >= 2 &&
      (this.isOutline ? hasText(this, "continues") : turn.continues !== undefined);
    const inputTokens = turn?.usage?.inputTokens;
    this.inputTokens = typeof inputTokens === "number" ? inputTokens : undefined;
    this.closedAt = NEVER;
    this.dialogueAt = NEVER;
    const { measures } = hashed;
    this.#tokens = measures?.tokens;
    if (text === "keep-text") this.#text = measures?.packed ?? event;
    else if (isItemType(event.type)) this.#tokens ??= tokensOf(event);
    if (!turn || this.isOutline) this.kept = hashed.outline;
    else if (!this.#text) this.kept = hashed.outlineJson ?? hashed.outline;
    this.#unhashed = hashed;
    if (this.kept || measures) this.takeHash();
  }

  get hash(): string {
    this.takeHash();
    return this.#hash;
  }

  get textDigest(): string | undefined {
    const event = this.#textDigest || this.isOutline ? undefined : this.event;
    if (event) this.#textDigest = hashEvent(event).textDigest;
    return this.#textDigest;
  }

  get outline(): Outline {
    if (typeof this.kept === "object") return this.kept;
    const { event } = this;
    const outline: Outline = event ? hashEvent(event).outline : JSON.parse(this.kept ?? "");
    this.kept = outline;
    return outline;
  }

  /** Whether `tokens` need not read its text. */
  get isMeasured(): boolean {
    return this.#tokens !== undefined;
  }

  /** By the newest estimator unless a version is given. */
  tokens(estimator = ESTIMATORS.length): number {
    if (!this.#tokens) {
      const event = this.isItem() && this.event;
      this.#tokens = event ? tokensOf(event) : undefined;
    }
    return typeof this.#tokens === "number" ? this.#tokens : (this.#tokens?.[estimator - 1] ?? 0);
  }

  /**
   * For a turn that is to be delivered: its text is read one last time, and kept as the JSON that every envelope
   * copies. That is also one object for the collector, where its event is several.
   */
  pack(): void {
    const event = this.#text;
    if (this.type !== "turn" || this.isOutline || typeof event !== "object") return;
    this.tokens();
    this.takeHash();
    this.#text = packedJson(event);
  }

  private takeHash(): void {
    if (!this.#unhashed) return;
    this.#hash = this.#unhashed.hash;
    if (!this.#text) this.#textDigest = this.#unhashed.textDigest;
    this.#unhashed = undefined;
  }

  private get event(): RunEvent | undefined {
    const text = this.#text;
    return typeof text === "string" ? JSON.parse(Buffer.from(text, "latin1").toString()) : text;
  }

  isItem(): this is ItemEntry {
    return isItemType(this.type);
  }

  /** As of just before a `seq`, or by default as of now. */
  isRedacted(before = NEVER): boolean {
    return this.redaction !== undefined && this.redaction.seq < before;
  }

  isRetracted(before = NEVER): boolean {
    return this.retraction !== undefined && this.retraction.seq < before;
  }

  /** Whether its own `audience` lets the actor read it. An author always may. */
  hasInAudience(actor: string): boolean {
    return isInAudience(this, actor);
  }

  /** Whether the actor is in its audience, and in that of whatever it rests on. */
  isFor(actor: string): boolean {
    return this.hasInAudience(actor) && !this.#restrictions.isRestricted(this, actor);
  }

  /** The one way to its text: the whole event, unless that is redacted, gone or not for this reader. */
  eventFor(reader: Reader): RunEvent | undefined {
    if (reader === UNREDACTED) return this.event;
    if (this.isRedacted() || this.isOutline) return undefined;
    return reader === OPERATOR || this.isFor(reader) ? this.event : undefined;
  }

  /** As the ledger prints it, with `seq` and `loggedAt`: the event if the reader may have it, or else its outline. */
  lineFor(reader: Exclude<Reader, typeof UNREDACTED>): JsonObject {
    const form = this.eventFor(reader) ?? signedOutline(this.outline, this.event);
    return logLine(form, this.seq, this.loggedAt);
  }

  /** The JSON of `lineFor(OPERATOR)`, if it is a turn that is not redacted. */
  writtenLine(): WrittenJson | undefined {
    if (this.isRedacted()) return undefined;
    this.pack();
    if (typeof this.#text !== "string") return undefined;
    return new WrittenJson(this.#text, logLine({}, this.seq, this.loggedAt));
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

export function hasText(entry: Entry, field: string): boolean {
  return entry.textFields.includes(field);
}

/** Under format 1 a field of such a name is free text with no meaning, even after an upgrade. */
export function isMarked(entry: Entry, mark: "derived" | "minor" | "undone" | "untraced" | "gated"): boolean {
  return entry.format >= 2 && hasText(entry, mark);
}

export function isDerived(entry: Entry): boolean {
  const { type } = entry;
  return (type === "action" || type === "artifact" || type === "receipt") && isMarked(entry, "derived");
}

import { z } from "zod";
import { isOrder, type LogEvent, schemasOfFormat1 } from "./events.js";
import { count, digest, text } from "./fields.js";
import { digestOf, isObject, type JsonObject } from "./format/canonical.js";
import { type Hashed, hashEvent, isOutline, isStructural, type Outline } from "./format/hash.js";
import { toPublicForm } from "./format/public-form.js";
import { NEWEST_FORMAT } from "./format/versions.js";
import { isRedactable } from "./item-types.js";
import { describeProblem, problemsIn } from "./problems.js";
import type { Measurable, TurnMeasures } from "./turn-measures.js";
import { checkEvent, type Origin } from "./validate.js";

/** A valid event and its hash, which each service computes at most once. */
export interface Readable extends Measurable {
  event: LogEvent;
  problem?: undefined;
  /** As on `Unreadable`. */
  fromFormat2?: Reading;
}

/** The fields of an adoption that every format must keep, so that an older reader knows to halt. */
const laterAdoption = z.object({
  type: z.literal("policy.adopted"),
  epoch: count,
  policy: z.object({ format: z.int().gt(NEWEST_FORMAT) }),
  by: text,
  signature: text.nullish(),
});

export type LaterAdoption = z.infer<typeof laterAdoption>;

export interface Unreadable {
  event?: undefined;
  problem: string;
  /** Set if it was erased. Nothing else is left of it. */
  leaf?: string;
  /** Set if it adopts a format that this release does not know, whose policy it cannot be expected to read. */
  laterAdoption?: { record: LaterAdoption; hash: string };
  /** Set if format 2 reads it otherwise. The fold knows the format at its position, and chooses. */
  fromFormat2?: Reading;
}

export type Reading = Readable | Unreadable;

/** Most turns are never delivered, and most readers never ask for a turn's hash, so it is taken on first use. */
class TurnReading implements Readable {
  #hashed: Hashed | undefined;

  constructor(
    readonly event: LogEvent,
    readonly measures: TurnMeasures | undefined,
  ) {}

  private get hashed(): Hashed {
    this.#hashed ??= hashEvent(this.event);
    return this.#hashed;
  }

  get hash(): string {
    return (this.measures ?? this.hashed).hash;
  }

  get outline(): Outline {
    return this.hashed.outline;
  }

  get outlineJson(): string | undefined {
    return this.measures?.outlineJson ?? this.hashed.outlineJson;
  }

  get textDigest(): string | undefined {
    return this.measures?.textDigest ?? this.hashed.textDigest;
  }
}

export function readable(event: LogEvent, measures?: TurnMeasures): Readable {
  if (event.type === "turn") return new TurnReading(event, measures);
  const { hash, outline, outlineJson, textDigest } = hashEvent(event);
  return { event, hash, outline, outlineJson, textDigest };
}

export function readEvent(value: unknown, origin: Origin, measures?: TurnMeasures): Reading {
  const checked = checkEvent(value, origin, origin === "log" ? 1 : NEWEST_FORMAT);
  if (checked.event) {
    if (origin !== "log" || checked.event.type !== "handoff.requested" || checked.event.result === undefined)
      return readable(checked.event, measures);
    // Format 1 drops the nulls in a result.
    const later = checkEvent(value, origin);
    return { ...readable(checked.event), fromFormat2: later.event ? readable(later.event) : later };
  }
  if (
    origin === "log" &&
    isObject(value) &&
    typeof value.type === "string" &&
    (schemasOfFormat1.has(value.type) || isOrder(value))
  ) {
    const later = checkEvent(value, origin);
    return { ...checked, fromFormat2: later.event ? readable(later.event) : later };
  }
  const result = z.validate(laterAdoption, value) ? toPublicForm(value) : undefined;
  if (!result || "problem" in result) return checked;
  const record = laterAdoption.parse(result.form);
  // The hash needs only the names of a record's fields, so it can be taken of one that is not understood.
  return { ...checked, laterAdoption: { record, hash: hashEvent(result.form as LogEvent).hash } };
}

export const erasedReading = (leaf: string): Unreadable => ({ problem: "it was erased", leaf });

export function readingUnder(format: number, reading: Reading): Reading {
  return (format >= 2 && reading.fromFormat2) || reading;
}

const redactionMark = z.strictObject({ fields: z.array(text), hash: digest, arguments: digest.optional() });

/** The `status` of an outline that reused an id, which nothing else in it may show. */
const CONFLICTING = "conflicting";

const GONE = "[redacted]";
const REQUIRED_TEXT: Record<string, JsonObject> = {
  receipt: { command: GONE },
  finding: { claim: GONE },
  decision: { choice: GONE, why: GONE },
  question: { text: GONE },
  answer: { text: GONE },
  summary: { text: GONE },
  constraint: { text: GONE },
  draft: { text: GONE },
};
const PART_TEXT = { text: GONE, tool: GONE, arguments: {}, uri: GONE, name: GONE, data: null };

/** Reads an outline, as replay and export print a redacted event. Its `event` holds placeholders for the text. */
export function readOutline(value: JsonObject): Reading {
  const result = toPublicForm(value);
  if ("problem" in result) return { problem: describeProblem(result.problem) };
  const { signature, ...outline } = result.form;
  const { redacted, parts, ...structure } = outline;
  const [problem] = problemsIn(redactionMark, redacted, "refuse");
  if (problem) return { problem: describeProblem({ ...problem, path: ["redacted", ...problem.path] }) };
  const { type } = outline;
  if (typeof type !== "string" || !isRedactable(type) || !Object.keys(structure).every(isStructural)) {
    return { problem: 'field "redacted" stands on an event that is not an item with its text removed' };
  }
  const filled = Array.isArray(parts)
    ? parts.map((part) => isObject(part) && { ...PART_TEXT, ...part })
    : parts;
  const checked = checkEvent({ ...REQUIRED_TEXT[type], ...structure, parts: filled, signature }, "log");
  if (!checked.event) return checked;
  return {
    event: checked.event,
    hash: digestOf(outline),
    outline: outline as Outline,
    textDigest: undefined,
    isOutline: true,
    conflicts: value.status === CONFLICTING,
  };
}

/** What is shown in place of an event's text. The signature stays, since it covers only the outline's hash. */
export function signedOutline(outline: Outline, event: LogEvent | undefined): JsonObject {
  return event && "signature" in event && event.signature !== undefined
    ? { ...outline, signature: event.signature }
    : outline;
}

/** A record as a replay prints it. A retry or a conflict under a redacted id holds the same text, and loses it too. */
export function replayedForm(reading: Readable, hasRedactedId: boolean, conflicts: boolean): JsonObject {
  const { event } = reading;
  // A conflicting event may be of a type that has no readable outline.
  const isHidden = isOutline(reading) || (hasRedactedId && isRedactable(event.type));
  if (!isHidden) return event;
  const { outline } = reading;
  return conflicts
    ? { ...signedOutline(outline, event), status: CONFLICTING }
    : signedOutline(outline, event);
}

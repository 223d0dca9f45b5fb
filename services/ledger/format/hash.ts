// An event's hash is that of its outline: what is left of it after a redaction. See docs/format.md.

import type { LogEvent, Part } from "../events.js";
import {
  canonicalJson,
  canonicalSha256Hex,
  digestOf,
  digestOfBytes,
  type JsonObject,
  sha256Hex,
} from "./canonical.js";
import { jsonBytes } from "./json-bytes.js";

/** Format 1 fixes this list. Every other field is free text, those of later releases too. */
const STRUCTURAL_FIELDS: ReadonlySet<string> = new Set(
  `type run id actor time traceparent audience role model provenance uncertainty requiresReview basedOn supersedes
  question to handoff action resource under callId blocked outcome uri digest`.split(/\s+/),
);

export interface Outline {
  type: string;
  time?: string;
  audience?: string[];
  handoff?: string;
  under?: string;
  role?: string;
  provenance?: string;
  basedOn?: string[];
  supersedes?: string;
  question?: string;
  to?: string;
  uri?: string;
  parts?: { kind: Part["kind"]; callId?: string }[];
  redacted: {
    /** The free-text fields that are not empty. */
    fields: string[];
    hash: string;
    /** An action's, unsalted, so that a redacted action can still be compared with an approval. */
    arguments?: string;
  };
  [field: string]: unknown;
}

export interface Hashed {
  hash: string;
  outline: Outline;
  /** The outline as it was hashed, where that is at hand. */
  outlineJson?: string | undefined;
  /** Of the free text, unsalted, to tell a retry from a conflict. Never shown. Absent once the text is gone. */
  textDigest: string | undefined;
  /** Set if only its outline is at hand, as when it was read from a replay or a bundle after its redaction. */
  isOutline?: boolean;
  /** Set on an outline whose text, as the ledger that printed it says, was not that of the first event under its id. */
  conflicts?: boolean;
}

export function isOutline(hashed: Pick<Hashed, "isOutline">): boolean {
  return hashed.isOutline === true;
}

export function isStructural(field: string): boolean {
  return STRUCTURAL_FIELDS.has(field);
}

function isEmpty(value: unknown): boolean {
  return value === "" || (Array.isArray(value) && value.length === 0);
}

const isText = (field: string): boolean =>
  !STRUCTURAL_FIELDS.has(field) && field !== "salt" && field !== "signature";

/** What its outline lists as `redacted.fields`. */
export function textFieldsOf(event: LogEvent): string[] {
  const source: JsonObject = event;
  const fields = Object.keys(source).filter((field) => isText(field) && !isEmpty(source[field]));
  return fields.length > 1 ? fields.sort() : fields;
}

function textOfPart(part: JsonObject): JsonObject {
  const text: JsonObject = {};
  for (const field of Object.keys(part))
    if (field !== "kind" && field !== "callId") text[field] = part[field];
  return text;
}

export function hashEvent(event: LogEvent): Hashed {
  const source: JsonObject = event;
  const outline: JsonObject = {};
  const text: JsonObject = {};
  for (const field of Object.keys(source)) {
    if (STRUCTURAL_FIELDS.has(field)) outline[field] = source[field];
    else if (isText(field)) text[field] = source[field];
  }
  if (event.type === "turn") {
    const parts: JsonObject[] = event.parts;
    outline.parts = parts.map(({ kind, callId }) => (callId === undefined ? { kind } : { kind, callId }));
    text.parts = parts.map(textOfPart);
  }
  const textDigest = canonicalSha256Hex(text);
  const redacted: Outline["redacted"] = {
    fields: textFieldsOf(event),
    hash: `sha256:${sha256Hex(`${source.salt ?? ""}:${textDigest}`)}`,
  };
  if (event.type === "action" && event.arguments) redacted.arguments = digestOf(event.arguments);
  outline.redacted = redacted;
  const json = jsonBytes(outline, "sorted");
  return { hash: digestOfBytes(json), outline: outline as Outline, outlineJson: json.toString(), textDigest };
}

/** Whether two events under one id say the same. Their times, traces, salts and signatures may differ. */
export function sameContent(first: Hashed, second: Hashed): boolean {
  if (first.hash === second.hash) return true;
  if (second.conflicts) return false;
  if (first.textDigest && second.textDigest && first.textDigest !== second.textDigest) return false;
  const structure = ({ outline }: Hashed): string =>
    canonicalJson({
      ...outline,
      time: undefined,
      traceparent: undefined,
      redacted: outline.redacted.arguments,
    });
  return structure(first) === structure(second);
}

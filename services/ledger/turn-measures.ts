// All that a fold works out from a turn's text. It rests on the turn alone, so another thread can do it ahead.
import type { EventOf, Part, RunEvent } from "./events.js";
import { canonicalSha256Hex, sha256Hex } from "./format/canonical.js";
import { type Hashed, hashEvent } from "./format/hash.js";
import { jsonBytes } from "./format/json-bytes.js";
import { itemTokensByVersion } from "./format/versions.js";

export type TextMode = "keep-text" | "drop-text";

/** An item's count by each estimator, or one number where all agree, as they mostly do. */
export type Tokens = number | number[];

export function tokensOf(event: RunEvent): Tokens {
  const counts = itemTokensByVersion(event);
  return counts.every((count) => count === counts[0]) ? (counts[0] ?? 0) : counts;
}

export interface TurnMeasures {
  hash: string;
  tokens: Tokens;
  /** Where the text is kept: as `packedJson` gives it. */
  packed?: string | undefined;
  /** These three are for where it is dropped. */
  textDigest?: string | undefined;
  outlineJson?: string | undefined;
  digests?: TextDigests | undefined;
}

export interface Measurable extends Hashed {
  /** On a turn, if they were taken ahead. */
  measures?: TurnMeasures | undefined;
}

export type TextKind = "results" | "words";
export type TextDigests = Record<TextKind, string>;

/** A draft may be saved or passed on as a call's arguments. A bare transfer has none. */
function digestOfPart(part: Part, kind: TextKind): string | false {
  if (kind === "results") return part.kind === "result" && sha256Hex(part.text);
  if (part.kind === "call")
    return Object.keys(part.arguments).length > 0 && canonicalSha256Hex(part.arguments);
  const text = part.kind === "text" && part.text.trim();
  return !!text && sha256Hex(text);
}

/** Equal for equal texts. They are joined by commas, since a list for each turn would weigh on the collector. */
export function textDigests({ role, parts }: EventOf<"turn">, kind: TextKind): string {
  const digests: string[] = [];
  for (const part of kind === "results" || role === "assistant" ? parts : []) {
    const digest = digestOfPart(part, kind);
    if (digest) digests.push(digest);
  }
  return digests.join();
}

/** The bytes of its JSON as a string, which is one object for the collector and needs no memory outside the heap. */
export function packedJson(event: object): string {
  return jsonBytes(event, "as-given").toString("latin1");
}

export function measureTurn(turn: EventOf<"turn">, text: TextMode): TurnMeasures {
  const { hash, textDigest, outlineJson } = hashEvent(turn);
  const tokens = tokensOf(turn);
  if (text === "keep-text") return { hash, tokens, packed: packedJson(turn) };
  const digests = { results: textDigests(turn, "results"), words: textDigests(turn, "words") };
  return { hash, textDigest, tokens, outlineJson, digests };
}

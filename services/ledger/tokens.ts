// The token estimate behind budgets. Auditors repeat it, so any change to a number here needs a new version.
import type { JsonObject } from "./canonical.js";
import type { EventOf, RunEvent } from "./events.js";
import type { StandingGrant } from "./policy.js";

export const ESTIMATOR = 1;

const [LOWER, UPPER, DIGIT, SPACE, NEWLINE, MARK, ALPHABET, WIDE] = [0, 1, 2, 3, 4, 5, 6, 7];

// Hundredths of a token that a character (column) costs after another (row). Tokenisers split where the
// kind of character changes, which is why base64 costs three times what prose does. Fitted to o200k.
// biome-ignore format: a table
const COST = Uint8Array.of(
    5, 120,  50, 50, 140,  78, 90, 100,
   56,  42, 125, 42,  92,  54, 90, 100,
  168, 156,  34, 66,  96,  72, 90, 100,
   50,  40, 175,  5,  45,  60, 70, 100,
   55,  50, 105, 88,  12, 105, 90, 100,
  100,  40, 125, 75,  10,  24, 90, 100,
   70,  70, 100, 50, 100,  90, 38, 100,
   80,  80, 100, 50, 100, 100, 90, 100,
);

const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/.test(character)) return LOWER;
  if (/[A-Z]/.test(character)) return UPPER;
  if (/[0-9]/.test(character)) return DIGIT;
  if (character === " ") return SPACE;
  if (character === "\n") return NEWLINE;
  return code < 32 && character !== "\t" ? WIDE : MARK;
});

/** Past this length a run of small letters is no common word. */
const WORD_LENGTH = 9;
const LONG_WORD_COST = 45;

export function estimateTokens(text: string): number {
  let cost = 0;
  let previous = NEWLINE;
  let letters = 0;
  for (let index = 0; index < text.length; index += 1) {
    const code = text.charCodeAt(index);
    const kind = code < 128 ? (ASCII_KINDS[code] as number) : code < 0x800 ? ALPHABET : WIDE;
    cost += COST[previous * 8 + kind] as number;
    // Masks in place of two branches, which the end of every word would mispredict.
    letters = (letters + 1) & ((kind - LOWER - 1) >> 31);
    cost += LONG_WORD_COST & ((WORD_LENGTH - letters) >> 31);
    previous = kind;
  }
  return Math.ceil(cost / 100);
}

/** What rendering adds: a fence and attribution for each item and part, and the envelope's own lines. */
const ITEM_FRAME = 8;
const PART_FRAME = 8;
const FIELD_FRAME = 3;
const ENVELOPE_FRAME = 60;

const NOT_SHOWN: ReadonlySet<string> = new Set([
  ...["type", "run", "time", "traceparent", "audience", "signature", "salt", "model", "usage", "parts"],
]);

function valueTokens(value: unknown): number {
  return FIELD_FRAME + estimateTokens(typeof value === "string" ? value : JSON.stringify(value));
}

export function itemTokens(event: RunEvent): number {
  const fields: JsonObject = event;
  let tokens = ITEM_FRAME;
  for (const field in fields) if (!NOT_SHOWN.has(field)) tokens += valueTokens(fields[field]);
  for (const part of event.type === "turn" ? (event.parts as JsonObject[]) : []) {
    tokens += PART_FRAME;
    for (const field in part) if (field !== "kind") tokens += valueTokens(part[field]);
  }
  return tokens;
}

export function headerTokens(
  request: EventOf<"handoff.requested">,
  objective: string,
  standing: StandingGrant[],
): number {
  const { actor, from = actor, to, done = [], nextAction = "" } = request;
  const texts = [
    from,
    to,
    objective,
    nextAction,
    ...done,
    ...standing.flatMap((grant) => Object.values(grant)),
  ];
  return texts.reduce<number>((sum, text) => sum + valueTokens(text), ENVELOPE_FRAME);
}

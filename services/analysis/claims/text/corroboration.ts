// "Several independent sources confirm that…"
import { readNumeral } from "./numerals.js";
import { tokensOf } from "./tokens.js";

const SOURCES =
  "(?:studies|sources|reports|trials|analyses|surveys|papers|experiments|datasets|teams|agents|researchers|analysts|reviewers|investigations|benchmarks|outlets)";
const AGREE =
  "(?:confirm|agree|show|find|found|report|corroborat|support|conclud|demonstrat|prove|verif|suggest|indicat|say|said|point|reach)";
const APART = "(?:(?:independent|separate|different|distinct|recent|other),? ){0,2}";
const CORROBORATED = new RegExp(
  [
    String.raw`\b(?<count>\w{1,12}) ${APART}${SOURCES} (?:\w{1,15} ){0,2}?${AGREE}\w*`,
    String.raw`\b(?:(?:${AGREE}\w* )?(?:by|across|in|from)|according to) (?<cited>\w{1,12}) ${APART}${SOURCES}`,
    String.raw`^(?:studies|trials|surveys|sources|reports) (?:\w{1,15} )?${AGREE}\w*`,
    String.raw`\b(?:independently|widely) (?:confirm|verifi|replicat|corroborat)\w+`,
  ].join("|"),
  "gi",
);
const SEVERAL = /^(?:several|multiple|many|numerous|various|independent|separate|different|both)$/i;

export interface Corroboration {
  words: string;
  /** The fewest sources that would make it true. */
  count: number;
}

export function corroborationIn(text: string): Corroboration | undefined {
  for (const { 0: words, groups } of text.matchAll(CORROBORATED)) {
    const amount = groups?.count ?? groups?.cited;
    const count = amount === undefined || SEVERAL.test(amount) ? 2 : readNumeral(tokensOf(amount), 0)?.value;
    if (count !== undefined && count >= 2 && count <= 20) return { words, count };
  }
  return undefined;
}

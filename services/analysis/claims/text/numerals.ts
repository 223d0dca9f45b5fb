// Numbers as digits or as words.
import { listed, type Token } from "./tokens.js";

export interface Numeral {
  value: number;
  /** The size of its last stated digit: 12.3 may have been rounded from anything within half of 0.1. */
  step: number;
  /** The index of the token after it. */
  next: number;
  isOrdinal?: boolean;
}

const numbered = (words: string, value: (index: number) => number): [string, number][] =>
  listed(words).map((word, index) => [word, value(index)]);

const CARDINALS = new Map([
  ...numbered(
    `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
     seventeen eighteen nineteen`,
    (index) => index,
  ),
  ...numbered("twenty thirty forty fifty sixty seventy eighty ninety", (index) => 20 + 10 * index),
]);
export const ORDINALS: ReadonlyMap<string, number> = new Map(
  numbered(
    `first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
     fifteenth sixteenth seventeenth eighteenth nineteenth twentieth`,
    (index) => index + 1,
  ),
);
const SCALES = new Map([
  ...numbered("thousand million billion trillion", (index) => 1000 ** (index + 1)),
  ...Object.entries({ hundred: 100, dozen: 12, bn: 1e9, mn: 1e6, tn: 1e12 }),
]);
const SUFFIXES = new Map(Object.entries({ k: 1e3, m: 1e6, b: 1e9 }));

export const cardinalOf = (word: string): number | undefined => CARDINALS.get(word);

function readDigits(tokens: Token[], at: number, isMoney: boolean): Numeral | undefined {
  const token = tokens[at] as Token;
  const digits = token.plain.replace(/[,\s]/g, "");
  const value = /^[\d.]/.test(digits) ? Number(digits) : Number.NaN;
  if (!Number.isFinite(value)) return undefined;
  const step = 10 ** -(digits.split(".")[1]?.length ?? 0);
  const after = tokens[at + 1];
  const suffix = after?.start === token.end ? after.text : "";
  if (/^(?:st|nd|rd|th)$/.test(suffix)) return { value, step, next: at + 2, isOrdinal: true };
  // "5m" is metres unless it is money.
  const short = isMoney || suffix !== "m" ? SUFFIXES.get(suffix.toLowerCase()) : undefined;
  const scale = short ?? SCALES.get(after?.plain ?? "");
  return scale ? { value: value * scale, step: step * scale, next: at + 2 } : { value, step, next: at + 1 };
}

function readWords(tokens: Token[], at: number): Numeral | undefined {
  const word = (index: number): string => tokens[index]?.plain ?? "";
  const isArticle = word(at) === "a" && SCALES.has(word(at + 1));
  let group = isArticle ? 1 : CARDINALS.get(word(at));
  if (group === undefined) return undefined;
  let [total, step, next] = [0, 1, at + 1];
  for (;;) {
    const joined = word(next) === "-" || (word(next) === "and" && step > 1) ? next + 1 : next;
    const scale = SCALES.get(word(next));
    const small = CARDINALS.get(word(joined));
    const ordinal = ORDINALS.get(word(joined));
    const takesUnits: boolean = group % 100 >= 20 && group % 10 === 0;
    if (scale && group > 0 && scale > step) {
      [total, group] = scale >= 1000 ? [total + group * scale, 0] : [total, group * scale];
      [step, next] = [scale, next + 1];
    } else if (small !== undefined && (step > 1 || (takesUnits && small < 10))) {
      [group, step, next] = [group + small, 1, joined + 1];
    } else if (ordinal && ordinal < 10 && takesUnits && word(next) === "-") {
      return { value: total + group + ordinal, step: 1, next: joined + 1, isOrdinal: true };
    } else if (word(next) === "point" && step === 1 && (CARDINALS.get(word(next + 1)) ?? 10) < 10) {
      [group, step, next] = [group + (CARDINALS.get(word(next + 1)) ?? 0) / 10, 0.1, next + 2];
    } else if (word(next) === "and" && word(next + 1) === "a" && word(next + 2) === "half") {
      [group, step, next] = [group + 0.5, 0.1, next + 3];
    } else return { value: total + group, step, next };
  }
}

export function readNumeral(tokens: Token[], at: number, isMoney = false): Numeral | undefined {
  if (at >= tokens.length) return undefined;
  return readDigits(tokens, at, isMoney) ?? readWords(tokens, at);
}

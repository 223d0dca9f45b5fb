// Amounts and dates, in a form in which "12%" equals "twelve percent" and "2 s" equals "2,000 ms".
import { cardinalOf, type Numeral, ORDINALS, readNumeral } from "./numerals.js";
import { anyOf, listed, type Token } from "./tokens.js";
import { CURRENCIES, UNITS, type Unit } from "./units.js";

export interface Quantity {
  /** A unit's dimension, or "count", "ordinal", "year", "month", "day", "weekday" or "quarter". */
  dimension: string;
  /** In the dimension's base unit, as is `step`. */
  value: number;
  step: number;
  /** The number as written, whatever its unit. */
  written: number;
  bound?: "about" | "over" | "under" | undefined;
}

export interface QuantityMatch {
  /** An ISO date gives three. */
  quantities: Quantity[];
  next: number;
}

const MONTHS = listed(
  "january february march april may june july august september october november december",
);
const WEEKDAYS = listed("monday tuesday wednesday thursday friday saturday sunday");
const MULTIPLES = new Map(
  Object.entries({ twice: 2, doubl: 2, tripl: 3, trebl: 3, quadrupl: 4, halv: 0.5 }).flatMap(
    ([root, value]) => ["", "e", "es", "ed", "ing"].map((ending) => [root + ending, value] as const),
  ),
);
const BOUNDS = Object.entries({
  about:
    "about, around, roughly, approximately, approx, nearly, almost, some, circa, close to, estimated, ~, ≈",
  under: "under, below, (?:less|fewer) than, up to, at most, no more than, within, <, ≤",
  over: "over, above, (?<!no )(?:more|greater) than, at least, upwards of, exceed(?:s|ed|ing)?, >, ≥",
}).map(([bound, phrases]) => [bound as Quantity["bound"], new RegExp(`${anyOf(phrases).source}$`)] as const);
export const CALENDAR: ReadonlySet<string> = new Set(["year", "month", "day", "weekday", "quarter"]);

const exact = (dimension: string, value: number): Quantity => ({ dimension, value, step: 0, written: value });
const wordAt = (tokens: Token[], at: number): string => tokens[at]?.plain ?? "";

function boundBefore(tokens: Token[], at: number): Quantity["bound"] {
  const lead = [at - 3, at - 2, at - 1].map((index) => wordAt(tokens, index)).join(" ");
  return BOUNDS.find(([, words]) => words.test(lead))?.[0];
}

function monthAt(tokens: Token[], at: number): number | undefined {
  const word = wordAt(tokens, at);
  if (word.length < 3 || !/^[A-Z]/.test(tokens[at]?.text ?? "")) return undefined;
  const month = MONTHS.findIndex((it) => it === word || (word.length <= 4 && it.startsWith(word))) + 1;
  if (month === 0) return undefined;
  // "May", "March" and "Jan" are other things too.
  const isDated = [at - 1, at + 1].some((near) => /^(?:\d|th$|st$|nd$|rd$)/.test(wordAt(tokens, near)));
  return isDated || (MONTHS.includes(word) && (at > 0 || word.length > 5)) ? month : undefined;
}

function readCalendar(tokens: Token[], at: number): Quantity[] | undefined {
  const word = wordAt(tokens, at);
  if (/^\d{4}-/.test(word))
    return word.split("-").map((part, index) => exact(["year", "month", "day"][index] ?? "", Number(part)));
  if (/^q[1-4]$/.test(word)) return [exact("quarter", Number(word[1]))];
  if (WEEKDAYS.includes(word)) return [exact("weekday", WEEKDAYS.indexOf(word))];
  const month = monthAt(tokens, at);
  return month === undefined ? undefined : [exact("month", month)];
}

function readUnit(tokens: Token[], at: number): (Unit & { next: number }) | undefined {
  for (const start of wordAt(tokens, at) === "-" ? [at + 1] : [at]) {
    for (let length = 3; length > 0; length -= 1) {
      const words = tokens.slice(start, start + length).map(({ plain }) => plain);
      const unit = UNITS.get(words.join("_"));
      if (unit && !/^[$€£¥]/.test(words[0] ?? "")) return { ...unit, next: start + words.length };
    }
  }
  return undefined;
}

/** "half", "two thirds", "one in five". */
function readShare(tokens: Token[], at: number, numeral: Numeral | undefined): QuantityMatch | undefined {
  const share = (part: number, next: number): QuantityMatch => ({
    quantities: [
      {
        dimension: "percent",
        value: 100 * part,
        step: 6,
        written: 100 * part,
        bound: boundBefore(tokens, at),
      },
    ],
    next,
  });
  const word = wordAt(tokens, at);
  if (word === "half" && !/^(?:first|second|the|-)$/.test(wordAt(tokens, at - 1))) return share(0.5, at + 1);
  if (!numeral && word !== "a") return undefined;
  const end = numeral?.next ?? at + 1;
  const after = wordAt(tokens, end) === "-" ? end + 1 : end;
  const name = wordAt(tokens, after).replace(/s$/, "");
  const parts = name === "quarter" ? 4 : (ORDINALS.get(name) ?? 0);
  const count = numeral?.value ?? 1;
  const standsAlone = after > end || /^(?:of|,|more|less|[a-z]+er|)$/.test(wordAt(tokens, after + 1));
  if (parts > 2 && count < parts && standsAlone) return share(count / parts, after + 1);
  const whole = numeral && name === "in" && count < 10 ? readNumeral(tokens, after + 1) : undefined;
  const isOdds = whole && whole.value > count && whole.value <= 1000 && !readUnit(tokens, whole.next);
  return isOdds && !monthAt(tokens, whole.next) ? share(count / whole.value, whole.next) : undefined;
}

function dimensionOfBare(tokens: Token[], at: number, { value, next, isOrdinal }: Numeral): string {
  const month = monthAt(tokens, at - 1) ?? monthAt(tokens, wordAt(tokens, next) === "of" ? next + 1 : next);
  if (month && value >= 1 && value <= 31) return "day";
  if (isOrdinal) return "ordinal";
  return /^(?:1[5-9]|20)\d\d$/.test(wordAt(tokens, at)) && next === at + 1 ? "year" : "count";
}

function readAmount(tokens: Token[], first: number): QuantityMatch | undefined {
  const prefix = UNITS.get(wordAt(tokens, first));
  const currency = prefix && CURRENCIES.has(prefix.dimension) && wordAt(tokens, first).length <= 3;
  const at = currency ? first + 1 : first;
  const numeral = readNumeral(tokens, at, currency);
  const share = currency ? undefined : readShare(tokens, at, numeral);
  if (share || !numeral) return share;
  const { next, step } = numeral;
  if (/^\d{3}0$/.test(wordAt(tokens, at)) && wordAt(tokens, next) === "s")
    return { quantities: [{ ...exact("year", numeral.value + 4.5), step: 10 }], next: next + 1 };
  const century = /^(?:19|20)\d\d$/.test(wordAt(tokens, at - 2)) && /^[-–/]$/.test(wordAt(tokens, at - 1));
  if (century && /^\d\d$/.test(wordAt(tokens, at)))
    return {
      quantities: [exact("year", Number(wordAt(tokens, at - 2).slice(0, 2) + wordAt(tokens, at)))],
      next,
    };
  const bare = dimensionOfBare(tokens, at, numeral);
  const own = currency ? { ...prefix, next } : numeral.isOrdinal ? undefined : readUnit(tokens, next);
  // The first end of "10 to 15%" takes the unit of the second.
  const isRange = !own && bare === "count" && /^(?:to|and|-|–)$/.test(wordAt(tokens, next));
  const far = isRange ? readNumeral(tokens, next + 1) : undefined;
  const unit = own ?? (far && readUnit(tokens, far.next));
  // A lone "one" is mostly a pronoun or an article.
  const isStressed = /^(?:only|just|exactly|had|has|were|was)$/.test(wordAt(tokens, at - 1));
  if (
    !unit &&
    wordAt(tokens, at) === "one" &&
    next === at + 1 &&
    (!isStressed || /^(?:of|point|time|-)$/.test(wordAt(tokens, next)))
  )
    return undefined;
  const [before, sign] = [tokens[first - 2], tokens[first - 1]];
  const isNegative =
    sign && /^[−-]$/.test(sign.text) && sign.end === tokens[first]?.start && before?.end !== sign.start;
  const written = isNegative ? -numeral.value : numeral.value;
  const factor = (unit?.factor ?? 1) * (far && far.step >= 1e6 && step <= 1 ? far.step : 1);
  const dimension = unit?.dimension ?? bare;
  const bound = CALENDAR.has(dimension) ? undefined : boundBefore(tokens, first);
  return {
    quantities: [{ dimension, value: written * factor, step: step * factor, written, bound }],
    next: own?.next ?? next,
  };
}

export function readQuantity(tokens: Token[], at: number): QuantityMatch | undefined {
  const word = wordAt(tokens, at);
  const multiple = MULTIPLES.get(word) ?? (word.endsWith("fold") ? cardinalOf(word.slice(0, -4)) : undefined);
  if (multiple && wordAt(tokens, at + 1) !== "-")
    return { quantities: [{ ...exact("times", multiple), step: multiple / 5 }], next: at + 1 };
  const rank = ORDINALS.get(word);
  const noun = wordAt(tokens, at + 1) === "-" ? at + 2 : at + 1;
  if (rank && wordAt(tokens, noun) === "quarter")
    return { quantities: [exact("quarter", rank)], next: noun + 1 };
  if (rank) return { quantities: [exact("ordinal", rank)], next: at + 1 };
  const dates = readCalendar(tokens, at);
  return dates ? { quantities: dates, next: at + 1 } : readAmount(tokens, at);
}

/** Whether a draft may say `said` where a finding has `found`: the same, rounded, or within a stated bound. */
export function agrees(said: Quantity, found: Quantity): boolean {
  if (said.dimension !== found.dimension) {
    const dimensions = [said.dimension, found.dimension];
    if (dimensions.includes("count") && said.written === found.written) return true;
    if (dimensions.includes("ordinal") && dimensions.includes("day")) return said.value === found.value;
    // "Halved" is "cut by 50%".
    const [times, percent] = said.dimension === "times" ? [said, found] : [found, said];
    const isChange = times.dimension === "times" && percent.dimension === "percent";
    return isChange && Math.abs(100 * Math.abs(times.value - 1) - percent.value) <= 3;
  }
  const [value, actual] = [said.value, found.value];
  const gap = Math.abs(value - actual);
  const size = Math.abs(actual);
  if (gap <= size * 1e-9) return !(said.bound && found.bound && isOpposed(said, found));
  if (said.bound === "over" && actual > value) return actual <= 2 * value && found.bound !== "under";
  if (said.bound === "under" && actual < value) return actual >= value / 2 && found.bound !== "over";
  if (said.bound === "about" && gap <= size / 10) return true;
  if (said.written !== said.value && gap <= size / 65 && said.written / value !== found.written / actual)
    return true;
  return gap <= (said.step / 2) * (1 + 1e-9) && gap <= size / 4;
}

/** Whether it is the ratio, the change in per cent or the difference between the only two amounts of their kind. */
export function followsFrom(said: Quantity, amounts: Quantity[]): boolean {
  return amounts.some((first) => {
    const [, second, third] = amounts.filter(({ dimension }) => dimension === first.dimension);
    if (!second || third || second === first) return false;
    const [ratio, gap] = [second.value / first.value, Math.abs(second.value - first.value)];
    const isShare = first.dimension === "percent";
    const results = [
      exact("times", ratio),
      exact("times", 1 / ratio),
      exact("percent", 100 * Math.abs(ratio - 1)),
      exact(isShare ? "points" : first.dimension, gap),
    ];
    return results.some((it) => it.dimension === said.dimension && agrees(said, it));
  });
}

function isOpposed(one: Quantity, other: Quantity): boolean {
  return one.bound !== other.bound && one.bound !== "about" && other.bound !== "about";
}

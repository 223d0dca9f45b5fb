const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const absolute = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

export const number = (value: number): string => whole.format(value);

export const short = (value: number): string => (value < 10_000 ? whole : compact).format(value);

export const plural = (count: number, noun: string): string =>
  `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** It never rounds to all or to nothing, which would deny that there is a rest. */
export function percent(part: number, all: number): string {
  if (part <= 0 || all <= 0) return "0%";
  if (part >= all) return "100%";
  const rounded = Math.min(99, Math.round((100 * part) / all));
  return rounded === 0 ? "<1%" : `${rounded}%`;
}

export const moment = (time: number | string): string => absolute.format(new Date(time));

export const sum = <Row>(rows: Row[], of: (row: Row) => number): number =>
  rows.reduce((total, row) => total + of(row), 0);

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function ago(time: number): string {
  const passed = Date.now() - time;
  const [unit, size] = UNITS.find(([, ms]) => passed >= ms) ?? [];
  return unit && size ? relative.format(-Math.floor(passed / size), unit) : "just now";
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const [unit, size] = UNITS.find(([, length]) => ms >= length) ?? UNITS[2];
  return `${(ms / size).toFixed(1)} ${{ day: "d", hour: "h", minute: "min" }[unit]}`;
}

/** The gateway's messages are written to follow a colon. */
export const sentence = (text: string): string =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]["”)]*$/.test(text) ? "" : ".");

/** "anthropic/claude-haiku-4-5" without its provider. */
export const modelName = (model: string): string => model.slice(model.lastIndexOf("/") + 1);

/** Characters that reverse the text after them could make an event read as its opposite. */
export const OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

export const visible = (text: string): string =>
  text.replace(OVERRIDES, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

/** For what a person must judge to the letter: every character that would not show is spelt out. */
export const exact = (text: string): string =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu,
    (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`,
  );

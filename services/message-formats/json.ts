// Lenient readers for other tools' JSON, in which any field may be absent, null or of another type.

import { isTooDeep } from "../ledger/depth.js";
import { canonicalJson, isObject, type JsonObject } from "../ledger/format/canonical.js";
import { corrects } from "./corrections.js";

export { isObject, type JsonObject };

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});

export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const objectsIn = (value: unknown): JsonObject[] => asList(value).filter(isObject);

/** Text that is not empty. Ids are numbers in some releases and text in others, so numbers count. */
export function asName(value: unknown): string | undefined {
  if (typeof value === "number") return String(value);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function asNumber(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** Text as it is and anything else as JSON, with sorted keys so that the file's key order plays no part. */
export function asText(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : canonicalJson(value);
}

const STRING_OR_LITERAL = /"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$)|NaN|-?Infinity|-?\d[\d.eE+-]*/gs;

/** Changes the numbers in JSON's text, and none in its strings. Python's NaN and Infinity count as numbers. */
export function replaceNumbers(json: string, replace: (number: string) => string): string {
  return json.replace(STRING_OR_LITERAL, (it) => (it.startsWith('"') ? it : replace(it)));
}

/** An id of over 53 bits would be rounded to another, so it becomes text. */
function withExactIntegers(json: string): string {
  if (!/\d{16}/.test(json)) return json;
  const exact = replaceNumbers(json, (it) =>
    /^-?\d+$/.test(it) && !Number.isSafeInteger(Number(it)) ? `"${it}"` : it,
  );
  return exact !== json && corrects() ? exact : json;
}

/** The object or array that text holds, else the value itself. */
export function unpacked(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    const held: unknown = JSON.parse(withExactIntegers(value));
    return isTooDeep(held) ? value : held;
  } catch {
    return value;
  }
}

/** Frameworks hand over class instances, dates and `undefined`, and the log takes only JSON. */
export function plain(value: unknown): unknown {
  const text = JSON.stringify(value, (_, it) => (typeof it === "bigint" ? String(it) : it));
  return text === undefined ? undefined : JSON.parse(text);
}

export function at(value: unknown, ...path: (string | number)[]): unknown {
  let found = value;
  for (const step of path) found = typeof step === "number" ? asList(found)[step] : asObject(found)[step];
  return found;
}

/** A file of a known format that breaks it. */
export class BrokenLog extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** The entries of a list that the format cannot do without. */
export function requiredObjects(value: unknown, field: string): JsonObject[] {
  if (!Array.isArray(value)) throw new BrokenLog(`${field} must be a list`);
  const index = value.findIndex((entry) => !isObject(entry));
  if (index >= 0) throw new BrokenLog(`${field}[${index}] must be an object`);
  return value;
}

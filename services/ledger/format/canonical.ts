import * as crypto from "node:crypto";
import { jsonBytes } from "./json-bytes.js";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** RFC 8785, in which numbers, strings and the order of keys are JavaScript's own. */
export function canonicalJson(value: unknown): string {
  return jsonBytes(value, "sorted").toString();
}

// The one-shot form is twice as fast on short input, but came only in Node 20.12.
export const sha256Hex: (data: string | Uint8Array) => string =
  typeof crypto.hash === "function"
    ? (data) => crypto.hash("sha256", data)
    : (data) => crypto.createHash("sha256").update(data).digest("hex");

export function canonicalSha256Hex(value: unknown): string {
  return sha256Hex(jsonBytes(value, "sorted"));
}

export function digestOfBytes(bytes: Uint8Array): string {
  // Joined, since a template would give a string of two pieces, which is two objects for as long as it is kept.
  return ["sha256:", sha256Hex(bytes)].join("");
}

export function digestOf(value: unknown): string {
  return digestOfBytes(jsonBytes(value, "sorted"));
}

import * as crypto from "node:crypto";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

// Every event is hashed in every service, so canonical JSON is written as bytes into one reused buffer.
// For an outline, building it as a string takes half as long again.
let output = Buffer.allocUnsafe(64 * 1024);
let length = 0;

const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Also leaves room for the punctuation that may follow, at any depth that an event may have. */
function reserve(bytes: number): void {
  if (length + bytes + 256 <= output.length) return;
  output = Buffer.concat([output.subarray(0, length)], 2 * (length + bytes + 256));
}

function writeJson(json: string): void {
  reserve(3 * json.length);
  length += output.write(json, length);
}

/** Most strings are short names that need no escapes. */
function writeString(text: string): void {
  let plain = text.length <= 80;
  reserve(82);
  const bytes = output;
  let end = length;
  bytes[end++] = QUOTE;
  for (let index = 0; plain && index < text.length; index += 1) {
    const code = text.charCodeAt(index);
    plain = code >= 0x20 && code < 0x80 && code !== QUOTE && code !== BACKSLASH;
    bytes[end++] = code;
  }
  bytes[end++] = QUOTE;
  if (plain) length = end;
  else writeJson(JSON.stringify(text));
}

/** The built-in sort costs more than all else for the handful of keys that most objects have. */
function sortedKeys(value: object): string[] {
  const keys = Object.keys(value);
  if (keys.length > 16) return keys.sort();
  for (let next = 1; next < keys.length; next += 1) {
    const key = keys[next] as string;
    let place = next;
    for (; place > 0 && (keys[place - 1] as string) > key; place -= 1)
      keys[place] = keys[place - 1] as string;
    keys[place] = key;
  }
  return keys;
}

function hasOnlyNumbers(value: unknown): boolean {
  return Array.isArray(value) ? value.every(hasOnlyNumbers) : typeof value === "number";
}

function write(value: unknown): void {
  if (typeof value === "string") {
    writeString(value);
    return;
  }
  // A seal's long lists of numbers have no keys to sort.
  if (typeof value !== "object" || value === null || (Array.isArray(value) && hasOnlyNumbers(value))) {
    writeJson(JSON.stringify(value) ?? "null");
    return;
  }
  reserve(0);
  const start = length + 1;
  if (Array.isArray(value)) {
    output[length++] = OPEN_ARRAY;
    for (const element of value) {
      if (length > start) output[length++] = COMMA;
      write(element);
    }
    output[length++] = CLOSE_ARRAY;
    return;
  }
  output[length++] = OPEN_OBJECT;
  for (const key of sortedKeys(value)) {
    const field = (value as JsonObject)[key];
    if (field === undefined) continue;
    if (length > start) output[length++] = COMMA;
    writeString(key);
    output[length++] = COLON;
    write(field);
  }
  output[length++] = CLOSE_OBJECT;
}

/** RFC 8785, in which numbers, strings and the order of keys are JavaScript's own. Valid until the next call. */
function canonicalBytes(value: unknown): Uint8Array {
  length = 0;
  write(value);
  return new Uint8Array(output.buffer, output.byteOffset, length);
}

export function canonicalJson(value: unknown): string {
  const { length: size } = canonicalBytes(value);
  return output.toString("utf8", 0, size);
}

// The one-shot form is twice as fast on short input, but came only in Node 20.12.
export const sha256Hex: (data: string | Uint8Array) => string =
  typeof crypto.hash === "function"
    ? (data) => crypto.hash("sha256", data)
    : (data) => crypto.createHash("sha256").update(data).digest("hex");

export function canonicalSha256Hex(value: unknown): string {
  return sha256Hex(canonicalBytes(value));
}

export function digestOf(value: unknown): string {
  return `sha256:${canonicalSha256Hex(value)}`;
}

// Writes the JSON of `JSON.stringify` as UTF-8, in a third of its time. Every hash and envelope passes through here.
const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Up to this length, copying characters one by one beats a call into Node. */
const SHORT = 40;
const LONG = 128;
const LONGEST_ESCAPE = 6;
const ESCAPES = Array.from({ length: 256 }, (_, byte) =>
  byte < 0x20 || byte === QUOTE || byte === BACKSLASH
    ? Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1))
    : undefined,
);

/** An object whose JSON is already written, as `latin1` bytes, with some more fields. Neither may be empty. */
export class WrittenJson {
  constructor(
    readonly latin1: string,
    readonly more: object,
  ) {}
}

const [FIRST_BYTES, MOST_KEPT_BYTES] = [128 * 1024, 32 * 1024 * 1024];
/** The output starts behind this much room for the JSON of the last long text. */
const LAST_LONG_BYTES = 64 * 1024;
const lastLong = { text: "", bytes: 0 };
let output: Buffer;
let words: DataView;
let length = 0;

function use(bytes: Buffer): void {
  output = bytes;
  words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
use(Buffer.allocUnsafe(FIRST_BYTES));

/** Also leaves room for the punctuation that may follow, at any depth that an event may have. */
function reserve(bytes: number): void {
  if (length + bytes + 256 <= output.length) return;
  use(Buffer.concat([output.subarray(0, length)], 2 * (length + bytes + 256)));
}

function writeJson(json: string): void {
  reserve(3 * json.length);
  length += output.write(json, length);
}

/** Writes nothing unless the text is ASCII that needs no escape, as most names are. */
function writePlain(text: string): boolean {
  const bytes = output;
  let end = length;
  bytes[end++] = QUOTE;
  for (let index = 0; index < text.length; index += 1) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code >= 0x80 || code === QUOTE || code === BACKSLASH) return false;
    bytes[end++] = code;
  }
  bytes[end++] = QUOTE;
  length = end;
  return true;
}

/** Whether any of four bytes is below a space, a quote or a backslash: each test borrows into that byte's top bit. */
function needsEscape(word: number): boolean {
  const borrows =
    (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return (borrows & ~word & 0x80808080) !== 0;
}

/** The UTF-8 is laid far enough ahead that its escaped copy never catches up with it. */
function writeEscaped(text: string): void {
  const [bytes, view] = [output, words];
  let from = length + LONGEST_ESCAPE * text.length + 8;
  const to = from + bytes.write(text, from);
  let end = length;
  bytes[end++] = QUOTE;
  while (from < to) {
    for (; from + 4 <= to && !needsEscape(view.getInt32(from, true)); from += 4, end += 4)
      view.setInt32(end, view.getInt32(from, true), true);
    while (from < to) {
      const byte = bytes[from++] as number;
      const escaped = ESCAPES[byte];
      if (escaped === undefined) {
        bytes[end++] = byte;
        continue;
      }
      for (let index = 0; index < escaped.length; index += 1) bytes[end++] = escaped[index] as number;
      break;
    }
  }
  bytes[end++] = QUOTE;
  length = end;
}

/** A turn is written for its hash and at once again for its envelope, so the last long text is not escaped twice. */
function writeLong(text: string): void {
  const start = length;
  if (text === lastLong.text) {
    output.copyWithin(start, 0, lastLong.bytes);
    length += lastLong.bytes;
    return;
  }
  writeEscaped(text);
  if (length - start > LAST_LONG_BYTES) return;
  output.copyWithin(0, start, length);
  lastLong.text = text;
  lastLong.bytes = length - start;
}

function writeString(text: string): void {
  reserve((LONGEST_ESCAPE + 3) * text.length + 16);
  if (text.length <= SHORT && writePlain(text)) return;
  // UTF-8 cannot hold half a surrogate pair, which JSON escapes.
  if (!text.isWellFormed()) writeJson(JSON.stringify(text));
  else if (text.length < LONG) writeEscaped(text);
  else writeLong(text);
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
  return Array.isArray(value) ? value.length > 0 && value.every(hasOnlyNumbers) : typeof value === "number";
}

function write(value: unknown, sorted: boolean): void {
  if (typeof value === "string") {
    writeString(value);
    return;
  }
  // A seal's long lists of numbers have no keys to sort.
  if (typeof value !== "object" || value === null || hasOnlyNumbers(value)) {
    writeJson(JSON.stringify(value) ?? "null");
    return;
  }
  if (value instanceof WrittenJson) {
    reserve(value.latin1.length);
    const brace = length + output.write(value.latin1, length, "latin1") - 1;
    length = brace;
    write(value.more, sorted);
    output[brace] = COMMA;
    return;
  }
  reserve(0);
  const start = length + 1;
  if (Array.isArray(value)) {
    output[length++] = OPEN_ARRAY;
    for (const element of value) {
      if (length > start) output[length++] = COMMA;
      write(element, sorted);
    }
    output[length++] = CLOSE_ARRAY;
    return;
  }
  output[length++] = OPEN_OBJECT;
  for (const key of sorted ? sortedKeys(value) : Object.keys(value)) {
    const field = (value as Record<string, unknown>)[key];
    if (field === undefined) continue;
    if (length > start) output[length++] = COMMA;
    writeString(key);
    output[length++] = COLON;
    write(field, sorted);
  }
  output[length++] = CLOSE_OBJECT;
}

/** For plain JSON values. The bytes are valid until the next call. */
export function jsonBytes(value: unknown, keys: "sorted" | "as-given"): Buffer {
  if (output.length > MOST_KEPT_BYTES) use(Buffer.concat([output], FIRST_BYTES));
  length = LAST_LONG_BYTES;
  write(value, keys === "sorted");
  return output.subarray(LAST_LONG_BYTES, length);
}

// Splits a file into records: the lines of JSON Lines, the entries of an array, or whole documents.
import { isUtf8 } from "node:buffer";
import { parse as parseYaml } from "yaml";
import { displayName, isBlank, MAX_WHOLE_FILE_BYTES, NOT_UTF8, readChunks } from "../io/text-file.js";
import { isTooDeep, TOO_DEEP } from "../ledger/depth.js";
import { MAX_BAD_RECORDS, TOO_MANY_BAD } from "../ledger/sizes.js";
import { BrokenLog, replaceNumbers } from "../message-formats/json.js";

export interface SourceRecord {
  line: number;
  value: unknown;
}

export interface Source {
  file: string;
  records: SourceRecord[];
  /** `cutOff` is what a writer that has not finished leaves at the end. */
  unreadable: { line: number; problem: string; cutOff: boolean }[];
}

interface Piece {
  line: number;
  bytes: Buffer;
  last?: boolean;
}

const [LF, CR, SPACE, QUOTE, COMMA, BACKSLASH] = [10, 13, 32, 34, 44, 92];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];
const MAX_FILE_BYTES = 4 * MAX_WHOLE_FILE_BYTES;
/** Text before the first record, such as a banner, may be this long. */
const HEAD_BYTES = 64 * 1024;
const CASSETTE = /^interactions:/m;

// trim() also takes the byte order mark inside files that were joined.
const textOf = (bytes: Buffer): string => bytes.toString().trim();

/** Python writes NaN and Infinity, which JSON lacks. They are read as null. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error;
    return JSON.parse(replaceNumbers(text, (it) => (/\d/.test(it) ? it : "null")));
  }
}

function isJsonContainer({ bytes }: Piece): boolean {
  try {
    return /^[[{]/.test(textOf(bytes)) && Boolean(parseJson(textOf(bytes)));
  } catch {
    return false;
  }
}

const hasText = (line: Buffer): boolean =>
  line.length > 4 ? line.some((byte) => byte > SPACE) : !["", "\x1a"].includes(textOf(line));

function* lines(bytes: Buffer): Generator<Piece> {
  const ending = bytes.includes(LF) ? LF : CR;
  for (let start = 0, line = 1; start < bytes.length; line += 1) {
    const found = bytes.indexOf(ending, start);
    const end = found < 0 ? bytes.length : found;
    const piece = isBlank(bytes, start, end) ? undefined : bytes.subarray(start, end);
    if (piece && hasText(piece)) yield { line, bytes: piece };
    start = end + 1;
  }
}

function* withLastMarked(pieces: Iterable<Piece>): Generator<Piece> {
  let held: Piece | undefined;
  for (const piece of pieces) {
    if (held) yield held;
    held = piece;
  }
  if (held) yield { ...held, last: true };
}

/** The top-level values, or with `depth` 1 the entries of a top-level array, by counting brackets. */
function* values(bytes: Buffer, depth: 0 | 1): Generator<Piece> {
  let [level, line, inString] = [0, 1, false];
  let open: { start: number; line: number } | undefined;
  for (let index = 0; index < bytes.length; index += 1) {
    const byte = bytes[index] as number;
    if (byte === LF) line += 1;
    if (inString) {
      if (byte === BACKSLASH) index += 1;
      else if (byte === QUOTE) inString = false;
      continue;
    }
    const closes = byte === CLOSE_LIST || byte === CLOSE_OBJECT;
    if (level === depth && (byte === COMMA || closes)) {
      if (open) yield { line: open.line, bytes: bytes.subarray(open.start, index) };
      open = undefined;
    } else if (byte > SPACE && (level >= depth || byte !== OPEN_LIST)) {
      open ??= { start: index, line };
    }
    if (byte === QUOTE) inString = true;
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) level += 1;
    else if (closes && level > 0 && --level === depth && open) {
      yield { line: open.line, bytes: bytes.subarray(open.start, index + 1) };
      open = undefined;
    }
  }
  if (open) yield { line: open.line, bytes: bytes.subarray(open.start), last: true };
  else if (level > 0) yield { line, bytes: Buffer.from("["), last: true };
}

function piecesOf(bytes: Buffer): Iterable<Piece> {
  const head: Piece[] = [];
  for (const piece of lines(bytes)) if (head.push(piece) === 8) break;
  const start = head[0] ? textOf(head[0].bytes.subarray(0, 256)) : "";
  const isIndented = /^(\[\s*$|\{\s*$|\[\s*[[{])/.test(start) && !(head[0] && isJsonContainer(head[0]));
  // An indented line is inside a document, even if it parses alone.
  const standsAlone = (piece: Piece) => (piece.bytes[0] ?? 0) > SPACE && isJsonContainer(piece);
  if (head.length > 1 && !isIndented && head.some(standsAlone)) return withLastMarked(lines(bytes));
  if (!/^[[{]/.test(start)) return [];
  if (!start.startsWith("[")) return values(bytes, 0);
  const [, second] = values(bytes, 0);
  return values(bytes, second ? 0 : 1);
}

function keep(source: Source, { line, bytes }: Piece, value: unknown): void {
  const problem = isUtf8(bytes) ? isTooDeep(value) && TOO_DEEP : NOT_UTF8;
  if (problem) source.unreadable.push({ line, problem, cutOff: false });
  else source.records.push({ line, value });
}

function parseInto(source: Source, { line, bytes, last = false }: Piece): void {
  const text = textOf(bytes);
  try {
    keep(source, { line, bytes }, parseJson(text));
  } catch (error) {
    // The parser's own message quotes the text, which may be private.
    const position = Number(/position (\d+)/.exec(String(error))?.[1] ?? 0);
    const cutOff = last && (position >= text.length || /end of JSON/.test(String(error)));
    const problem = cutOff ? "the JSON ends early, and may be cut off" : "not valid JSON";
    source.unreadable.push({ line: line + text.slice(0, position).split("\n").length - 1, problem, cutOff });
  }
}

export async function readSource(path: string): Promise<Source> {
  const source: Source = { file: displayName(path), records: [], unreadable: [] };
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of readChunks(path)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new BrokenLog("the file is over the limit of 1 GiB");
    if (size >= HEAD_BYTES && size - chunk.length < HEAD_BYTES) {
      // A folder may hold large files of other kinds, which need not be read to their end.
      const head = Buffer.concat(chunks, HEAD_BYTES).toString();
      if (!/^\s*[[{]/m.test(head) && !CASSETTE.test(head)) return source;
    }
  }
  const bytes = Buffer.concat(chunks);
  if (!CASSETTE.test(bytes.toString("utf8", 0, HEAD_BYTES))) {
    for (const piece of piecesOf(bytes)) {
      parseInto(source, piece);
      const [first] = source.unreadable;
      if (!first || source.unreadable.length <= MAX_BAD_RECORDS) continue;
      const problem = `${first.problem}; ${TOO_MANY_BAD}`;
      return { ...source, records: [], unreadable: [{ ...first, problem }] };
    }
    return source;
  }
  const text = bytes.toString().replace(/\r\n?/g, "\n");
  try {
    keep(source, { line: 1, bytes }, isUtf8(bytes) && parseYaml(text, { logLevel: "error" }));
  } catch (error) {
    const line = Number(/at line (\d+)/.exec(String(error))?.[1] ?? 1);
    source.unreadable.push({ line, problem: "not valid YAML", cutOff: false });
  }
  return source;
}

// A row is a record as one line of JSON that needs no schema registry. The archive and backups hold rows, and so
// does a log for what has shrunk or was restored. See docs/format.md.
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { isTreeHash } from "../ledger/format/merkle.js";
import type { Decoded, RawRecord, RowState } from "./log.js";

/** No run has this name, so a reader of some runs and the control records is spared what was erased. */
export const ERASED_KEY = "";

const STATES: readonly unknown[] = ["whole", "outline", "unreadable", "erased"] satisfies RowState[];
/** A quote inside a name is escaped, so the first of these ends the part that says where the record lies. */
const STATE_FIELD = Buffer.from(',"state":"');

const DAMAGED: Decoded = { problem: "its row is damaged" };

type Place = Pick<RawRecord, "offset" | "loggedAt" | "key">;

export function rowOf(
  partition: number,
  { offset, loggedAt, key }: Place,
  state: RowState,
  rest: JsonObject,
): RawRecord {
  const line = JSON.stringify({ partition, offset, loggedAt, run: key, state, ...rest });
  return { offset, loggedAt, key, state, bytes: Buffer.from(line) };
}

export function erasedRow(partition: number, offset: number, leaf: string): RawRecord {
  const state = "erased";
  const line = JSON.stringify({ partition, offset, state, leaf });
  return { offset, loggedAt: 0, key: ERASED_KEY, state, bytes: Buffer.from(line) };
}

function parse(text: string): JsonObject | undefined {
  try {
    const value = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Reads only where it lies, which is all that most readers ask of most rows. Undefined if it is no row. */
export function recordOfRow(bytes: Buffer): RawRecord | undefined {
  const field = bytes.indexOf(STATE_FIELD);
  const end = field < 0 ? 0 : bytes.indexOf('"', field + STATE_FIELD.length) + 1;
  const { offset, loggedAt = 0, run = ERASED_KEY, state } = parse(`${bytes.toString("utf8", 0, end)}}`) ?? {};
  if (typeof offset !== "number" || typeof loggedAt !== "number" || !STATES.includes(state)) return undefined;
  return run === null || typeof run === "string"
    ? { offset, loggedAt, key: run, state: state as RowState, bytes }
    : undefined;
}

export function decodeRow(partition: number, { offset, loggedAt, key, state, bytes }: RawRecord): Decoded {
  const row = parse(bytes.toString());
  // Other tools read the whole line, and must find in it what we did.
  if (row?.partition !== partition || row.offset !== offset || row.state !== state) return DAMAGED;
  if (state === "erased")
    return isTreeHash(row.leaf) && Object.keys(row).length === 4 ? { value: undefined } : DAMAGED;
  if (row.run !== key || row.loggedAt !== loggedAt) return DAMAGED;
  return state === "unreadable" ? { value: row.event, problem: String(row.problem) } : { value: row.event };
}

export function leafOfRow({ bytes }: RawRecord): string {
  return String(parse(bytes.toString())?.leaf);
}

/** The leaf of an unreadable record is taken over the bytes that its producer sent. */
export function loggedBytes({ state, bytes }: RawRecord): Buffer {
  return state === "unreadable" ? Buffer.from(String(parse(bytes.toString())?.bytes), "base64") : bytes;
}

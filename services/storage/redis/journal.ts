// A journal chunk: a run's records from one batch, each behind its offset, time and length.
import type { RawRecord } from "../log.js";
import { MOST_JOURNAL_BYTES } from "../state.js";
import type { Keys } from "./keys.js";
import type { RedisLink } from "./link.js";

const HEADER = 20;

export function packChunk(records: RawRecord[]): Buffer {
  const chunk = Buffer.allocUnsafe(records.reduce((size, { bytes }) => size + HEADER + bytes.length, 0));
  let position = 0;
  for (const { offset, loggedAt, bytes } of records) {
    chunk.writeDoubleBE(offset, position);
    chunk.writeDoubleBE(loggedAt, position + 8);
    chunk.writeUInt32BE(bytes.length, position + 16);
    chunk.set(bytes, position + HEADER);
    position += HEADER + bytes.length;
  }
  return chunk;
}

/** In log order. Chunks overlap where a script failed part-way and the batch was then cut differently. */
function unpackChunks(run: string, chunks: Buffer[]): RawRecord[] {
  const records = new Map<number, RawRecord>();
  for (const chunk of chunks) {
    for (let position = 0; position < chunk.length; ) {
      const offset = chunk.readDoubleBE(position);
      const end = position + HEADER + chunk.readUInt32BE(position + 16);
      const bytes = chunk.subarray(position + HEADER, end);
      records.set(offset, { offset, loggedAt: chunk.readDoubleBE(position + 8), key: run, bytes });
      position = end;
    }
  }
  return [...records.values()].sort((a, b) => a.offset - b.offset);
}

/** Looking through this many chunks costs less than any fetch from the log. */
const FEW_CHUNKS = 256;

export async function readJournal(
  link: RedisLink,
  keys: Keys,
  run: string,
  [from, to]: [number, number] = [0, Number.MAX_SAFE_INTEGER],
): Promise<RawRecord[]> {
  // Release 1 journalled runs of any size.
  const bounds = [Math.max(FEW_CHUNKS, to - from), 2 * MOST_JOURNAL_BYTES];
  return unpackChunks(
    run,
    (await link.script("journalBuffer", [keys.journal(run)], [from, ...bounds])) ?? [],
  );
}

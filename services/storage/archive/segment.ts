// A segment is a stretch of one partition as gzipped JSON Lines. Its rows are grouped by run into blocks, each a gzip
// member of its own, so any tool reads the whole file, and its index lets us fetch one run's block alone.
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { z } from "zod";
import { count } from "../../ledger/fields.js";
import { sha256Hex } from "../../ledger/format/canonical.js";
import { append } from "../../ledger/lists.js";
import type { RawRecord } from "../log.js";
import { recordOfRow } from "../rows.js";

/** Of rows, before compression. A reader of the whole log holds one segment at a time. */
export const SEGMENT_BYTES = 16 * 1024 * 1024;
/** Twice gzip's window, past which a larger block compresses little better. */
const BLOCK_BYTES = 64 * 1024;
/** A segment ends with the row that fills it, so no block of ours comes near this. */
const MOST_BLOCK_BYTES = 8 * SEGMENT_BYTES;
const NEWLINE = Buffer.from("\n");

const blockSchema = z.object({ at: count, length: count, sha256: z.string(), keys: z.array(z.string()) });
export const indexSchema = z.object({ blocks: z.array(blockSchema) });
export type Block = z.infer<typeof blockSchema>;

/** Short, since a collision only costs a block. */
export const indexKeyOf = (key: string | null): string =>
  key === null ? "control" : sha256Hex(key).slice(0, 8);

function blocksOf(rows: RawRecord[]): RawRecord[][][] {
  const byKey = new Map<string | null, RawRecord[]>();
  for (const row of rows) append(byKey, row.key, row);
  // Every reader of a run wants the control records too, and hardly any wants what was erased.
  const blocks = [...byKey].flatMap(([key, own]) => (key ? [] : [[own]]));
  let size = BLOCK_BYTES;
  for (const [key, own] of byKey) {
    if (!key) continue;
    if (size >= BLOCK_BYTES) {
      blocks.push([]);
      size = 0;
    }
    blocks.at(-1)?.push(own);
    size += own.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }
  return blocks;
}

export async function packSegment(rows: RawRecord[]): Promise<{ data: Buffer; index: Buffer }> {
  const members: Buffer[] = [];
  const blocks: Block[] = [];
  let at = 0;
  for (const groups of blocksOf(rows)) {
    const member = await promisify(gzip)(
      Buffer.concat(groups.flat().flatMap(({ bytes }) => [bytes, NEWLINE])),
    );
    const keys = groups.map((own) => indexKeyOf(own[0]?.key ?? null));
    blocks.push({ at, length: member.length, sha256: sha256Hex(member), keys });
    members.push(member);
    at += member.length;
  }
  return { data: Buffer.concat(members), index: Buffer.from(JSON.stringify({ blocks })) };
}

/** Undefined if it is not the block that the index describes. */
export async function unpackBlock(member: Buffer, block: Block): Promise<RawRecord[] | undefined> {
  if (sha256Hex(member) !== block.sha256) return undefined;
  const text = await promisify(gunzip)(member, { maxOutputLength: MOST_BLOCK_BYTES }).catch(() => undefined);
  if (!text) return undefined;
  const rows: RawRecord[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf(NEWLINE, start);
    const row = end < 0 ? undefined : recordOfRow(text.subarray(start, end));
    // An index that left a run out would hide it from everyone who reads only that run.
    if (!row || (row.key !== rows.at(-1)?.key && !block.keys.includes(indexKeyOf(row.key)))) return undefined;
    rows.push(row);
    start = end + 1;
  }
  return rows;
}

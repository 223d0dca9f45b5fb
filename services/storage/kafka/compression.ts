// Kafka's four codecs, with a bound on what one batch may expand to.
import { createRequire } from "node:module";
import { gunzipSync } from "node:zlib";
import { Decompress } from "fzstd";
import { messageOf } from "../../ledger/errors.js";

export const [GZIP, SNAPPY, LZ4, ZSTD] = [1, 2, 3, 4];

/** Every reader must skip the same batches, so this cannot be a setting. */
export const MOST_BATCH_BYTES = 64 * 1024 * 1024;

/** Java's client cuts a batch into snappy blocks behind this mark and two versions. librdkafka sends one bare block. */
const XERIAL_MARK = Buffer.from("82534e4150505900", "hex");
const XERIAL_HEAD_BYTES = 16;
const LZ4_BEST_RATIO = 255;

const require = createRequire(import.meta.url);

function checkSize(bytes: number): void {
  if (bytes > MOST_BATCH_BYTES) throw new RangeError("the batch expands too far");
}

function snappyBlocks(stored: Buffer): Buffer[] {
  if (!XERIAL_MARK.equals(stored.subarray(0, XERIAL_MARK.length))) return [stored];
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEAD_BYTES; at < stored.length; ) {
    const end = at + 4 + stored.readUInt32BE(at);
    blocks.push(stored.subarray(at + 4, end));
    at = end;
  }
  return blocks;
}

/** A block starts with its expanded size, which the library allocates without question. */
function snappySize(block: Buffer): number {
  let size = 0;
  for (let at = 0, byte = 0x80; byte > 0x7f && at < 5; at += 1) {
    byte = block.readUInt8(at);
    size += (byte & 0x7f) * 128 ** at;
  }
  return size;
}

/** The library takes no limit, so the frame's blocks are measured first. Kafka reads no further than one frame. */
function boundedLz4Frame(stored: Buffer): Buffer {
  const flags = stored.readUInt8(4);
  const bytesIf = (flag: number, bytes: number): number => (flags & flag ? bytes : 0);
  const mostInBlock = 2 ** (8 + 2 * ((stored.readUInt8(5) >> 4) & 7));
  // The header may hold the content's size and a dictionary's id, and each block and the frame a checksum.
  let at = 7 + bytesIf(0x08, 8) + bytesIf(0x01, 4);
  let most = 0;
  for (let head = stored.readUInt32LE(at); head !== 0; head = stored.readUInt32LE(at)) {
    const size = head & 0x7fffffff;
    most += Math.min(mostInBlock, size * LZ4_BEST_RATIO);
    at += 4 + size + bytesIf(0x10, 4);
  }
  checkSize(most);
  return stored.subarray(0, at + 4 + bytesIf(0x04, 4));
}

function unzstd(stored: Buffer): Buffer {
  const blocks: Uint8Array[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    checkSize(size);
    blocks.push(block);
  }).push(stored, true);
  return Buffer.concat(blocks);
}

/** The native libraries are loaded at the first batch that needs them, since most ledgers have none. */
function expanderOf(codec: number): (stored: Buffer) => Buffer {
  if (codec === GZIP) return (stored) => gunzipSync(stored, { maxOutputLength: MOST_BATCH_BYTES });
  if (codec === ZSTD) return unzstd;
  if (codec === LZ4) {
    const { decompressFrameSync } = require("lz4-napi") as typeof import("lz4-napi");
    return (stored) => decompressFrameSync(boundedLz4Frame(stored));
  }
  if (codec !== SNAPPY) throw new Error(`a batch has compression codec ${codec}, which is unknown`);
  const { uncompressSync } = require("snappy") as typeof import("snappy");
  return (stored) => {
    const blocks = snappyBlocks(stored);
    checkSize(blocks.reduce((sum, block) => sum + snappySize(block), 0));
    return Buffer.concat(blocks.map((block) => uncompressSync(block) as Buffer));
  };
}

/** Undefined if the bytes are malformed or expand too far, which no retry could mend. */
export function decompress(codec: number, stored: Buffer): Buffer | undefined {
  if (codec === 0) return stored;
  const expand = expanderOf(codec);
  try {
    return expand(stored);
  } catch (error) {
    // A lack of memory says nothing about the batch, and other readers would not skip it.
    if (messageOf(error).includes("allocation failed")) throw error;
    return undefined;
  }
}

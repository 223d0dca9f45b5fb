// The fault tests read what Java's producer compresses. These are the batches that no broker of ours would store.
import { gzipSync } from "node:zlib";
import { crc32c } from "@node-rs/crc32";
import { compressFrameSync } from "lz4-napi";
import { compressSync } from "snappy";
import { expect, test } from "vitest";
import {
  decompress,
  GZIP,
  LZ4,
  MOST_BATCH_BYTES,
  SNAPPY,
  ZSTD,
} from "../../services/storage/kafka/compression.js";
import { decodeBatches, encodeBatch } from "../../services/storage/kafka/record-batch.js";

const MIB = 2 ** 20;
const repeated = (bytes, times) => Buffer.concat(Array(times).fill(bytes));

/** Each block repeats one byte 128 Ki times. */
function zstdOfZeros(mebibytes) {
  const [head, block, last] = ["28b52ffd0038", "02001000", "010000"].map((hex) => Buffer.from(hex, "hex"));
  return Buffer.concat([head, repeated(block, 8 * mebibytes), last]);
}

test.each([
  ["gzip", GZIP, (mebibytes) => repeated(gzipSync(Buffer.alloc(MIB)), mebibytes)],
  ["bare snappy", SNAPPY, (mebibytes) => compressSync(Buffer.alloc(mebibytes * MIB))],
  [
    "lz4",
    LZ4,
    (mebibytes) =>
      compressFrameSync(Buffer.alloc(mebibytes * MIB), { contentChecksum: true, blockChecksums: true }),
  ],
  ["zstd", ZSTD, zstdOfZeros],
])("%s is read, unless it is cut off or expands too far", (_, codec, zeros) => {
  expect(decompress(codec, zeros(2)).equals(Buffer.alloc(2 * MIB))).toBe(true);
  expect(decompress(codec, zeros(2).subarray(0, -9))?.length).toBeUndefined();
  expect(decompress(codec, zeros(MOST_BATCH_BYTES / MIB + 1))?.length).toBeUndefined();
});

test("a batch that cannot be expanded becomes one empty record, and the next batch is read", () => {
  const record = { key: "k", bytes: Buffer.from("value") };
  const [bad, good] = [encodeBatch([record, record], 0), encodeBatch([record], 0)];
  bad.writeInt16BE(LZ4, 21);
  bad.writeUInt32BE(crc32c(bad.subarray(21)), 17);
  good.writeBigInt64BE(2n);
  expect(decodeBatches({ batches: Buffer.concat([bad, good]), aborted: [] }, 0).records).toEqual([
    { offset: 1, loggedAt: 0, key: null, bytes: Buffer.alloc(0) },
    { offset: 2, loggedAt: 0, ...record },
  ]);
});

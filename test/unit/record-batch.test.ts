import { createRequire } from "node:module";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeBatches, encodeBatch } from "../../services/storage/kafka/record-batch.js";

const require = createRequire(import.meta.url);
const Decoder = require("kafkajs/src/protocol/decoder");
const decodeWithKafkajs = require("kafkajs/src/protocol/recordBatch/v0/decoder");

const sizes = fc.constantFrom(0, 1, 50, 63, 64, 8185, 8191, 8192, 70_000);
const record = fc.record({
  key: fc.option(fc.string({ unit: "grapheme", maxLength: 80, size: "max" })),
  bytes: sizes.map((size) => Buffer.alloc(size, size)),
});

test("kafkajs and our own reader both get back what was encoded", async () => {
  const property = fc.asyncProperty(
    fc.array(record, { minLength: 1, maxLength: 80, size: "max" }),
    async (records) => {
      const batches = encodeBatch(records, 1234);
      const brief = ({ key, bytes, value = bytes }) => [key?.toString() ?? null, value.length, value.at(-1)];
      expect((await decodeWithKafkajs(new Decoder(batches))).records.map(brief)).toEqual(records.map(brief));
      const ours = decodeBatches({ batches, aborted: [] }, 1);
      expect([ours.records.map(brief), ours.next]).toEqual([records.slice(1).map(brief), records.length]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a batch that is cut off waits for the next fetch, and a damaged one is an error", () => {
  const batches = encodeBatch([{ key: "k", bytes: Buffer.from("value") }], 0);
  expect(decodeBatches({ batches: batches.subarray(0, -1), aborted: [] }, 0)).toEqual({
    records: [],
    next: 0,
  });
  batches[batches.length - 2] ^= 1;
  expect(() => decodeBatches({ batches, aborted: [] }, 0)).toThrow("checksum");
});

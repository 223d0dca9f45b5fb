// Kafka's record batch, format 2. kafkajs's codec for it takes most of a producer's time and a sixth of a
// reader's, checks no CRC, and leaks an aborted record when two aborted transactions overlap.
import { crc32c } from "@node-rs/crc32";
import type { Batch, Outgoing, RawRecord } from "../log.js";
import { decompress, ZSTD } from "./compression.js";

/** Where each field of the header starts. */
const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTime: 27,
  maxTime: 35,
  producerId: 43,
  count: 57,
  records: 61,
};
const [CODEC, APPEND_TIME, TRANSACTIONAL, CONTROL] = [0x07, 0x08, 0x10, 0x20];
/** A record's lengths, offset, time, attributes and header count take no more than this. */
const RECORD_OVERHEAD = 24;

function varintSize(value: number): number {
  return value < 0 ? 1 : Math.ceil((33 - Math.clz32(value)) / 7);
}

export function encodeBatch(records: Outgoing[], now: number): Buffer {
  const keySizes = records.map(({ key }) => (key === null ? -1 : Buffer.byteLength(key)));
  const most = records.reduce(
    (sum, { bytes }, index) => sum + RECORD_OVERHEAD + bytes.length + (keySizes[index] as number),
    AT.records,
  );
  const buffer = Buffer.allocUnsafe(most);
  let position = AT.records;
  const varint = (value: number): void => {
    let rest = ((value << 1) ^ (value >> 31)) >>> 0;
    for (; rest > 0x7f; rest >>>= 7) buffer[position++] = (rest & 0x7f) | 0x80;
    buffer[position++] = rest;
  };
  for (const [index, { key, bytes, isTombstone }] of records.entries()) {
    const keySize = keySizes[index] as number;
    const sizes = varintSize(index) + varintSize(keySize) + varintSize(bytes.length);
    varint(3 + sizes + Math.max(0, keySize) + bytes.length);
    // No attributes, and the batch's own time.
    position = buffer.writeUInt16BE(0, position);
    varint(index);
    varint(keySize);
    if (key !== null) position += buffer.write(key, position);
    varint(isTombstone ? -1 : bytes.length);
    buffer.set(bytes, position);
    position += bytes.length;
    // No headers.
    varint(0);
  }
  // All ones says that there is no producer id, epoch or sequence.
  buffer.fill(0, 0, AT.producerId).fill(0xff, AT.producerId, AT.count);
  buffer.writeInt32BE(position - AT.leaderEpoch, AT.length);
  buffer.writeInt8(2, AT.magic);
  buffer.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  buffer.writeBigInt64BE(BigInt(now), AT.firstTime);
  buffer.writeBigInt64BE(BigInt(now), AT.maxTime);
  buffer.writeInt32BE(records.length, AT.count);
  buffer.writeUInt32BE(crc32c(buffer.subarray(AT.attributes, position)), AT.crc);
  return buffer.subarray(0, position);
}

const longAt = (buffer: Buffer, position: number): number => Number(buffer.readBigInt64BE(position));

/** Returns the bytes that they hold in memory. */
function readRecords(batch: Buffer, from: number, into: RawRecord[]): number {
  const attributes = batch.readInt16BE(AT.attributes);
  const body = decompress(attributes & CODEC, batch.subarray(AT.records));
  const baseOffset = longAt(batch, AT.baseOffset);
  const appendTime = attributes & APPEND_TIME ? longAt(batch, AT.maxTime) : undefined;
  if (!body) {
    // One empty record stands for the batch, so that it is reported as unreadable and the partition goes on.
    const offset = baseOffset + batch.readInt32BE(AT.lastOffsetDelta);
    const loggedAt = longAt(batch, AT.maxTime);
    if (offset >= from) into.push({ offset, loggedAt, key: null, bytes: Buffer.alloc(0) });
    return 0;
  }
  let position = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte > 0x7f; scale *= 128) {
      byte = body[position++] ?? 0;
      value += (byte & 0x7f) * scale;
    }
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  };
  for (let left = batch.readInt32BE(AT.count); left > 0; left -= 1) {
    const end = varint() + position++;
    const timeDelta = varint();
    const offset = baseOffset + varint();
    const keySize = varint();
    const key = keySize < 0 ? null : body.toString("utf8", position, position + keySize);
    position += Math.max(0, keySize);
    const size = Math.max(0, varint());
    const loggedAt = appendTime ?? longAt(batch, AT.firstTime) + timeDelta;
    if (offset >= from) into.push({ offset, loggedAt, key, bytes: body.subarray(position, position + size) });
    position = end;
  }
  return body.length;
}

export interface Fetched {
  /** Whole batches, and perhaps the start of one more. */
  batches: Buffer;
  aborted: { producerId: bigint; firstOffset: number }[];
}

export interface KafkaBatch extends Batch {
  /** Set if any of it was stored with zstd, which release 1 cannot read. */
  hasZstd?: true;
}

/** A megabyte of compressed batches can hold a thousand times as much. The rest is fetched again. */
const MOST_DECODED_BYTES = 16 * 1024 * 1024;

/** The committed records from `from` on. */
export function decodeBatches({ batches, aborted }: Fetched, from: number): KafkaBatch {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  const records: RawRecord[] = [];
  let next = from;
  let hasZstd = false;
  let decoded = 0;
  for (let rest = batches; rest.length >= AT.records && (decoded < MOST_DECODED_BYTES || next === from); ) {
    const size = AT.leaderEpoch + rest.readInt32BE(AT.length);
    if (size > rest.length) break;
    const batch = rest.subarray(0, Math.max(size, AT.records));
    rest = rest.subarray(batch.length);
    if (batch.readUInt32BE(AT.crc) !== crc32c(batch.subarray(AT.attributes))) {
      throw new Error(`the batch at offset ${next} fails its checksum`);
    }
    const lastOffset = longAt(batch, AT.baseOffset) + batch.readInt32BE(AT.lastOffsetDelta);
    for (let begun = ahead.at(-1); begun && begun.firstOffset <= lastOffset; begun = ahead.at(-1)) {
      aborting.add(begun.producerId);
      ahead.pop();
    }
    const attributes = batch.readInt16BE(AT.attributes);
    hasZstd ||= (attributes & CODEC) === ZSTD;
    const producerId = batch.readBigInt64BE(AT.producerId);
    if (attributes & CONTROL) aborting.delete(producerId);
    else if (!(attributes & TRANSACTIONAL && aborting.has(producerId)))
      decoded += readRecords(batch, from, records);
    next = Math.max(next, lastOffset + 1);
  }
  return hasZstd ? { records, next, hasZstd } : { records, next };
}

import { retrying } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
import type { Range } from "../../ledger/ranges.js";
import { type KafkaConnection, kafkaErrorType, PARTITION_FETCH_BYTES } from "./connection.js";
import type { KafkaBatch } from "./record-batch.js";

/** With one more attempt of at most five seconds, a command still fails within 15. */
export const PATIENCE_MS = 6000;

/** A short range asks for this much a record. Kafka sends at least one whole batch, however little is asked. */
const USUAL_RECORD_BYTES = 4096;

export function patiently<Result>(attempt: () => Promise<Result>): Promise<Result> {
  return retrying(Date.now() + PATIENCE_MS, attempt);
}

export function lostRecords(topic: string, partition: number, offset: number): LedgerError {
  return new LedgerError(
    "halted",
    `partition ${partition} of ${topic} no longer holds offset ${offset}: ` +
      "retention deleted records, or the topic was truncated or recreated",
  );
}

interface Reading {
  topic: string;
  partition: number;
  from: number;
  to: number;
  /** As for `Log.read`. */
  within?: readonly Range[] | undefined;
}

/** Reading past this many records costs about as much as one more fetch. */
const LEAST_SKIPPED = 64;

/** For rising offsets, the next stretch that is worth fetching. It is empty once nothing is left. */
function stretches({ from, to, within = [[from, to]] }: Reading): (offset: number) => [number, number] {
  const joined: Range[] = [];
  for (const [first, last] of within) {
    const before = joined.at(-1);
    if (before && first - before[1] <= LEAST_SKIPPED) before[1] = last;
    else joined.push([first, last]);
  }
  joined.reverse();
  return (offset) => {
    while ((joined.at(-1)?.[1] ?? Infinity) < offset) joined.pop();
    const [first, last] = joined.at(-1) ?? [to, to];
    return [Math.min(to, Math.max(offset, first)), Math.min(to, last + 1)];
  };
}

/** Reads `[from, to)`, fetching each batch while the one before is being used. */
export async function* readRange(
  connection: KafkaConnection,
  reading: Reading,
  mostBytes = PARTITION_FETCH_BYTES,
): AsyncGenerator<KafkaBatch> {
  const { topic, partition, from, to } = reading;
  const stretchFrom = stretches(reading);
  const fetchFrom = (wanted: number): Promise<KafkaBatch> | undefined => {
    const [offset, end] = stretchFrom(wanted);
    if (offset >= end) return undefined;
    const maxBytes = Math.min(mostBytes, (end - offset) * USUAL_RECORD_BYTES);
    const fetched = patiently(async () => {
      try {
        const batch = (await connection.fetch(topic, new Map([[partition, offset]]), { maxBytes })).get(
          partition,
        );
        if (batch && batch.next > offset) return batch;
      } catch (error) {
        throw kafkaErrorType(error) === "OFFSET_OUT_OF_RANGE" ? lostRecords(topic, partition, offset) : error;
      }
      throw new LedgerError(
        "unavailable",
        `Kafka gives nothing at offset ${offset} of ${topic}, partition ${partition}`,
      );
    });
    // The reader may stop before it awaits this one.
    fetched.catch(() => {});
    return fetched;
  };
  let ahead = fetchFrom(from);
  while (ahead) {
    const batch: KafkaBatch = await ahead;
    const { records, next } = batch;
    ahead = fetchFrom(next);
    yield {
      ...batch,
      records: next > to ? records.filter((record) => record.offset < to) : records,
      next: Math.min(next, to),
    };
  }
}

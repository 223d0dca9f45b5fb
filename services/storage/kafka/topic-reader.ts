import { retrying } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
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

/** Reads `[from, to)`, fetching each batch while the one before is being used. */
export async function* readRange(
  connection: KafkaConnection,
  { topic, partition, from, to }: { topic: string; partition: number; from: number; to: number },
  mostBytes = PARTITION_FETCH_BYTES,
): AsyncGenerator<KafkaBatch> {
  const fetchAt = (offset: number): Promise<KafkaBatch> => {
    const maxBytes = Math.min(mostBytes, (to - offset) * USUAL_RECORD_BYTES);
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
  let ahead = from < to ? fetchAt(from) : undefined;
  while (ahead) {
    const batch: KafkaBatch = await ahead;
    const { records, next } = batch;
    ahead = next < to ? fetchAt(next) : undefined;
    yield {
      ...batch,
      records: next > to ? records.filter((record) => record.offset < to) : records,
      next: Math.min(next, to),
    };
  }
}

import { pause, retrying } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
import type { Range } from "../../ledger/ranges.js";
import { type KafkaConnection, kafkaErrorType, PARTITION_FETCH_BYTES } from "./connection.js";
import type { KafkaBatch } from "./record-batch.js";

/** With one more attempt of the default five seconds, a command still fails within 15. */
export const PATIENCE_MS = 6000;

/** A short range asks for this much a record. Kafka sends at least one whole batch, however little is asked. */
const USUAL_RECORD_BYTES = 4096;

/** A broker answers at once from its own disk, but may give up on tiered storage when the fetch's wait is over. */
const FIRST_WAIT_MS = 500;
const RECHECK_WAITS_MS = [0, 500, 1000];

export function patiently<Result>(attempt: () => Promise<Result>): Promise<Result> {
  return retrying(Date.now() + PATIENCE_MS, attempt);
}

interface Position {
  topic: string;
  partition: number;
  offset: number;
}

/**
 * Follows an OFFSET_OUT_OF_RANGE, which a broker that has just lost or won the lead also gives on an intact log.
 * Rejects with "halted" if the records are gone.
 */
export async function checkHeld(
  connection: KafkaConnection,
  { topic, partition, offset }: Position,
): Promise<void> {
  for (const wait of RECHECK_WAITS_MS) {
    await pause(wait);
    await connection.leaders(topic, true);
    // The start of a log never moves back.
    if ((await connection.offset(topic, partition, "start")) > offset) break;
    try {
      await connection.fetch(topic, new Map([[partition, offset]]), { maxBytes: 1 });
      return;
    } catch (error) {
      if (kafkaErrorType(error) !== "OFFSET_OUT_OF_RANGE") throw error;
    }
  }
  throw new LedgerError(
    "halted",
    `partition ${partition} of ${topic} no longer holds offset ${offset}: ` +
      "retention deleted records, or the topic was truncated or recreated",
  );
}

/** Fetches from an offset that is known to be before the end. */
async function fetchHeld(connection: KafkaConnection, at: Position, maxBytes: number): Promise<KafkaBatch> {
  const { topic, partition, offset } = at;
  let waitMs = FIRST_WAIT_MS;
  const attempt = async (): Promise<KafkaBatch | undefined> => {
    const { batches, throttled } = await connection
      .fetch(topic, new Map([[partition, offset]]), { maxBytes, waitMs })
      .catch(async (error) => {
        if (kafkaErrorType(error) === "OFFSET_OUT_OF_RANGE") await checkHeld(connection, at);
        throw error;
      });
    const batch = batches.get(partition);
    if (batch && batch.next > offset) return batch;
    if (throttled) return undefined;
    waitMs = Math.max(waitMs, connection.settings.requestTimeoutMs);
    throw new LedgerError(
      "unavailable",
      `Kafka gives nothing at offset ${offset} of ${topic}, partition ${partition}`,
    );
  };
  // Throttling is no outage, so it uses up no patience. The connection itself waits it out.
  for (;;) {
    const batch = await patiently(attempt);
    if (batch) return batch;
  }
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
    const fetched = fetchHeld(connection, { topic, partition, offset }, maxBytes);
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

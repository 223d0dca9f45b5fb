import type { Batch, RawRecord } from "../log.js";
import type { FetchedPartition } from "./internals.js";

const EMPTY = Buffer.alloc(0);

/** The committed records of a fetch from `from`. kafkajs's own filter leaks when two aborted transactions overlap. */
export function committedBatch({ messages, abortedTransactions }: FetchedPartition, from: number): Batch {
  const ahead = (abortedTransactions ?? [])
    .map(({ producerId, firstOffset }) => ({ producerId, firstOffset: Number(firstOffset) }))
    .sort((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<string>();
  const records: RawRecord[] = [];
  let next = from;
  for (const message of messages) {
    const offset = Number(message.offset);
    for (let last = ahead.at(-1); last && last.firstOffset <= offset; last = ahead.at(-1)) {
      aborting.add(last.producerId);
      ahead.pop();
    }
    const { producerId, inTransaction } = message.batchContext;
    if (message.isControlRecord) aborting.delete(producerId);
    if (offset < from) continue;
    next = offset + 1;
    if (message.isControlRecord || (inTransaction && aborting.has(producerId))) continue;
    const key = message.key?.toString() ?? null;
    records.push({ offset, loggedAt: Number(message.timestamp), key, bytes: message.value ?? EMPTY });
  }
  return { records, next };
}

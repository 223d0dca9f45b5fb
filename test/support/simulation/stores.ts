// The real log and state store that a simulation runs on, and the way to flush each store.
import { openBackend } from "../../../services/runtime/open-backend.js";
import { scratch } from "../cli.js";
import { flushState } from "../flush-state.js";

export async function embeddedStores() {
  const where = { ledger: scratch() };
  const { log, state, close } = await openBackend(where, "write");
  return { log, state, flush: () => flushState(where), close };
}

/** The Redis store of the Kafka ledger at `where`. It keeps journals of runs, which the embedded store does not. */
export async function embeddedLogAndRedis(where) {
  const { log, close } = await embeddedStores();
  const kafka = await openBackend(where, "write");
  const flush = () => flushState(where);
  return { log, state: kafka.state, flush, close: () => Promise.all([close(), kafka.close(), flush()]) };
}

/** Multiplies the offsets. Transactions leave such gaps in Kafka, and they split a run's stub into many spans. */
export function withGaps(log, stride) {
  return Object.assign(Object.create(log), {
    end: async (partition) => (await log.end(partition)) * stride,
    async *read(partition, from, to, keys) {
      for await (const batch of log.read(partition, Math.ceil(from / stride), Math.ceil(to / stride), keys)) {
        const records = batch.records.map((record) => ({ ...record, offset: record.offset * stride }));
        yield { records, next: Math.min(batch.next * stride, to) };
      }
    },
  });
}

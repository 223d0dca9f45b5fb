// The real log and state store that a simulation runs on, and the way to flush each store.
import { openBackend } from "../../../services/runtime/open-backend.js";
import { resolveTarget } from "../../../services/runtime/settings.js";
import { RedisLink } from "../../../services/storage/redis/link.js";
import { RedisStore } from "../../../services/storage/redis/store.js";
import { scratch } from "../cli.js";
import { flushState } from "../flush-state.js";
import { freshLedger, prefixOf } from "../ledgers.js";

export async function embeddedStores() {
  const where = { ledger: scratch() };
  const { log, state, close } = await openBackend(where, "write");
  return { log, state, flush: () => flushState(where), close };
}

/** Redis keeps a journal of each active run, which the embedded store does not. */
export async function embeddedLogAndRedis() {
  const { log, close } = await embeddedStores();
  const where = freshLedger("kafka");
  const state = new RedisStore(
    new RedisLink(resolveTarget(where).redis),
    prefixOf(where),
    log.created.ledger,
  );
  const flush = () => flushState(where);
  return { log, state, flush, close: () => Promise.all([close(), state.close(), flush()]) };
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

// A broker answers a connection's requests one at a time, each after its replication. So the small batches of
// one turn of the event loop share a request, whatever their partitions.
import { type Broker, errorOf, type PartitionBatch, sendProduce } from "./internals.js";

/** A request takes no further batch from this size on. */
const ENOUGH_BYTES = 64 * 1024;

interface Request {
  topic: string;
  batches: PartitionBatch[];
  bytes: number;
  errorCodes: Promise<Map<number, number>>;
}

const gathering = new WeakMap<Broker, Request>();

function open(broker: Broker, topic: string, timeoutMs: number): Request {
  const batches: PartitionBatch[] = [];
  const errorCodes = new Promise(setImmediate).then(() => {
    if (gathering.get(broker) === request) gathering.delete(broker);
    return sendProduce(broker, { topic, batches, timeoutMs });
  });
  const request: Request = { topic, batches, bytes: 0, errorCodes };
  gathering.set(broker, request);
  return request;
}

function takes(request: Request, topic: string, { partition, batch }: PartitionBatch): boolean {
  return (
    request.topic === topic &&
    request.bytes + batch.length <= ENOUGH_BYTES &&
    request.batches.every((it) => it.partition !== partition)
  );
}

/** Rejects with the error of its own partition, or of the whole request. */
export async function produceAt(
  broker: Broker,
  { topic, timeoutMs, ...own }: PartitionBatch & { topic: string; timeoutMs: number },
): Promise<void> {
  const latest = gathering.get(broker);
  const request = latest && takes(latest, topic, own) ? latest : open(broker, topic, timeoutMs);
  request.batches.push(own);
  request.bytes += own.batch.length;
  const code = (await request.errorCodes).get(own.partition) ?? -1;
  if (code !== 0) throw errorOf(code);
}

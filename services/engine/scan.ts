// Folds a partition once, in bounded memory, and stores nothing: for replay, audit and verify.
import type { Range } from "../ledger/ranges.js";
import type { Batch, Log } from "../storage/log.js";
import { type Fault, tooLargeToRead } from "../storage/quarantine.js";
import { ERASED_KEY } from "../storage/rows.js";
import type { Ownership } from "../storage/state.js";
import { Host } from "./inquest.js";
import { cacheBytes, RunMemory } from "./memory.js";
import type { Resumption } from "./resumption.js";
import type { PartitionService } from "./service.js";
import { PartitionWorker } from "./worker.js";

/** Either is room for about 200,000 events of runs that have not finished. */
const MEMORY_BYTES = { "drop-text": 128 * 1024 * 1024, "keep-text": 384 * 1024 * 1024 };

/** Keeps only where each run lies, so that one which left memory can be read again. */
function scratchOwnership(without: readonly string[]): Ownership {
  const spans = new Map<string, Range[]>();
  const byFirst = new Map<number | undefined, string>();
  return {
    offset: 0,
    snapshot: undefined,
    pending: new Map(),
    setAside: [...without],
    trouble: undefined,
    noteTrouble: async () => {},
    stillSetAside: async () => [...without],
    stubs: async (runs) =>
      runs.map((run) => {
        const found = spans.get(run);
        return found && { spans: found, retired: false };
      }),
    runsFrom: async () => byFirst,
    journal: async () => [],
    due: async () => [],
    retire: async () => [],
    async commit({ erased = [], runs }) {
      for (const run of erased) {
        byFirst.delete(spans.get(run)?.[0]?.[0]);
        spans.delete(run);
      }
      for (const change of runs) {
        spans.set(change.run, change.spans);
        byFirst.set(change.spans[0]?.[0], change.run);
      }
    },
  };
}

/** Keeps nothing of runs, so that a reader that goes on for years does not grow. */
function resumedOwnership({ offset, control, spansOf }: Resumption): Ownership {
  let committed = offset;
  const { runsFrom: _runsFrom, ...scratch } = scratchOwnership([]);
  return {
    ...scratch,
    offset,
    snapshot: JSON.stringify({ control }),
    stubs: async (runs) =>
      (await spansOf(runs, committed)).map((spans) =>
        spans.length > 0 ? { spans, retired: false } : undefined,
      ),
    async commit(change) {
      committed = change.offset;
    },
  };
}

function refuse(run: string, fault: Fault): never {
  throw tooLargeToRead(run, fault);
}

/** Makes workers that store nothing and never decide. Those from one call share one bound on memory. */
export function scratchWorkers(log: Log, text: PartitionService["text"]) {
  const shared = { log, readyAt: Infinity, memory: new RunMemory(cacheBytes(MEMORY_BYTES[text])) };
  return (
    partition: number,
    service: PartitionService,
    without: readonly string[] = [],
    resumed?: Resumption,
  ): PartitionWorker =>
    new PartitionWorker({
      ...shared,
      partition,
      host: new Host(),
      ownership: resumed ? resumedOwnership(resumed) : scratchOwnership(without),
      service: () => service,
      onSetAside: service.passOver?.bind(service) ?? refuse,
    });
}

export interface ScanRange {
  partition: number;
  end: number;
  /** Only these runs, and the control records. */
  runs?: readonly string[] | undefined;
  /** With `runs`: also what was erased, of whichever run. */
  withErased?: boolean | undefined;
  /** Runs that are not to be read. */
  without?: readonly string[] | undefined;
  /** For showing progress. */
  reached?(offset: number): void;
}

/** So that the next batch is measured while this one is folded. */
async function* preparedAhead(worker: PartitionWorker, batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  let last: Batch | undefined;
  for await (const batch of batches) {
    const prepared = worker.prepare(batch);
    if (last) yield last;
    last = prepared;
  }
  if (last) yield last;
}

/** Yields the offset reached after each batch, once all before it has gone to the worker's service. */
export async function* scanOn(log: Log, range: ScanRange, worker: PartitionWorker): AsyncGenerator<number> {
  const { partition, end, runs } = range;
  const keys = runs && new Set([null, ...runs, ...(range.withErased ? [ERASED_KEY] : [])]);
  const batches = log.read(partition, worker.offset, end, keys);
  for await (const batch of log.turnSchema ? preparedAhead(worker, batches) : batches) {
    await worker.process(batch);
    await worker.settled();
    range.reached?.(batch.next);
    yield batch.next;
  }
}

/** The same, from the first record. */
export async function* scanPartition(
  log: Log,
  range: ScanRange,
  service: PartitionService,
): AsyncGenerator<number> {
  const worker = scratchWorkers(log, service.text)(range.partition, service, range.without);
  try {
    yield* scanOn(log, range, worker);
  } finally {
    await worker.stop();
  }
}

/** The partitions to scan, each up to its end as of now. */
export async function scanRanges(log: Log, run?: string): Promise<ScanRange[]> {
  const partitions = run === undefined ? await log.partitions() : [log.partitionOf(run)];
  const runs = run === undefined ? undefined : [run];
  return Promise.all(
    partitions.map(async (partition) => ({ partition, end: await log.end(partition), runs })),
  );
}

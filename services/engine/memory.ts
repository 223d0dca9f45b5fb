// Bounds the bytes that folded runs take in memory. A run that is evicted can be read again from the log.
import { LRUCache } from "lru-cache";

/** Roughly what an event takes in a run, without its text. */
export const ENTRY_BYTES = 700;
/** Finished runs are rarely written to, so they get only enough room for a late acceptance. */
const FINISHED_BYTES = 8 * 1024 * 1024;

export interface Evictable {
  /** Roughly its size in memory. */
  bytes: number;
  evict(): void;
}

/** The runs that nobody is using. When they outgrow the capacity, the one used longest ago is evicted. */
export class RunCache {
  private readonly unused: LRUCache<Evictable, Evictable>;

  constructor(capacity: number) {
    const maxSize = Math.ceil(capacity);
    this.unused = new LRUCache({
      maxSize,
      // The last run to be released stays, however large, or each use of it would read it whole.
      sizeCalculation: ({ bytes }) => Math.min(Math.max(bytes, 1), maxSize),
      // Unlike `dispose`, this may call the cache again.
      disposeAfter: (run, _key, reason) => reason === "evict" && run.evict(),
    });
  }

  /** The run is in use, and cannot be evicted until it is released. */
  pin(run: Evictable): void {
    this.unused.delete(run);
  }

  release(run: Evictable): void {
    this.unused.set(run, run);
  }
}

/** The caches that one service shares among all its partitions. */
export class RunMemory {
  readonly active: RunCache;
  readonly finished: RunCache;

  constructor(bytes: number) {
    this.active = new RunCache(bytes);
    this.finished = new RunCache(Math.min(bytes, FINISHED_BYTES));
  }

  pin(run: Evictable): void {
    this.active.pin(run);
    this.finished.pin(run);
  }
}

import type { Range } from "../ledger/ranges.js";
import type { Run } from "../ledger/run.js";
import type { RawRecord } from "../storage/log.js";
import type { LogRecord } from "./records.js";

/** A run in a worker's memory. */
export interface Slot {
  run: Run;
  spans: Range[];
  activeAt: number;
  /** Roughly its bytes in memory. */
  weight: number;
  /** Records since the last commit. */
  unsaved: RawRecord[];
  /** Set while its history is being reloaded. */
  waking: { parked: LogRecord[]; pendingFrom: number } | undefined;
  evict(): void;
}

/** Finished runs rarely wake, so they get only enough room for a late acceptance. */
const FINISHED_BYTES = 8 * 1024 * 1024;

class Shelf {
  private readonly weights = new Map<Slot, number>();
  private total = 0;

  constructor(private readonly capacity: number) {}

  remove(slot: Slot): void {
    this.total -= this.weights.get(slot) ?? 0;
    this.weights.delete(slot);
  }

  add(slot: Slot): void {
    this.weights.set(slot, slot.weight);
    this.total += slot.weight;
    for (const oldest of this.weights.keys()) {
      if (this.total <= this.capacity || oldest === slot) break;
      this.remove(oldest);
      oldest.evict();
    }
  }
}

/** Bounds the runs that one process holds, over all its partitions. The least recently used goes first. */
export class RunMemory {
  private readonly active: Shelf;
  private readonly finished: Shelf;

  constructor(bytes: number) {
    this.active = new Shelf(bytes);
    this.finished = new Shelf(Math.min(bytes, FINISHED_BYTES));
  }

  /** The slot is in use, and stays until it is released. */
  hold(slot: Slot): void {
    this.active.remove(slot);
    this.finished.remove(slot);
  }

  release(slot: Slot, finished: boolean): void {
    (finished ? this.finished : this.active).add(slot);
  }
}

// Wakes those who wait on a run when it gets a record. A partition is followed once, and only while someone waits.

import { Listeners } from "../../io/waiting.js";
import type { Log } from "../../storage/log.js";

export class Appends {
  private readonly listeners = new Listeners();
  private readonly followed = new Map<number, { waiters: number; stop(): void }>();

  constructor(private readonly log: Log) {}

  /** `from` is an offset that the caller has read up to. It must read once more after this call. */
  watch(run: string, from: number, wake: () => void): () => void {
    const partition = this.log.partitionOf(run);
    const following = this.followed.get(partition) ?? { waiters: 0, stop: this.follow(partition, from) };
    this.followed.set(partition, following);
    following.waiters += 1;
    const remove = this.listeners.add(run, wake);
    return () => {
      remove();
      following.waiters -= 1;
      if (following.waiters > 0) return;
      following.stop();
      this.followed.delete(partition);
    };
  }

  private follow(partition: number, from: number): () => void {
    return this.log.follow(partition, from, {
      batch: async ({ records }) => {
        for (const key of new Set(records.map((record) => record.key)))
          if (key !== null) this.listeners.call(key);
      },
      // Wake-ups are hints: the waiters' own reads go on, and meet the same fault.
      fail: () => this.listeners.callAll(),
    });
  }
}

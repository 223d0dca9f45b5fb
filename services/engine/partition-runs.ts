// One worker's runs: those in memory, those that the next commit writes, and those that the service has not seen whole.
import { assert } from "../ledger/assert.js";
import type { Stub } from "../storage/state.js";
import { OpenRun } from "./open-run.js";
import type { PartitionService } from "./service.js";
import type { WorkerSetup } from "./worker-setup.js";

export class PartitionRuns {
  readonly inMemory = new Map<string, OpenRun>();
  /** The runs that the next commit writes. They are pinned in memory until then. */
  readonly dirty = new Set<OpenRun>();
  /** For each pending run, the first offset whose effects may not be stored. */
  readonly pending: Map<string, number>;
  /** The same for the runs that are set aside. */
  readonly aside = new Map<string, number>();

  /** `onHistory` is told of each run that is opened and has records to reload. */
  constructor(
    private readonly setup: Pick<WorkerSetup, "ownership" | "memory" | "idleMs">,
    private readonly text: PartitionService["text"],
    private readonly onHistory: (open: OpenRun, stub: Stub) => void,
  ) {
    this.pending = setup.ownership.pending;
    for (const id of setup.ownership.setAside) this.keepAside(id, this.pending.get(id) ?? 0);
  }

  /** Brings the runs into memory and marks them dirty. */
  async open(ids: Iterable<string>): Promise<void> {
    const absent: string[] = [];
    for (const id of ids) {
      const open = this.inMemory.get(id);
      if (!open) absent.push(id);
      else if (!this.dirty.has(open)) this.markDirty(open);
    }
    if (absent.length === 0) return;
    const stubs = await this.setup.ownership.stubs(absent);
    for (const [index, id] of absent.entries()) {
      const stub = stubs[index];
      const open: OpenRun = new OpenRun(id, stub?.spans ?? [], this.text, () => {
        assert(!open.reload && open.uncommitted.length === 0, "only a whole, committed run is evicted");
        this.forget(open);
      });
      open.dormant = this.setup.idleMs !== undefined && (stub?.retired ?? true);
      open.asideFrom = this.aside.get(id);
      this.inMemory.set(id, open);
      this.markDirty(open);
      if (stub && !open.isAside) this.onHistory(open, stub);
    }
  }

  markDirty(open: OpenRun): void {
    this.setup.memory.pin(open);
    this.dirty.add(open);
  }

  /** One that is in memory is looked at again by the next commit. Any other becomes pending from `offset`. */
  wake(id: string, offset: number): void {
    const open = this.inMemory.get(id);
    if (open && !this.dirty.has(open)) this.markDirty(open);
    else if (!open && !this.aside.has(id) && !this.pending.has(id)) this.pending.set(id, offset);
  }

  keepAside(id: string, from: number): void {
    this.aside.set(id, from);
    this.pending.delete(id);
  }

  /** A run that an operator has released is pending again, and so is reloaded. */
  async takeBackReleased(): Promise<void> {
    const still = new Set(await this.setup.ownership.stillSetAside());
    for (const [id, from] of this.aside) {
      const open = this.inMemory.get(id);
      if (still.has(id) || open?.reload) continue;
      if (open) this.forget(open);
      this.aside.delete(id);
      this.pending.set(id, from);
    }
  }

  /** After a commit. A run stays pinned while it is being reloaded, or waits to read back a decision. */
  releaseDirty(isDeciding: boolean): void {
    const { active, finished } = this.setup.memory;
    for (const open of this.dirty) {
      const isPending = this.pending.has(open.id);
      if (open.reload || (isPending && isDeciding)) continue;
      // A key that only unreadable records bore is no run, and would never count toward the cache.
      if (open.spans.length === 0) this.forget(open);
      else (open.isFinished && !isPending ? finished : active).release(open);
    }
    this.dirty.clear();
  }

  /** Lets go of the runs that have had no record since `before`, in the store and in memory. */
  async retire(before: number): Promise<void> {
    for (const id of await this.setup.ownership.retire(before)) this.inMemory.get(id)?.evict();
    for (const open of this.inMemory.values()) {
      if (open.activeAt < before && !open.reload && !this.pending.has(open.id)) open.evict();
    }
  }

  erase(id: string): void {
    const open = this.inMemory.get(id);
    if (open) {
      open.isErased = true;
      this.dirty.delete(open);
      this.forget(open);
    }
    this.pending.delete(id);
    this.aside.delete(id);
  }

  forgetAll(): void {
    for (const open of this.inMemory.values()) this.forget(open);
  }

  private forget(open: OpenRun): void {
    // Pinning takes it out of the cache, and nothing releases it again.
    this.setup.memory.pin(open);
    this.inMemory.delete(open.id);
  }
}

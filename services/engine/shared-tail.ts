// The last records of a partition, which the projector has yet to pass. All runs of a process share one reading of them.
import { coalesced } from "../io/waiting.js";
import type { Log, RawRecord } from "../storage/log.js";

/** A longer tail means that the projector is far behind. It is streamed to each reader instead. */
const MOST = { records: 4096, bytes: 4 * 1024 * 1024 };

const tails = new WeakMap<Log, SharedTail[]>();

export class SharedTail {
  /** It holds every record from `from` up to `next`. */
  private from = 0;
  private next = 0;
  private records: RawRecord[] = [];
  private furthestEnd = 0;
  private filling: Promise<void> | undefined;

  /** The end of the partition as of this call, or later. */
  readonly end = coalesced(async () => {
    this.furthestEnd = await this.log.end(this.partition);
    return this.furthestEnd;
  });

  private constructor(
    private readonly log: Log,
    private readonly partition: number,
  ) {}

  static of(log: Log, partition: number): SharedTail {
    const all = tails.get(log) ?? [];
    tails.set(log, all);
    all[partition] ??= new SharedTail(log, partition);
    return all[partition];
  }

  /** Nothing if the caller must read them itself. `passed` is the projector's offset, before which nobody asks. */
  async take(
    [from, to]: [number, number],
    keys: ReadonlySet<string | null>,
    passed: number,
  ): Promise<RawRecord[] | undefined> {
    if (from >= to) return [];
    if (to - from > MOST.records) return undefined;
    while (this.from <= from && this.next < to) {
      this.filling ??= this.fill(from, to, passed).finally(() => {
        this.filling = undefined;
      });
      await this.filling;
    }
    if (this.from > from) return undefined;
    return this.records.filter(({ offset, key }) => offset >= from && offset < to && keys.has(key));
  }

  private async fill(from: number, to: number, passed: number): Promise<void> {
    this.dropBefore(from > this.next ? from : Math.min(from, passed));
    const batches = this.log.read(this.partition, this.next, Math.max(to, this.furthestEnd));
    for await (const { records, next } of batches) {
      this.records = this.records.concat(records);
      this.next = next;
      let bytes = 0;
      const surplus = this.records.findLast((record, index) => {
        bytes += record.bytes.length;
        return bytes > MOST.bytes || this.records.length - index > MOST.records;
      });
      if (surplus) this.dropBefore(surplus.offset + 1);
      if (this.from > from) return;
    }
  }

  private dropBefore(offset: number): void {
    this.records = this.records.filter((record) => record.offset >= offset);
    this.from = Math.max(this.from, offset);
    this.next = Math.max(this.next, offset);
  }
}

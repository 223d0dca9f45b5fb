// Which warrant lists which of a partition's offsets.
import { Control } from "../ledger/control.js";
import { offsetsOf, type Warrant, type WarrantedRun } from "../ledger/custody.js";
import { foldRecord, warrantIn } from "../ledger/fold.js";
import type { Range } from "../ledger/ranges.js";
import type { Log } from "../storage/log.js";
import { placesOf } from "./erasure.js";
import { type LogRecord, readRecords } from "./records.js";

type Listing = [first: number, last: number, warrant: number];

export class WarrantIndex {
  private listings: Listing[] = [];
  private isSorted = true;

  /** It holds only the runs that `wanted` picks. */
  constructor(
    private readonly wanted: (warrant: Warrant, entry: WarrantedRun) => boolean = () => true,
    readonly control = new Control(),
  ) {}

  static async of(
    log: Log,
    partition: number,
    end: number,
    index = new WarrantIndex(),
  ): Promise<WarrantIndex> {
    for await (const { records } of log.read(partition, 0, end, new Set([null])))
      for (const record of await readRecords(log, partition, records)) index.add(record);
    return index;
  }

  get isEmpty(): boolean {
    return this.listings.length === 0;
  }

  /** Takes the keyless records, in log order. */
  add(record: LogRecord): void {
    const warrant = warrantIn(foldRecord(this.control, record));
    if (warrant) this.note(warrant, record.offset);
  }

  note(warrant: Warrant, position: number): void {
    const offsets = warrant.runs.filter((entry) => this.wanted(warrant, entry)).flatMap(offsetsOf);
    for (const [first, last] of placesOf(offsets.filter((it) => it < position)))
      this.listings.push([first, last, position]);
    this.isSorted = false;
  }

  /** The offset of the warrant that lists this one. */
  warrantFor(offset: number): number | undefined {
    return this.listingOf(offset)?.[2];
  }

  firstUnlisted(ranges: Range[]): number | undefined {
    for (const [first, last] of ranges) {
      for (let offset = first; offset <= last; ) {
        const listing = this.listingOf(offset);
        if (!listing) return offset;
        offset = listing[1] + 1;
      }
    }
    return undefined;
  }

  private listingOf(offset: number): Listing | undefined {
    if (!this.isSorted) this.sort();
    const { listings } = this;
    let [low, high] = [0, listings.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((listings[middle]?.[1] ?? offset) < offset) low = middle + 1;
      else high = middle;
    }
    const listing = listings[low];
    return listing && listing[0] <= offset ? listing : undefined;
  }

  /** A warrant may be logged twice, so the listings are cut until none overlaps another. */
  private sort(): void {
    let reach = -1;
    this.listings = this.listings
      .sort((a, b) => a[0] - b[0])
      .flatMap(([first, last, warrant]): Listing[] => {
        const start = Math.max(first, reach + 1);
        reach = Math.max(reach, last);
        return start <= last ? [[start, last, warrant]] : [];
      });
    this.isSorted = true;
  }
}

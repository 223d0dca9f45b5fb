// Reads and writes the segments of a ledger in an object store.
import { LRUCache } from "lru-cache";
import { LedgerError } from "../../ledger/errors.js";
import { sha256Hex } from "../../ledger/format/canonical.js";
import type { Range } from "../../ledger/ranges.js";
import type { Batch, RawRecord } from "../log.js";
import { Catalog, Gone, type Head, nameFor, reachOf, type Segment } from "./catalog.js";
import type { ObjectStore } from "./object-store.js";
import { type Block, indexKeyOf, indexSchema, packSegment, unpackBlock } from "./segment.js";

/** How long a reader goes on with a head that it has. A segment that was replaced shows sooner, by being gone. */
const FRESH_MS = 1000;
const BATCH_RECORDS = 1000;
/** Beyond this many blocks, one request for the whole segment costs less. */
const MOST_RANGES = 8;

/** As for `Log.read`. */
export interface ArchiveReading {
  partition: number;
  from: number;
  to: number;
  keys?: ReadonlySet<string | null> | undefined;
  within?: readonly Range[] | undefined;
}

export class Archive {
  private readonly catalogs = new Map<number, Catalog>();
  private readonly heads = new Map<number, { head: Head; readAt: number }>();
  private readonly indexes = new LRUCache<string, Block[]>({ max: 64 });

  constructor(
    readonly store: ObjectStore,
    private readonly ledger: string,
  ) {}

  catalog(partition: number): Catalog {
    const catalog = this.catalogs.get(partition) ?? new Catalog(this.store, this.ledger, partition);
    this.catalogs.set(partition, catalog);
    return catalog;
  }

  async head(partition: number): Promise<Head> {
    const head = await this.catalog(partition).head();
    this.heads.set(partition, { head, readAt: Date.now() });
    return head;
  }

  /** Whether it holds all before this offset. */
  async reaches(partition: number, offset: number): Promise<boolean> {
    const known = this.heads.get(partition)?.head;
    return (known && reachOf(known) >= offset) || reachOf(await this.head(partition)) >= offset;
  }

  async *read({ partition, from, to, keys, within = [[from, to]] }: ArchiveReading): AsyncGenerator<Batch> {
    let stretch = 0;
    for (let next = from; next < to; ) {
      while ((within[stretch]?.[1] ?? Infinity) < next) stretch += 1;
      const offset = Math.max(next, within[stretch]?.[0] ?? to);
      if (offset >= to) return;
      const { segment, rows } = await this.rowsAround(partition, offset, keys);
      next = Math.min(to, segment.to);
      const records = rows.filter((row) => row.offset >= offset && row.offset < next);
      for (let start = 0; start === 0 || start < records.length; start += BATCH_RECORDS) {
        const end = start + BATCH_RECORDS;
        yield { records: records.slice(start, end), next: records[end]?.offset ?? next };
      }
    }
  }

  /** In log order. With `keys`, it fetches only the blocks that hold them. */
  async rowsOf(partition: number, segment: Segment, keys?: ReadonlySet<string | null>): Promise<RawRecord[]> {
    if (keys?.size === 1 && keys.has(null) && !segment.hasControl) return [];
    const catalog = this.catalog(partition);
    const all = await this.blocksOf(catalog, segment);
    const wanted = keys && new Set(Array.from(keys, indexKeyOf));
    const blocks = wanted ? all.filter((block) => block.keys.some((key) => wanted.has(key))) : all;
    const path = catalog.pathOf("segments", segment.name);
    const fetch = async (range?: [number, number]): Promise<Buffer> =>
      (await this.store.get(path, range)) ?? Promise.reject(catalog.damaged(path, "is missing"));
    const edited = (): LedgerError => catalog.damaged(path, "was edited or swapped");
    const whole = !keys || blocks.length > MOST_RANGES ? await fetch() : undefined;
    if (
      whole &&
      whole.length !== all.reduce((at, block) => (block.at === at ? at + block.length : Number.NaN), 0)
    )
      throw edited();
    const unpacked = await Promise.all(
      blocks.map(async (block) => {
        const member =
          whole?.subarray(block.at, block.at + block.length) ?? (await fetch([block.at, block.length]));
        return (await unpackBlock(member, block)) ?? Promise.reject(edited());
      }),
    );
    const rows = unpacked.flat().sort((a, b) => a.offset - b.offset);
    const isInPlace = ({ offset, key }: RawRecord, at: number): boolean =>
      offset > (rows[at - 1]?.offset ?? segment.from - 1) &&
      offset < segment.to &&
      (key !== null || segment.hasControl);
    if (!rows.every(isInPlace) || (!keys && rows.length !== segment.records)) throw edited();
    return keys ? rows.filter(({ key }) => keys.has(key)) : rows;
  }

  /** It counts only once a commit on top of `head` names it. */
  async upload(head: Head, rows: RawRecord[], [from, to]: [from: number, to: number]): Promise<Segment> {
    const catalog = this.catalog(head.partition);
    const name = nameFor(from, head);
    const { data, index } = await packSegment(rows);
    await this.store.put(catalog.pathOf("segments", name), data);
    await this.store.put(catalog.pathOf("indexes", name), index);
    const rowBytes = rows.reduce((sum, { bytes }) => sum + bytes.length, 0);
    const hasControl = rows.some(({ key }) => key === null);
    return { name, from, to, sha256: sha256Hex(index), records: rows.length, rowBytes, hasControl };
  }

  private async blocksOf(catalog: Catalog, { name, sha256 }: Segment): Promise<Block[]> {
    const blocks =
      this.indexes.get(sha256) ??
      (await catalog.readJson(catalog.pathOf("indexes", name), indexSchema, sha256)).blocks;
    this.indexes.set(sha256, blocks);
    return blocks;
  }

  private async rowsAround(partition: number, offset: number, keys: ArchiveReading["keys"]) {
    const known = this.heads.get(partition);
    const isUsable = known && Date.now() - known.readAt < FRESH_MS && offset < reachOf(known.head);
    for (let head = isUsable ? known.head : await this.head(partition); ; ) {
      try {
        const segment = await this.catalog(partition).segmentAt(head, offset);
        if (segment) return { segment, rows: await this.rowsOf(partition, segment, keys) };
        throw new LedgerError(
          "halted",
          `offset ${offset} of partition ${partition} is neither in Kafka nor in the archive at ${this.store.address}`,
        );
      } catch (error) {
        const later = error instanceof Gone ? await this.head(partition) : head;
        if (later.generation === head.generation) throw error;
        head = later;
      }
    }
  }
}

// Which segments make up a partition. Each change is a new head, numbered one higher and created only if that number
// is free. So a change is all or nothing, and of two archivers at once, one must start again.
import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { LedgerError } from "../../ledger/errors.js";
import { count } from "../../ledger/fields.js";
import { sha256Hex } from "../../ledger/format/canonical.js";
import type { ObjectStore } from "./object-store.js";

/** A head lists this many segments at most, and the earlier ones by pages of as many, so it stays small for years. */
const PAGE_SEGMENTS = 256;
/** So that a listing which races with a commit still finds one. */
const HEADS_KEPT = 3;
const NAME = /^\d{15}-(\d{10})-[0-9a-f]{8}/;

/** It holds the offsets from `from` up to but not including `to`. */
const span = z.object({
  name: z.string().regex(new RegExp(`${NAME.source}$`)),
  from: count,
  to: count,
  sha256: z.string(),
});
/** Its `sha256` is that of its index, which has that of each block. */
const segment = span.extend({ records: count, rowBytes: count, hasControl: z.boolean() });
const page = z.array(segment);

const headSchema = z.object({
  archive: z.literal(1),
  ledger: z.string(),
  partition: count,
  generation: count,
  pages: z.array(span),
  segments: page,
  /** The archiver's own. */
  notes: z.unknown().optional(),
});

export type Segment = z.infer<typeof segment>;
export type Head = z.infer<typeof headSchema>;
type Span = z.infer<typeof span>;

export const reachOf = ({ segments }: Head): number => segments.at(-1)?.to ?? 0;

/** Another archiver changed the partition first. */
export class Overtaken extends LedgerError {
  constructor() {
    super("unavailable", "another archiver changed the archive first");
  }
}

/** A file that a head names is gone, as it may be once a later head has replaced it. */
export class Gone extends LedgerError {}

/** A name holds the generation that will first refer to it, which tells an orphan from an upload under way. */
export function nameFor(from: number, { generation }: Head): string {
  const digits = (value: number, length: number): string => `${value}`.padStart(length, "0");
  return `${digits(from, 15)}-${digits(generation + 1, 10)}-${randomBytes(4).toString("hex")}`;
}

export class Catalog {
  private readonly pages = new LRUCache<string, Segment[]>({ max: 16 });
  private last: { name: string; head: Head } | undefined;

  constructor(
    private readonly store: ObjectStore,
    private readonly ledger: string,
    readonly partition: number,
  ) {}

  pathOf(kind: "segments" | "indexes" | "pages", name: string): string {
    return `${this.partition}/${kind}/${name}.${kind === "segments" ? "jsonl.gz" : "json"}`;
  }

  damaged(path: string, how: string): LedgerError {
    const Failure = how === "is missing" ? Gone : LedgerError;
    return new Failure("halted", `${this.store.address}/${path} ${how}`);
  }

  /** Checks it against the digest that its parent holds, if that is given. */
  async readJson<Value>(path: string, schema: z.ZodType<Value>, sha256?: string): Promise<Value> {
    const bytes = await this.store.get(path);
    if (!bytes) throw this.damaged(path, "is missing");
    if (sha256 !== undefined && sha256Hex(bytes) !== sha256)
      throw this.damaged(path, "was edited or swapped");
    try {
      return schema.parse(JSON.parse(bytes.toString()));
    } catch {
      throw this.damaged(path, "is damaged, or of a later release");
    }
  }

  async head(): Promise<Head> {
    const { ledger, partition } = this;
    const name = (await this.heads()).at(-1);
    if (!name)
      return { archive: 1, ledger, partition, generation: 0, pages: [], segments: [], notes: undefined };
    if (name === this.last?.name) return this.last.head;
    const head = await this.readJson(name, headSchema);
    if (head.ledger !== ledger)
      throw new LedgerError(
        "invalid-setting",
        `the archive at ${this.store.address} is that of ledger ${head.ledger}, not of ${ledger}`,
      );
    if (head.partition !== partition || name !== this.headPath(head.generation))
      throw this.damaged(name, "was swapped");
    this.last = { name, head };
    return head;
  }

  async segmentAt(head: Head, offset: number): Promise<Segment | undefined> {
    const paged = head.pages.find(({ to }) => offset < to);
    return (paged ? await this.page(paged) : head.segments).find(
      ({ from, to }) => from <= offset && offset < to,
    );
  }

  /** Each of `changed` replaces the segment that starts where it does, or follows the last. */
  async commit(head: Head, changed: Segment[], notes: unknown): Promise<Head> {
    const byStart = new Map(changed.map((it) => [it.from, it]));
    const replaced = (segments: Segment[]): Segment[] => segments.map((it) => byStart.get(it.from) ?? it);
    const pages: Span[] = [];
    for (const old of head.pages) {
      const isChanged = changed.some(({ from }) => old.from <= from && from < old.to);
      pages.push(isChanged ? await this.writePage(head, replaced(await this.page(old))) : old);
    }
    const segments = [...replaced(head.segments), ...changed.filter(({ from }) => from >= reachOf(head))];
    while (segments.length > PAGE_SEGMENTS)
      pages.push(await this.writePage(head, segments.splice(0, PAGE_SEGMENTS)));
    const next: Head = { ...head, generation: head.generation + 1, pages, segments, notes };
    const path = this.headPath(next.generation);
    if (!(await this.store.create(path, Buffer.from(JSON.stringify(next))))) throw new Overtaken();
    // The number is free again once its head has been cleared away.
    const heads = await this.heads();
    if (heads.at(-1) !== path) throw new Overtaken();
    for (const old of heads.slice(0, -HEADS_KEPT)) await this.store.delete(old);
    return next;
  }

  /** Deletes what was replaced, and what an archiver uploaded before it died or lost a race. */
  async sweep(): Promise<void> {
    const { store, partition } = this;
    const listed = await Promise.all(
      ["segments", "indexes", "pages"].map((kind) => store.list(`${partition}/${kind}`)),
    );
    // Read second, so that it knows of everything in the listing that will ever count.
    const head = await this.head();
    const used = new Set([...head.pages, ...head.segments].map(({ name }) => name));
    for (const it of head.pages) for (const { name } of await this.page(it)) used.add(name);
    for (const path of listed.flat()) {
      const [name, generation] = NAME.exec(path.split("/").at(-1) ?? "") ?? [];
      if (name && Number(generation) <= head.generation && (!used.has(name) || path.endsWith(".tmp")))
        await store.delete(path);
    }
  }

  private headPath(generation: number): string {
    return `${this.partition}/heads/${`${generation}`.padStart(10, "0")}.json`;
  }

  private async heads(): Promise<string[]> {
    return (await this.store.list(`${this.partition}/heads`)).filter((name) => /\/\d{10}\.json$/.test(name));
  }

  private async page({ name, sha256 }: Span): Promise<Segment[]> {
    const segments = this.pages.get(name) ?? (await this.readJson(this.pathOf("pages", name), page, sha256));
    this.pages.set(name, segments);
    return segments;
  }

  private async writePage(head: Head, segments: Segment[]): Promise<Span> {
    const [from, to] = [segments[0]?.from ?? 0, segments.at(-1)?.to ?? 0];
    const [name, bytes] = [nameFor(from, head), Buffer.from(JSON.stringify(segments))];
    await this.store.put(this.pathOf("pages", name), bytes);
    return { name, from, to, sha256: sha256Hex(bytes) };
  }
}

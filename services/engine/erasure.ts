// Finds the runs that a warrant ends. It names them by tags, so their names come from their records.
import type { Control } from "../ledger/control.js";
import { offsetsOf, runTag, type Warrant, type WarrantedRun } from "../ledger/custody.js";
import { mergeRanges, type Range } from "../ledger/ranges.js";
import { keptMs } from "../ledger/retention.js";
import type { Log, RawRecord } from "../storage/log.js";
import type { Ownership } from "../storage/state.js";

/** A warrant that counts, with the partition's control records up to it or further. */
export interface Ordered {
  warrant: Warrant;
  record: Pick<RawRecord, "offset" | "loggedAt">;
  control: Control;
}

export interface Erasure extends Ordered {
  log: Log;
  /** Those of its entries that bear on what this reader has seen. */
  entries: WarrantedRun[];
  /** The runs that it ends. Where each lay, by its name. */
  runs: ReadonlyMap<string, Range[]>;
}

export const placesOf = (offsets: number[]): Range[] => mergeRanges(offsets.map((it): Range => [it, it]));

export async function* recordsAt(
  log: Log,
  partition: number,
  offsets: number[],
): AsyncGenerator<RawRecord[]> {
  const [within, wanted] = [placesOf(offsets), new Set(offsets)];
  const [from, last] = [within[0]?.[0] ?? 0, within.at(-1)?.[1] ?? -1];
  for await (const { records } of log.read(partition, from, last + 1, undefined, within))
    yield records.filter(({ offset }) => wanted.has(offset));
}

/** By offset. */
async function firstRecordsOf(log: Log, { partition, seen }: Warrant, runs: WarrantedRun[]) {
  const firsts = new Map<number, Pick<RawRecord, "key" | "loggedAt">>();
  const offsets = runs.flatMap(({ first }) => (first < seen ? first : []));
  for await (const records of recordsAt(log, partition, offsets))
    for (const { offset, key, loggedAt } of records) firsts.set(offset, { key, loggedAt });
  return firsts;
}

/** Otherwise a principal has ordered it, here or earlier. */
export function isExpiry({ control, record }: Ordered, { run }: WarrantedRun): boolean {
  return control.custody.tagErasedAt(run) > record.offset;
}

/** Before this time a run must have fallen silent to have expired. */
export function expiryTime({ control, record }: Ordered): number {
  return record.loggedAt - keptMs(control.inForceAt(record.offset)?.policy ?? {}, "runs");
}

/** `open` are the runs in memory, whose spans may be ahead of their stubs. */
export async function erasureOf(
  ordered: Ordered,
  { log, ownership }: { log: Log; ownership: Ownership },
  open: ReadonlyMap<string, { spans: Range[] }>,
): Promise<Erasure> {
  const { warrant } = ordered;
  const stored = await ownership.runsFrom?.(warrant.runs.flatMap(offsetsOf));
  const uncommitted = new Map(Array.from(open, ([name, { spans }]) => [spans[0]?.[0], name]));
  const knownName = (entry: WarrantedRun): string | undefined =>
    offsetsOf(entry).reduce<string | undefined>(
      (name, at) => name ?? uncommitted.get(at) ?? stored?.get(at),
      undefined,
    );
  // A scan passes warrants whose runs were erased long ago, and should not read anything for those.
  const entries = warrant.runs.filter((entry) => !stored || knownName(entry));
  const firsts = await firstRecordsOf(log, warrant, entries);
  const named = entries.flatMap((entry) => {
    const name = firsts.get(entry.first)?.key || knownName(entry);
    return name && runTag(log.created.ledger, name) === entry.run ? [{ entry, name }] : [];
  });
  const stubs = named.length > 0 ? await ownership.stubs(named.map(({ name }) => name)) : [];
  const ended = new Map<string, Range[]>();
  for (const [index, { entry, name }] of named.entries()) {
    const spans = open.get(name)?.spans ?? stubs[index]?.spans ?? [];
    const isWhole = (spans.at(-1)?.[1] ?? -1) <= (offsetsOf(entry).at(-1) ?? -1);
    const isOld = (firsts.get(entry.first)?.loggedAt ?? Infinity) <= expiryTime(ordered);
    if (!isExpiry(ordered, entry) || (isWhole && isOld)) ended.set(name, spans);
  }
  return { ...ordered, log, entries, runs: ended };
}

// Finds the records of runs without reading their whole partition. The projector's stubs and journals say where they lie.
import { LedgerError } from "../ledger/errors.js";
import { mergeRanges, type Range } from "../ledger/ranges.js";
import type { Backend } from "../storage/backend.js";
import type { Log, RawRecord } from "../storage/log.js";
import type { Stub } from "../storage/state.js";
import { savedIn } from "./progress.js";
import { spansWithin, splitByJournal } from "./spans.js";

/** "journal" takes a record's bytes from the state store. "log" lets the store say only where to look. */
export type Source = "journal" | "log";

interface Search {
  partition: number;
  runs: string[];
  stubs: (Stub | undefined)[];
  from: number;
  /** No later than the offset that the stubs reach. */
  to: number;
}

/** The ranges of the log to read, and the journal that follows them. Many runs share one pass, so they need none. */
async function findRecords(
  { state }: Backend,
  { partition, runs, stubs, from, to }: Search,
): Promise<{ ranges: Range[]; journal: RawRecord[] }> {
  const spans = mergeRanges(stubs.flatMap((stub) => stub?.spans ?? []));
  const ranges = spansWithin(spans, from, to);
  const [run] = runs;
  if (run === undefined || runs.length > 1 || ranges.length === 0) return { ranges, journal: [] };
  const { before, journal } = splitByJournal(spans, await state.journal(partition, run, from, to));
  return {
    ranges: spansWithin(before, from, to),
    journal: journal.filter(({ offset }) => offset >= from && offset < to),
  };
}

const placesOf = (records: RawRecord[]): Range[] => records.map(({ offset }) => [offset, offset]);

/** In log order. */
export async function* recordsOfRuns(
  backend: Backend,
  search: Search,
  source: Source,
): AsyncGenerator<RawRecord[]> {
  const { partition, runs, from, to } = search;
  const { ranges, journal } = await findRecords(backend, search);
  const within = source === "log" ? mergeRanges([...ranges, ...placesOf(journal)]) : ranges;
  if (within.length > 0)
    for await (const { records } of backend.log.read(partition, from, to, new Set(runs), within))
      yield records;
  if (source === "journal") yield journal;
}

export interface RunChoice {
  run?: string | undefined;
  /** Takes nobody's word for where the run lies. */
  fullScan?: boolean | undefined;
}

/**
 * The log, for a scan of one run and of the records that are no run's. It skips what the projector found to hold neither.
 * Without its word on both, as when no Redis is given, nothing is skipped.
 */
export async function logForRun(backend: Backend, { run, fullScan }: RunChoice): Promise<Log> {
  const { kind, log, state } = backend;
  // A folder's log has an index by run.
  if (run === undefined || fullScan || kind === "embedded") return log;
  const partition = log.partitionOf(run);
  const find = async (): Promise<Range[] | undefined> => {
    const { offset: to, snapshot, stubs } = await state.locate(partition, [run]);
    const { others } = savedIn(snapshot);
    if (!others || !stubs[0]) return undefined;
    const { ranges, journal } = await findRecords(backend, { partition, runs: [run], stubs, from: 0, to });
    return mergeRanges([...others, ...ranges, ...placesOf(journal), [to, Number.MAX_SAFE_INTEGER]]);
  };
  const within = await find().catch((error) => {
    if (error instanceof LedgerError) return undefined;
    throw error;
  });
  if (!within) return log;
  const read: Log["read"] = (at, from, to, keys) => {
    const isOwn = at === partition && keys && [...keys].every((key) => key === null || key === run);
    return log.read(at, from, to, keys, isOwn ? within : undefined);
  };
  return Object.create(log, { read: { value: read } });
}

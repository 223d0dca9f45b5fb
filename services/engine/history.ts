// Folds a few runs up to the end of their partition.
import { assert } from "../ledger/assert.js";
import type { Control } from "../ledger/control.js";
import { foldRecord } from "../ledger/fold.js";
import { Run } from "../ledger/run.js";
import { erasedRun } from "../ledger/run-size.js";
import type { Backend } from "../storage/backend.js";
import type { RawRecord } from "../storage/log.js";
import { harmsEveryReader, quarantinedError, type SetAside, tooLargeToRead } from "../storage/quarantine.js";
import type { Stub } from "../storage/state.js";
import { MOST_RUN_BYTES, weightOf } from "./memory.js";
import { controlIn } from "./progress.js";
import { RECORDS_AT_ONCE, readRecords, slices } from "./records.js";
import { recordsOfRuns, type Source } from "./run-records.js";
import type { Step } from "./service.js";
import { SharedTail } from "./shared-tail.js";

export interface History {
  control: Control;
  /** A run with no events is there too, with a `seq` of 0. */
  runs: Map<string, Run>;
  /** The hashes of their events that reused an id. */
  conflicts: Set<string>;
  /** The bytes of each run in the log, and roughly in memory. */
  sizes: Map<string, { logged: number; held: number }>;
  /** The offset before which all is read. */
  end: number;
}

/** The `earlier` history holds a run that is gone. */
export class Outdated extends Error {}

export interface HistoryOptions {
  /** A history of the same runs to go on from. It is used up, even by a call that fails. */
  earlier?: History | undefined;
  onEvent?(step: Step): void;
  /** What the caller keeps for each event, which counts toward the run's size. */
  bytesPerEvent?: number;
  source?: Source;
}

/** What would happen to this process too is refused at once. */
function refuseHarmful(quarantined: SetAside[], ids: string[]): void {
  const wanted = new Set(ids);
  const harmful = quarantined.find(
    (it) => wanted.has(it.run) && (harmsEveryReader(it) || (it.allowedBytes ?? 0) >= MOST_RUN_BYTES),
  );
  if (harmful) throw quarantinedError(harmful);
}

/** The projector drops the stub of a run that expires, and what was read of it earlier must go too. */
function refuseExpired(
  { runs }: History,
  ids: string[],
  stubs: (Stub | undefined)[],
  projected: number,
): void {
  for (const [index, id] of ids.entries()) {
    const first = runs.get(id)?.entries.values().next().value?.position ?? Infinity;
    if (first < projected && first < (stubs[index]?.spans[0]?.[0] ?? Infinity)) throw new Outdated();
  }
}

function weigh(sizes: History["sizes"], { run, record }: Step, bytesPerEvent: number): void {
  const size = sizes.get(run.id) ?? { logged: 0, held: 0 };
  size.logged += record.bytes.length;
  size.held += weightOf(record, "keep-text") + bytesPerEvent;
  sizes.set(run.id, size);
  if (size.held <= MOST_RUN_BYTES) return;
  throw tooLargeToRead(run.id, {
    cause: "too-large",
    stage: "fold",
    offset: record.offset,
    allowedBytes: MOST_RUN_BYTES,
  });
}

/** The runs, which must live in `partition`, up to its end as of now. */
export async function readHistory(
  backend: Backend,
  partition: number,
  ids: string[],
  { earlier, onEvent, bytesPerEvent = 0, source = "log" }: HistoryOptions = {},
): Promise<History> {
  const { kind, log, state } = backend;
  const tail = SharedTail.of(log, partition);
  const [{ offset: projected, snapshot, stubs }, quarantined, endOfLog] = await Promise.all([
    state.locate(partition, ids),
    earlier || ids.length === 0 ? [] : state.quarantined(partition),
    tail.end(),
  ]);
  refuseHarmful(quarantined, ids);
  if (earlier) refuseExpired(earlier, ids, stubs, projected);
  const from = earlier?.end ?? 0;
  const end = Math.max(from, endOfLog);
  // The projector's snapshot holds the control records before its offset, so only those after it are read.
  const offset = Math.min(end, Math.max(from, projected));
  const control = earlier && from >= projected ? earlier.control : controlIn(snapshot);
  const runs = earlier?.runs ?? new Map(ids.map((id) => [id, new Run(id, "keep-text")]));
  const conflicts = earlier?.conflicts ?? new Set<string>();
  const sizes: History["sizes"] = earlier?.sizes ?? new Map();
  const fold = async (records: RawRecord[]): Promise<void> => {
    for (const slice of slices(records, () => RECORDS_AT_ONCE))
      for (const record of await readRecords(log, partition, slice)) {
        const step = foldRecord(control, record, (id) => runs.get(id));
        if (step?.kind !== "event") continue;
        if (step.applied.status === "conflicting" && record.reading.event) conflicts.add(record.reading.hash);
        if (step.applied.status === "taken") weigh(sizes, step, bytesPerEvent);
        onEvent?.(step);
      }
  };
  const keys = new Set([null, ...ids]);
  // A folder's log has an index by run, so there is nothing to share.
  const taking = kind === "kafka" ? tail.take([offset, end], keys, projected) : undefined;
  taking?.catch(() => {});
  const search = { partition, runs: ids, stubs, from, to: offset };
  for await (const records of recordsOfRuns(backend, search, source)) await fold(records);
  const shared = await taking;
  if (shared) await fold(shared);
  else for await (const { records } of log.read(partition, offset, end, keys)) await fold(records);
  return { control, runs, conflicts, sizes, end };
}

export function runIn({ runs, control }: History, id: string): Run {
  if (control.custody.isErased(id)) throw erasedRun(id);
  const run = runs.get(id);
  assert(run, "a history holds every run that it was read for");
  return run;
}

export async function readRun(backend: Backend, id: string): Promise<{ run: Run; control: Control }> {
  const history = await readHistory(backend, backend.log.partitionOf(id), [id]);
  return { run: runIn(history, id), control: history.control };
}

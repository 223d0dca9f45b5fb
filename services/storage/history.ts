// Reads a few runs without replaying their whole partition: the projector's stubs say where they lie.
import { Control } from "../ledger/control.js";
import { isControl } from "../ledger/events.js";
import { mergeRanges } from "../ledger/ranges.js";
import { Run } from "../ledger/run.js";
import type { Backend } from "./backend.js";
import type { Snapshot } from "./partition/worker.js";
import { readRecords } from "./records.js";

export interface History {
  control: Control;
  /** A run with no events is there too, with a `seq` of 0. */
  runs: Map<string, Run>;
  /** The hashes of their events that reused an id. */
  conflicts: Set<string>;
}

/** The runs, which must live in `partition`, up to its end as of now. */
export async function readHistory(
  { log, state }: Backend,
  partition: number,
  ids: string[],
): Promise<History> {
  const { offset, snapshot, stubs } = await state.locate(partition, ids);
  const end = await log.end(partition);
  const control = new Control((JSON.parse(snapshot ?? "{}") as Snapshot).control);
  const runs = new Map(ids.map((id) => [id, new Run(id, "keep-text")]));
  const spans = mergeRanges([...stubs.flatMap((stub) => stub?.spans ?? []), [offset, end - 1]]);
  const conflicts = new Set<string>();
  const keys = new Set([null, ...ids]);
  for (const [first, last] of spans) {
    for await (const batch of log.read(partition, first, last + 1, keys)) {
      for (const { reading, offset: position, loggedAt } of await readRecords(
        log,
        partition,
        batch.records,
      )) {
        if (!reading.event) continue;
        const regime = control.regimeAt(position);
        if (!isControl(reading.event)) {
          const run = runs.get(reading.event.run);
          const applied = regime && run?.apply(reading.event, reading, { position, loggedAt, regime });
          if (applied?.status === "conflicting") conflicts.add(reading.hash);
        } else if (position >= offset) {
          control.apply(reading.event, reading.hash, position);
        }
      }
    }
  }
  return { control, runs, conflicts };
}

export async function readRun(backend: Backend, id: string): Promise<{ run: Run; control: Control }> {
  const { runs, control } = await readHistory(backend, backend.log.partitionOf(id), [id]);
  return { run: runs.get(id) as Run, control };
}

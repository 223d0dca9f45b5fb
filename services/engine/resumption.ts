// Lets a reader begin in the middle of a partition, on the projector's word for where runs began.
import { LedgerError } from "../ledger/errors.js";
import { mergeRanges, type Range } from "../ledger/ranges.js";
import type { Backend } from "../storage/backend.js";
import { readHistory } from "./history.js";
import type { Snapshot } from "./progress.js";
import { spansWithin } from "./spans.js";

export interface Resumption {
  offset: number;
  /** As of that offset or later. Each control record says where it stands, so the later ones do no harm. */
  control: NonNullable<Snapshot["control"]>;
  /** For each run, ranges that hold all of its records before an offset. */
  spansOf(runs: string[], before: number): Promise<Range[][]>;
}

/** Undefined without the projector's word, as when no Redis is given. The reader then starts from the first record. */
export async function resumption(
  backend: Backend,
  partition: number,
  offset: number,
): Promise<Resumption | undefined> {
  const { state } = backend;
  const isKnown = await state.locate(partition, []).then(
    (found) => found.offset > 0,
    (error) => (error instanceof LedgerError ? false : Promise.reject(error)),
  );
  if (!isKnown) return undefined;
  const control =
    offset === 0 ? { adoptions: [] } : (await readHistory(backend, partition, [])).control.state;
  async function spansOf(runs: string[], before: number): Promise<Range[][]> {
    const { offset: projected, stubs } = await state.locate(partition, runs);
    return stubs.map((stub) =>
      spansWithin(mergeRanges([...(stub?.spans ?? []), [projected, Math.max(projected, before)]]), 0, before),
    );
  }
  return { offset, control, spansOf };
}

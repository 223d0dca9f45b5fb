import { hasWindow, inWindow, type Scope } from "../ledger/scope.js";
import type { Log } from "../storage/log.js";
import { type ScanRange, scanRanges } from "./scan.js";

/** Told how many of the log's offsets have been passed. */
export type OnProgress = (done: number, total: number) => void;

/** Keys and times need no decoding, so this pass costs little beside folding runs that do not matter. */
async function runsInWindow(
  log: Log,
  { partition, end, reached }: ScanRange,
  scope: Scope,
): Promise<string[]> {
  const runs = new Set<string>();
  for await (const { records, next } of log.read(partition, 0, end)) {
    for (const { key, loggedAt } of records) if (key !== null && inWindow(scope, loggedAt)) runs.add(key);
    reached?.(next);
  }
  return [...runs];
}

/** One range for each partition, with its end as of the first call. */
export async function* scopedRanges(
  log: Log,
  scope: Scope,
  onProgress?: OnProgress,
): AsyncGenerator<ScanRange> {
  const ranges = await scanRanges(log, scope.run);
  const narrow = scope.run === undefined && hasWindow(scope);
  const total = ranges.reduce((sum, { end }) => sum + end, 0) * (narrow ? 2 : 1);
  let passed = 0;
  const reached = (offset: number): void => onProgress?.(passed + offset, total);
  for (const whole of ranges) {
    const range = { ...whole, reached };
    if (narrow) {
      range.runs = await runsInWindow(log, range, scope);
      passed += range.end;
    }
    yield range;
    passed += range.end;
  }
}

import { hasWindow, inWindow, type Scope, timerFor } from "../ledger/scope.js";
import type { Log } from "../storage/log.js";
import { type ScanRange, scanRanges } from "./scan.js";

/** Told how many of the log's offsets have been passed. */
export type OnProgress = (done: number, total: number) => void;

/**
 * Keys and ledger times need no decoding, so this pass costs little beside folding runs that do not matter.
 * Events' own times do need it.
 */
async function runsInWindow(log: Log, { partition, end, reached }: ScanRange, scope: Scope) {
  const runs = new Set<string>();
  const timeOf = timerFor(scope);
  for await (const { records, next } of log.read(partition, 0, end)) {
    const decoded = scope.clock === "event" ? await log.decode(partition, records) : [];
    for (const [index, { key, loggedAt }] of records.entries())
      if (key && inWindow(scope, timeOf({ value: decoded[index]?.value, loggedAt }))) runs.add(key);
    reached?.(next);
  }
  return [...runs];
}

/** How many records were logged after a window of ledger time, and say that they happened in it. */
export async function loggedLate(log: Log, scope: Scope): Promise<number> {
  const { until, clock, run } = scope;
  if (until === undefined || clock === "event") return 0;
  let count = 0;
  for (const { partition, end, runs } of await scanRanges(log, run)) {
    const timeOf = timerFor({ clock: "event" });
    for await (const { records } of log.read(partition, 0, end, runs && new Set(runs))) {
      const later = records.filter(({ loggedAt }) => loggedAt > until);
      for (const { value } of await log.decode(partition, later))
        if (inWindow(scope, timeOf({ value, loggedAt: Number.POSITIVE_INFINITY }))) count += 1;
    }
  }
  return count;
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

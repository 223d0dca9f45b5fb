import { assert } from "../ledger/assert.js";
import type { Range } from "../ledger/ranges.js";
import type { RawRecord } from "../storage/log.js";

/** Reading past this many of other runs' records costs about as much as one more fetch. */
const GAP = 2000;
const MOST_SPANS = 16;

/** A copy of the part of `spans` from `from` up to but not including `to`. */
export function spansWithin(spans: readonly Range[], from: number, to = Infinity): Range[] {
  return spans.flatMap(([first, last]): Range[] =>
    last >= from && first < to && from < to ? [[Math.max(first, from), Math.min(last, to - 1)]] : [],
  );
}

/** A journal holds a run's last records, so `before` is what is left to read from the log. */
export function splitByJournal(
  spans: Range[],
  stored: RawRecord[],
): { before: Range[]; journal: RawRecord[] } {
  const [from, last] = [spans[0]?.[0] ?? 0, spans.at(-1)?.[1] ?? -1];
  const journal = stored.filter(({ offset }) => offset >= from && offset <= last);
  // It was dropped since the spans were read, or the store was rewound.
  if (journal.at(-1)?.offset !== last) return { before: spans, journal: [] };
  return { before: spansWithin(spans, 0, stored[0]?.offset), journal };
}

/** Notes that a run has a record at `offset`. The list stays short, by closing its narrowest gap. */
export function extendSpans(spans: Range[], offset: number, gap = GAP): void {
  const last = spans.at(-1);
  if (last && offset - last[1] <= gap) {
    last[1] = Math.max(last[1], offset);
    return;
  }
  spans.push([offset, offset]);
  if (spans.length <= MOST_SPANS) return;
  const gaps = spans.map(([, end], index) => (spans[index + 1]?.[0] ?? Infinity) - end);
  const narrowest = gaps.indexOf(Math.min(...gaps));
  const [before, after] = spans.slice(narrowest);
  assert(before && after, "a gap lies between two spans");
  spans.splice(narrowest, 2, [before[0], after[1]]);
}

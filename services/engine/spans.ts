import type { Range } from "../ledger/ranges.js";

/** Reading past this many of other runs' records costs about as much as one more fetch. */
const GAP = 2000;
const MOST_SPANS = 16;

/** Notes that a run has a record at `offset`. The list stays short, by closing its narrowest gap. */
export function extendSpans(spans: Range[], offset: number): void {
  const last = spans.at(-1);
  if (last && offset - last[1] <= GAP) {
    last[1] = Math.max(last[1], offset);
    return;
  }
  spans.push([offset, offset]);
  if (spans.length <= MOST_SPANS) return;
  const gaps = spans.slice(1).map(([first], index) => first - (spans[index] as Range)[1]);
  const narrowest = gaps.indexOf(Math.min(...gaps));
  const [joined] = spans.splice(narrowest + 1, 1) as [Range];
  (spans[narrowest] as Range)[1] = joined[1];
}

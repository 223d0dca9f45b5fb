/** Inclusive at both ends. */
export type Range = [first: number, last: number];

/** Tells, for numbers asked in rising order, how many of the ranges hold each. Takes ranges in any order. */
export function coverage(ranges: readonly Range[]): (value: number) => number {
  const proper = ranges.filter(([first, last]) => first <= last);
  const starts = Float64Array.from(proper, ([first]) => first).sort();
  const ends = Float64Array.from(proper, ([, last]) => last).sort();
  let opened = 0;
  let closed = 0;
  return (value) => {
    while ((starts[opened] ?? Infinity) <= value) opened += 1;
    while ((ends[closed] ?? Infinity) < value) closed += 1;
    return opened - closed;
  };
}

/** Those of `items`, which are in log order, that the ranges hold. */
export function within<Item extends { seq: number }>(
  items: readonly Item[],
  ranges: readonly Range[],
): Item[] {
  const covered = coverage(ranges);
  return items.filter((item) => covered(item.seq) > 0);
}

export function mergeRanges(ranges: readonly Range[]): Range[] {
  const merged: Range[] = [];
  for (const [first, last] of [...ranges].sort((a, b) => a[0] - b[0])) {
    const open = merged.at(-1);
    if (open && first <= open[1] + 1) open[1] = Math.max(open[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

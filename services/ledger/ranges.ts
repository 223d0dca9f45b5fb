/** Inclusive at both ends. */
export type Range = [first: number, last: number];

/** Tells, for numbers asked in rising order, how many of the ranges hold each. Takes ranges in any order. */
export function coverage(ranges: readonly Range[]): (value: number) => number {
  // Each list ends in Infinity, since a read past the end of a typed array is slow.
  const starts = new Float64Array(ranges.length + 1).fill(Infinity);
  const ends = starts.slice();
  ranges.forEach((range, index) => {
    if (range[0] > range[1]) return;
    starts[index] = range[0];
    ends[index] = range[1];
  });
  starts.sort();
  ends.sort();
  let opened = 0;
  let closed = 0;
  return (value) => {
    while ((starts[opened] as number) <= value) opened += 1;
    while ((ends[closed] as number) < value) closed += 1;
    return opened - closed;
  };
}

/** The index of the first of `items`, which are in log order, that is not before `seq`. */
export function firstFrom(items: readonly { seq: number }[], seq: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.seq ?? seq) < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Those of `items`, which are in log order, that the ranges hold. */
export function within<Item extends { seq: number }>(
  items: readonly Item[],
  ranges: readonly Range[],
): Item[] {
  const held: Item[] = [];
  for (const [first, last] of mergeRanges(ranges.filter((range) => range[0] <= range[1]))) {
    for (let index = firstFrom(items, first), item = items[index]; item && item.seq <= last; ) {
      held.push(item);
      item = items[++index];
    }
  }
  return held;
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

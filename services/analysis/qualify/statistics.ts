// A seeded percentile bootstrap over tasks, and the exact sign test.
import { sha256Hex } from "../../ledger/format/canonical.js";

/** Numbers in [0, 1) from sfc32. JavaScript's own generator takes no seed. */
export function seededRandom(seed: number): () => number {
  const hex = sha256Hex(String(seed));
  const word = (index: number): number => Number.parseInt(hex.slice(8 * index, 8 * index + 8), 16);
  const state = Int32Array.of(word(0), word(1), word(2), word(3));
  return () => {
    const b = state[1] as number;
    const c = state[2] as number;
    const counter = state[3] as number;
    const result = ((state[0] as number) + b + counter) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + result;
    state[3] = counter + 1;
    return (result >>> 0) / 2 ** 32;
  };
}

/** Of the values that are known. NaN if none is. */
export function mean(values: Iterable<number | undefined>): number {
  let [sum, known] = [0, 0];
  for (const value of values) {
    if (value === undefined || Number.isNaN(value)) continue;
    sum += value;
    known += 1;
  }
  return sum / known;
}

/** Interpolates linearly, as NumPy does by default. */
export function quantile(sorted: ArrayLike<number>, share: number): number {
  const place = share * (sorted.length - 1);
  const below = sorted[Math.floor(place)] ?? Number.NaN;
  const above = sorted[Math.ceil(place)] ?? Number.NaN;
  return below + (above - below) * (place % 1);
}

/**
 * Each column has one value for each task, NaN where it is unknown. Gives each column's mean in every resample.
 * All columns take the same draws, which keeps the arms paired.
 */
export function resampledMeans(columns: Float64Array[], seed: number, resamples: number): Float64Array[] {
  const random = seededRandom(seed);
  const tasks = columns[0]?.length ?? 0;
  const drawn = new Float64Array(tasks);
  const results = columns.map((values) => ({ values, means: new Float64Array(resamples) }));
  for (let resample = 0; resample < resamples; resample += 1) {
    drawn.fill(0);
    for (let draw = 0; draw < tasks; draw += 1) (drawn[Math.floor(random() * tasks)] as number) += 1;
    for (const { values, means } of results) {
      let sum = 0;
      let known = 0;
      for (let task = 0; task < tasks; task += 1) {
        const value = values[task] as number;
        if (Number.isNaN(value)) continue;
        sum += value * (drawn[task] as number);
        known += drawn[task] as number;
      }
      means[resample] = sum / known;
    }
  }
  return results.map(({ means }) => means);
}

/** Leaves out the resamples in which the statistic is undefined. */
export function percentileInterval(statistics: Float64Array, level: number): [low: number, high: number] {
  const all = statistics.slice().sort();
  const sorted = all.subarray(0, all.findLastIndex((value) => !Number.isNaN(value)) + 1);
  return [quantile(sorted, (1 - level) / 2), quantile(sorted, (1 + level) / 2)];
}

/** The chance of at least this many wins, if each task that differs were the toss of a coin. */
export function signTest(wins: number, losses: number): number {
  const tosses = wins + losses;
  let logChance = -tosses * Math.LN2;
  let total = 0;
  for (let lost = 0; lost <= losses; lost += 1) {
    total += Math.exp(logChance);
    logChance += Math.log((tosses - lost) / (lost + 1));
  }
  return Math.min(total, 1);
}

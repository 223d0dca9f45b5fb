// Pass rate, cost and what follows from them, for some groups on the tasks that they share.
import {
  DEBTS,
  type Details,
  type Estimate,
  type Figures,
  MEASURES,
  type Measure,
  type Report,
} from "./report-types.js";
import type { RunFacts } from "./run-facts.js";
import type { Group } from "./sample.js";
import { mean, percentileInterval, resampledMeans } from "./statistics.js";

export interface Setting {
  control: string;
  method: Report["method"];
}

/** A mean over the tasks, and the same in each resample. */
interface Resampled {
  value: number;
  resamples: Float64Array;
}

const known = (value: number): number | null => (Number.isFinite(value) ? value + 0 : null);

/** Sums of the same costs in another order differ in their last bits, which is no gap. */
export function gap(a: number, b: number): number {
  return Math.abs(a - b) <= 1e-10 * Math.max(Math.abs(a), Math.abs(b)) ? 0 : a - b;
}

/** A task counts once, however many runs it had. */
export function byTask(
  group: Group,
  tasks: string[],
  read: (run: RunFacts) => number | undefined,
): Float64Array {
  return Float64Array.from(tasks, (task) => mean(group.runs.get(task)?.map(read) ?? []));
}

export const passed = ({ outcome }: RunFacts): number => (outcome === "success" ? 100 : 0);

function estimate(
  statistic: (...means: number[]) => number,
  inputs: (Resampled | undefined)[],
  level: number,
  undefinedBecause: string,
): Estimate {
  const value = known(statistic(...inputs.map((input) => input?.value ?? Number.NaN)));
  const [first, second, third] = inputs.map((input) => input?.resamples);
  if (value === null || !first) return { value: null, low: null, high: null, undefinedBecause };
  const statistics = first.map((it, index) => statistic(it, second?.[index] ?? 0, third?.[index] ?? 0));
  const [low, high] = percentileInterval(statistics, level);
  return { value, low: known(low), high: known(high) };
}

/** How far `own` has come from `zero` toward `hundred`, in percent. */
function share(own: number, zero: number, hundred: number): number {
  return (100 * gap(own, zero)) / (gap(hundred, zero) || Number.NaN);
}

function whyNoShare(what: string, inputs: (Resampled | undefined)[]): string {
  const [own, ...baselines] = inputs.map((input) => Number.isFinite(input?.value));
  if (!own) return `the arm's ${what} is not measured`;
  return baselines.every(Boolean)
    ? `there is no gap between the baselines' ${what}s`
    : `a baseline's ${what} is not measured`;
}

export function figuresOf(
  groups: Group[],
  tasks: string[],
  { control, method }: Setting,
): Map<string, Figures> {
  const columns = groups.flatMap((group) => [
    byTask(group, tasks, passed),
    byTask(group, tasks, (run) => run.costUsd),
  ]);
  const resampled = resampledMeans(columns, method.seed, method.resamples).map((resamples, index) => {
    const values = columns[index] as Float64Array;
    return { values, value: mean(values), resamples };
  });
  const rows = groups.map((group, index) => ({
    group,
    pass: resampled[2 * index],
    cost: resampled[2 * index + 1],
  }));
  const cheap = rows.find(({ group }) => group.role === "cheap");
  const strong = rows.find(({ group }) => group.role === "strong");
  const rival = rows.find(({ group }) => group.name === control)?.pass;
  const recovered = (what: string, ...inputs: (Resampled | undefined)[]): Estimate =>
    estimate(share, inputs, method.level, whyNoShare(what, inputs));

  return new Map(
    rows.map(({ group, pass, cost }) => {
      const passRate = estimate((it) => it, [pass], method.level, "it has no runs");
      const costUsd = estimate((it) => it, [cost], method.level, "no run states a cost");
      const gains = Array.from(pass?.values ?? [], (it, task) => gap(it, rival?.values[task] ?? Number.NaN));
      const figures: Figures = {
        runs: tasks.reduce((sum, task) => sum + (group.runs.get(task)?.length ?? 0), 0),
        tasks: group.runs.size === 0 ? 0 : tasks.length,
        passRate: passRate.value,
        costUsd: costUsd.value,
        qrec: recovered("pass rate", pass, cheap?.pass, strong?.pass),
        costRetention: recovered("cost", cost, strong?.cost, cheap?.cost),
        intervals: { passRate, costUsd },
        versusControl: {
          ...estimate(gap, [pass, rival], method.controlLevel, "it shares no runs with the control"),
          tasksBetter: gains.filter((gain) => gain > 0).length,
          tasksWorse: gains.filter((gain) => gain < 0).length,
        },
      };
      return [group.name, figures];
    }),
  );
}

function recordOf<Key extends string>(
  keys: readonly Key[],
  read: (key: Key) => number,
): Record<Key, number | null> {
  return Object.fromEntries(keys.map((key) => [key, known(read(key))])) as Record<Key, number | null>;
}

/** The means of a measure in two groups, on the tasks where both have it. */
export function pairedMeans(groups: [Group, Group], tasks: string[], measure: Measure): [number, number] {
  const column = (group: Group): Float64Array => byTask(group, tasks, (run) => run.measures[measure]);
  const [own, other] = [column(groups[0]), column(groups[1])];
  const inBoth = (_: number, task: number): boolean =>
    !Number.isNaN((own[task] as number) + (other[task] as number));
  return [mean(own.filter(inBoth)), mean(other.filter(inBoth))];
}

/** `strata` gives the tasks of each difficulty. */
export function detailsOf(
  groups: Group[],
  tasks: string[],
  strata: Map<string, string[]>,
  setting: Setting,
): Map<string, Details> {
  const whole = figuresOf(groups, tasks, setting);
  const included = new Set(tasks);
  const splits = Array.from(strata, ([difficulty, all]) => ({
    difficulty,
    tasks: all.filter((it) => included.has(it)),
  }))
    .filter((split) => split.tasks.length > 0)
    .map((split) => ({ ...split, figures: figuresOf(groups, split.tasks, setting) }));
  return new Map(
    groups.map((group) => {
      const dropped = groups.find(
        (it) =>
          it.interface === "traj-drop" &&
          (it.directions.length === 0 || group.directions.every((own) => it.directions.includes(own))),
      );
      const details: Details = {
        ...(whole.get(group.name) as Figures),
        measures: recordOf(MEASURES, (measure) => mean(byTask(group, tasks, (run) => run.measures[measure]))),
        debtVersusTrajDrop: recordOf(DEBTS, (debt) => {
          const [own, other] = dropped
            ? pairedMeans([group, dropped], tasks, debt)
            : [Number.NaN, Number.NaN];
          return own === other ? 0 : (100 * (own - other)) / other;
        }),
        byDifficulty: splits.map(({ difficulty, figures }) => ({
          difficulty,
          ...(figures.get(group.name) as Figures),
        })),
      };
      return [group.name, details];
    }),
  );
}

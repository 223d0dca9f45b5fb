// Mean cost against pass rate, laid out for SVG, with a bar for each interval.
import { isBaseline } from "./arms.js";
import type { Estimate } from "./report-types.js";
import { dollars, type Section } from "./tables.js";

export interface Plot {
  frame: { width: number; height: number; left: number; right: number; top: number; bottom: number };
  xTitle: string;
  xTicks: { at: number; label: string }[];
  yTicks: { at: number; label: string }[];
  /** The path of the dashed line between the baselines. */
  mix: string | undefined;
  /** `x` and `y` place the mark. `bars` is a path, which also ties a mark that had to move to its point. */
  points: { label: string; number: number; colour: string; x: number; y: number; bars: string }[];
  caption: string;
}

const [WIDTH, LEFT, RIGHT, TOP, BOTTOM] = [700, 80, 670, 16, 356];
/** Okabe and Ito's colours, which stay apart for colour-blind readers. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#b0508a", "#a87400", "#3a8fc2"];
const GREY = "#57606a";
export const MARK_RADIUS = 9;

interface Axis {
  ticks: number[];
  place(value: number): number;
}

/** Ticks at 1, 2 or 5 times a power of ten, from below the least value to above the greatest. */
function axisOf(values: number[], start: number, end: number): Axis {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = (most - least || Math.abs(most) || 1) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((it) => it * power >= rough) ?? 10);
  const last = Math.max(Math.ceil(most / step), least === 0 ? 1 : -Infinity);
  const first = Math.min(Math.floor(least / step), last - 1);
  const margin = Math.sign(end - start) * 2 * MARK_RADIUS;
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) =>
      Number(((first + index) * step).toPrecision(10)),
    ),
    place: (value) =>
      Math.round(start + margin + ((value / step - first) / (last - first)) * (end - start - 2 * margin)),
  };
}

function extent({ value, low, high }: Estimate): [low: number, value: number, high: number] | undefined {
  return value === null ? undefined : [low ?? value, value, high ?? value];
}

/** Where each mark goes: on its point, or the nearest free place toward the middle. */
function spread(points: [x: number, y: number][]): [x: number, y: number][] {
  const taken: [number, number][] = [];
  for (const [x, y] of points) {
    const sideways = x > (LEFT + RIGHT) / 2 ? -MARK_RADIUS : MARK_RADIUS;
    const upward = y > (TOP + BOTTOM) / 2 ? -MARK_RADIUS : MARK_RADIUS;
    let spot: [number, number] = [x, y];
    while (
      taken.some(([otherX, otherY]) => Math.hypot(otherX - spot[0], otherY - spot[1]) < 2 * MARK_RADIUS - 2)
    )
      spot = [spot[0] + sideways, spot[1] + upward];
    taken.push(spot);
  }
  return taken;
}

/** Points carry numbers that a key explains, since names would collide wherever arms do alike. */
export function layOutPlot({ arms }: Section): Plot | undefined {
  const hasCost = arms.some(({ figures }) => figures.costUsd !== null);
  const points = arms.flatMap(({ arm, label, figures: { intervals } }, index) => {
    const cost = hasCost ? extent(intervals.costUsd) : extent({ value: index + 1, low: null, high: null });
    const pass = extent(intervals.passRate);
    const colour = isBaseline(arm) ? GREY : (COLOURS.at((index - 2) % COLOURS.length) ?? GREY);
    return cost && pass
      ? [{ label, cost, pass, colour, number: index + 1, isBaseline: isBaseline(arm) }]
      : [];
  });
  if (points.length === 0) return undefined;
  const x = axisOf(
    points.flatMap(({ cost }) => cost),
    LEFT,
    RIGHT,
  );
  const y = axisOf(
    points.flatMap(({ pass }) => pass),
    BOTTOM,
    TOP,
  );
  const placed = points.map((point) => ({
    ...point,
    across: point.cost.map(x.place),
    up: point.pass.map(y.place),
  }));
  const between = placed.filter((point) => point.isBaseline).map(({ across, up }) => `${across[1]} ${up[1]}`);
  const mix = hasCost && between.length === 2 ? `M${between.join("L")}` : undefined;
  const spots = spread(placed.map(({ across: [, cx = 0], up: [, cy = 0] }) => [cx, cy]));
  const aboutMix = " The dashed line is what sharing the tasks at random between the two models would give.";
  return {
    frame: { width: WIDTH, height: BOTTOM + 46, left: LEFT, right: RIGHT, top: TOP, bottom: BOTTOM },
    xTitle: hasCost ? "Mean cost of a run" : "Cost was not measured, so the arms stand in order",
    xTicks: hasCost ? x.ticks.map((tick) => ({ at: x.place(tick), label: dollars(tick) })) : [],
    yTicks: y.ticks.map((tick) => ({ at: y.place(tick), label: `${tick}%` })),
    mix,
    points: placed.map(({ label, number, colour, across: [left, cx, right], up: [low, cy, high] }, index) => {
      const [markX = 0, markY = 0] = spots[index] ?? [];
      const upright = `M${cx} ${low}V${high}m-4 0h8M${cx} ${low}m-4 0h8`;
      const level = `M${left} ${cy}H${right}m0 -4v8M${left} ${cy}m0 -4v8`;
      return {
        label,
        number,
        colour,
        x: markX,
        y: markY,
        bars: `${upright}${level}M${cx} ${cy}L${markX} ${markY}`,
      };
    }),
    caption: `Up and to the left is better. Bars are 95% intervals, and cross at the measured value.${mix ? aboutMix : ""}`,
  };
}

// Mean cost against pass rate, as SVG, with a bar for each interval.
import { isBaseline } from "../../analysis/qualify/arms.js";
import type { Estimate } from "../../analysis/qualify/report-types.js";
import { dollars, type Section } from "./experiment-tables.js";
import { escaped } from "./markup.js";

const [WIDTH, LEFT, RIGHT, TOP, BOTTOM] = [700, 80, 670, 16, 356];
/** Okabe and Ito's colours, which stay apart for colour-blind readers. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#b0508a", "#a87400", "#3a8fc2"];
const GREY = "#57606a";
const MARK_RADIUS = 9;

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
export function plotOf({ arms, title }: Section): string {
  const hasCost = arms.some(({ figures }) => figures.costUsd !== null);
  const points = arms.flatMap(({ arm, label, figures: { intervals } }, index) => {
    const cost = hasCost ? extent(intervals.costUsd) : extent({ value: index + 1, low: null, high: null });
    const pass = extent(intervals.passRate);
    const colour = isBaseline(arm) ? GREY : COLOURS[(index + COLOURS.length - 2) % COLOURS.length];
    return cost && pass
      ? [{ label, cost, pass, colour, number: index + 1, isBaseline: isBaseline(arm) }]
      : [];
  });
  if (points.length === 0) return "";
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
  const grid = [
    ...(hasCost ? x.ticks : []).map(
      (tick) =>
        `<path class="grid" d="M${x.place(tick)} ${TOP}V${BOTTOM}"/><text x="${x.place(tick)}" y="${BOTTOM + 18}">${dollars(tick)}</text>`,
    ),
    ...y.ticks.map(
      (tick) =>
        `<path class="grid" d="M${LEFT} ${y.place(tick)}H${RIGHT}"/><text class="end" x="${LEFT - 8}" y="${y.place(tick) + 4}">${tick}%</text>`,
    ),
  ];
  const placed = points.map((point) => ({
    ...point,
    across: point.cost.map(x.place),
    up: point.pass.map(y.place),
  }));
  const between = placed.filter((point) => point.isBaseline).map(({ across, up }) => `${across[1]} ${up[1]}`);
  const hasLine = hasCost && between.length === 2;
  const bars = placed.map(({ across: [left, cx, right], up: [low, cy, high], colour }) => {
    const upright = `M${cx} ${low}V${high}m-4 0h8M${cx} ${low}m-4 0h8`;
    const level = `M${left} ${cy}H${right}m0 -4v8M${left} ${cy}m0 -4v8`;
    return `<path class="bar" stroke="${colour}" d="${upright}${level}"/>`;
  });
  const centres = placed.map(({ across: [, cx = 0], up: [, cy = 0] }): [number, number] => [cx, cy]);
  const spots = spread(centres);
  const leaders = spots.map((spot, index) => `<path class="leader" d="M${centres[index]}L${spot}"/>`);
  const marks = placed.map(({ colour, number, label }, index) => {
    const [cx, cy = 0] = spots[index] ?? [];
    const circle = `<circle cx="${cx}" cy="${cy}" r="${MARK_RADIUS}" fill="${colour}"/>`;
    return `<g class="mark"><title>${escaped(label)}</title>${circle}<text x="${cx}" y="${cy + 4}">${number}</text></g>`;
  });
  const key = points.map(
    ({ label, colour, number }) => `<li><b style="background:${colour}">${number}</b>${escaped(label)}</li>`,
  );
  return `<figure>
<svg viewBox="0 0 ${WIDTH} ${BOTTOM + 46}" role="img" aria-label="${escaped(title)}: cost against pass rate. The next table has the figures.">
${grid.join("\n")}
<text x="${(LEFT + RIGHT) / 2}" y="${BOTTOM + 40}">${hasCost ? "Mean cost of a run" : "Cost was not measured, so the arms stand in order"}</text>
<text transform="translate(14 ${(TOP + BOTTOM) / 2}) rotate(-90)">Pass rate</text>
${hasLine ? `<path class="mix" d="M${between.join("L")}"/>` : ""}
${[...bars, ...leaders, ...marks].join("\n")}
</svg>
<figcaption><ul>${key.join("")}</ul>
<p class="note">Up and to the left is better. Bars are 95% intervals.${hasLine ? " The dashed line is what sharing the tasks at random between the two models would give." : ""}</p></figcaption>
</figure>`;
}

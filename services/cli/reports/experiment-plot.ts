// The plot of cost against pass rate, as SVG.
import { layOutPlot, MARK_RADIUS } from "../../analysis/qualify/plot.js";
import type { Section } from "../../analysis/qualify/tables.js";
import { escaped } from "./markup.js";

export function plotOf(section: Section): string {
  const plot = layOutPlot(section);
  if (!plot) return "";
  const { frame, xTitle, xTicks, yTicks, mix, points, caption } = plot;
  const { width, height, left, right, top, bottom } = frame;
  const shapes = [
    ...xTicks.flatMap(({ at, label }) => [
      `<path class="grid" d="M${at} ${top}V${bottom}"/>`,
      `<text x="${at}" y="${bottom + 18}">${label}</text>`,
    ]),
    ...yTicks.flatMap(({ at, label }) => [
      `<path class="grid" d="M${left} ${at}H${right}"/>`,
      `<text class="end" x="${left - 8}" y="${at + 4}">${label}</text>`,
    ]),
    `<text x="${(left + right) / 2}" y="${bottom + 40}">${xTitle}</text>`,
    `<text transform="translate(14 ${(top + bottom) / 2}) rotate(-90)">Pass rate</text>`,
    mix ? `<path class="mix" d="${mix}"/>` : "",
    ...points.map(({ colour, bars }) => `<path class="bar" stroke="${colour}" d="${bars}"/>`),
    ...points.flatMap(({ label, number, colour, x, y }) => [
      `<g class="mark"><title>${escaped(label)}</title>`,
      `<circle cx="${x}" cy="${y}" r="${MARK_RADIUS}" fill="${colour}"/>`,
      `<text x="${x}" y="${y + 4}">${number}</text></g>`,
    ]),
  ];
  const key = points.map(
    ({ label, colour, number }) => `<li><b style="background:${colour}">${number}</b>${escaped(label)}</li>`,
  );
  const description = `${section.title}: cost against pass rate. The next table has the figures.`;
  return `<figure>
<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${escaped(description)}">
${shapes.join("\n")}
</svg>
<figcaption><ul>${key.join("")}</ul><p class="note">${caption}</p></figcaption>
</figure>`;
}

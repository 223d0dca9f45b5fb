import type { Plot } from "../../answers.js";

export function CostPlot({ plot }: { plot: Plot }) {
  const { width, height, left, right, top, bottom } = plot.frame;
  return (
    <figure class="plot">
      <svg
        viewBox={`0 0 ${width} ${height}`}
        role="img"
        aria-label="Cost against pass rate. The next table has the figures."
      >
        {plot.xTicks.map(({ at, label }) => (
          <g key={at}>
            <path class="rule" d={`M${at} ${top}V${bottom}`} />
            <text x={at} y={bottom + 18}>
              {label}
            </text>
          </g>
        ))}
        {plot.yTicks.map(({ at, label }) => (
          <g key={at}>
            <path class="rule" d={`M${left} ${at}H${right}`} />
            <text class="end" x={left - 8} y={at + 4}>
              {label}
            </text>
          </g>
        ))}
        <text x={(left + right) / 2} y={bottom + 40}>
          {plot.xTitle}
        </text>
        <text transform={`translate(14 ${(top + bottom) / 2}) rotate(-90)`}>Pass rate</text>
        {plot.mix && <path class="mix" d={plot.mix} />}
        {plot.points.map(({ number, colour, bars }) => (
          <path key={number} class="interval" style={{ "--arm": colour }} d={bars} />
        ))}
        {plot.points.map(({ number, label, colour, x, y }) => (
          <g key={number} class="point" style={{ "--arm": colour }}>
            <title>{label}</title>
            <circle cx={x} cy={y} r="9" />
            <text x={x} y={y + 4}>
              {number}
            </text>
          </g>
        ))}
      </svg>
      <figcaption>
        {plot.points.map(({ number, label, colour }) => (
          <span key={number} data-number={number} style={{ "--arm": colour }}>
            {label}
          </span>
        ))}
        <p class="muted">{plot.caption}</p>
      </figcaption>
    </figure>
  );
}

// An experiment's report as one page.
import type { Report } from "../../analysis/qualify/report-types.js";
import {
  judgedArms,
  methodOf,
  remarksOn,
  type Section,
  sectionsOf,
  type Table,
  tablesOf,
} from "../../analysis/qualify/tables.js";
import { plotOf } from "./experiment-plot.js";
import { escaped, page } from "./markup.js";

const STYLE = `
h1, li, footer { overflow-wrap: anywhere; }
h2 { font-size: 1.3rem; margin-top: 2.5rem; }
h3 { font-size: 1rem; margin: 1.5rem 0 0; }
.wide, pre { overflow-x: auto; }
td, thead th + th { text-align: right; font-variant-numeric: tabular-nums; }
td { white-space: nowrap; }
tbody th { font-weight: 400; min-width: 8rem; overflow-wrap: anywhere; }
pre { background: #f6f8fa; padding: .75rem 1rem; }
figure { display: flex; flex-wrap: wrap; gap: 0 2rem; margin: 1rem 0; break-inside: avoid; }
svg { flex: 3 1 30rem; min-width: 0; max-width: 50rem; font-size: 13px; text-anchor: middle; fill: #57606a; }
figcaption { flex: 1 1 14rem; }
figcaption ul { list-style: none; padding: 0; }
figcaption li { margin: .3rem 0; }
figcaption b { display: inline-block; width: 1.4rem; line-height: 1.4rem; margin-right: .5rem; border-radius: 50%; color: #fff; font-size: .8rem; text-align: center; print-color-adjust: exact; }
.end { text-anchor: end; }
.grid { stroke: #e4e8ec; }
.mix { stroke: #8c959f; stroke-dasharray: 5 5; }
.bar { stroke-width: 1.5; fill: none; opacity: .75; }
.mark circle { stroke: #fff; }
.mark text { fill: #fff; font-size: 11px; font-weight: 700; }
@media (max-width: 34rem) { svg { font-size: 18px; } }
`;

const TONES = { success: "clean", failure: "found", inconclusive: "partial" };

function htmlTable({ title, head, rows }: Table): string {
  const titles = head.map((name) => `<th scope="col">${escaped(name)}</th>`).join("");
  const lines = rows.map(([name = "", ...cells]) => {
    return `<tr><th scope="row">${escaped(name)}</th>${cells.map((cell) => `<td>${escaped(cell)}</td>`).join("")}</tr>`;
  });
  return `<h3>${title}</h3>
<div class="wide" tabindex="0"><table><thead><tr>${titles}</tr></thead><tbody>
${lines.join("\n")}
</tbody></table></div>`;
}

function htmlSection(section: Section, control: string): string {
  const { tables, unmeasured } = tablesOf(section, control);
  const missing =
    unmeasured.length > 0 ? `<p class="note">Not measured: ${escaped(unmeasured.join(", "))}.</p>` : "";
  return [`<h2>${escaped(section.title)}</h2>`, plotOf(section), ...tables.map(htmlTable), missing].join(
    "\n",
  );
}

export function experimentPage(report: Report): string {
  const title = `Experiment: ${report.experiment}`;
  const verdicts = judgedArms(report).map(
    ({ arm, verdict, reasons }) =>
      `<li><b>${escaped(arm)}: ${verdict}.</b> ${escaped(reasons.join(" "))}</li>`,
  );
  const body = `<h1>${escaped(title)}</h1>
<p class="verdict ${TONES[report.verdict]}">Verdict: ${report.verdict}${report.policy ? '. <a href="#rule">See the rule to adopt.</a>' : ""}</p>
<ul>${verdicts.join("\n")}</ul>
<ul class="note">${remarksOn(report)
    .map((remark) => `<li>${escaped(remark)}</li>`)
    .join("\n")}</ul>
${sectionsOf(report)
  .map((section) => htmlSection(section, report.control))
  .join("\n")}
${report.policy ? `<h2 id="rule">The rule to adopt</h2>\n<pre tabindex="0">${escaped(report.policy)}</pre>` : ""}
<footer>Made by Handoff Ledger. ${methodOf(report)} The plan's digest is <code>${report.declaration.digest}</code>.</footer>`;
  return page({ title, style: STYLE, body });
}

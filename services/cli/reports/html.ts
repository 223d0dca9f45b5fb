// An audit as one page that can be filed: no script, and nothing fetched from anywhere.

import type { AuditReport, Flag } from "../../auditor/report.js";
import { IDENTITY_MEANS } from "../../ledger/identity.js";
import { plural, printable } from "../output.js";
import { describeScope, placeOf } from "./text.js";

export interface Heading {
  /** Which ledger or file was audited. */
  source: string;
  madeAt: Date;
}

const STYLE = `
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1f24; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2rem 0 .25rem; font-size: 1.15rem; }
.verdict { padding: .75rem 1rem; border-left: 5px solid; font-weight: 600; }
.found { border-color: #b3261e; background: #fceeee; }
.partial { border-color: #9a6700; background: #fff8e1; }
.clean { border-color: #1a7f37; background: #edf8f0; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1.25rem; }
dt, small, footer, .note { color: #57606a; }
dd { margin: 0; }
dd, li, td { overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; table-layout: fixed; }
th, td { text-align: left; vertical-align: top; padding: .45rem .6rem; border-bottom: 1px solid #d0d7de; }
th:last-child { width: 40%; }
tr { break-inside: avoid; }
small { display: block; }
footer { margin-top: 2.5rem; font-size: .85rem; }
@media print { body { margin: 0; font-size: 10pt; } }
`;

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function row(flag: Flag): string {
  const cell = (main: string | null | undefined, detail: string): string =>
    `<td>${escaped(main ?? "–")}<small>${escaped(detail)}</small></td>`;
  const { code, family, run, event, actor, message, related, loggedAt } = flag;
  const cells = [
    cell(code, family === "advisory" ? "" : family),
    cell(run, event ?? ""),
    cell(loggedAt?.replace("T", " ").replace(/\.\d+Z$/, ""), placeOf(flag)),
    cell(
      message,
      [actor !== null && `Actor: ${actor}`, related.length > 0 && `Related: ${related.join(", ")}`]
        .filter(Boolean)
        .join(" · "),
    ),
  ];
  return `<tr>${cells.join("")}</tr>`;
}

function table(flags: Flag[]): string {
  if (flags.length === 0) return "<p>None found.</p>";
  const head = ["Code", "Run and event", "Logged (UTC)", "What happened"].map(
    (title) => `<th scope="col">${title}</th>`,
  );
  return `<table>\n<thead><tr>${head.join("")}</tr></thead>\n<tbody>\n${flags.map(row).join("\n")}\n</tbody>\n</table>`;
}

function verdict({ violations, complete, events }: AuditReport): string {
  const tone = violations.length > 0 ? "found" : complete ? "clean" : "partial";
  const counts = `${plural(violations.length, "violation")} in ${plural(events, "event")}.`;
  return `<p class="verdict ${tone}">${complete ? "" : "The audit is not complete. So far: "}${counts}</p>`;
}

export function htmlReport(report: AuditReport, { source, madeAt }: Heading): string {
  const facts = {
    Source: source,
    Scope: `All events ${describeScope(report)}`.trim(),
    Identity: IDENTITY_MEANS[report.identity],
    Made: madeAt.toISOString(),
  };
  const gaps = report.gaps.map((gap) => `<li>${escaped(gap)}</li>`).join("\n");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Audit report: ${escaped(source)}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>Audit report</h1>
${verdict(report)}
<dl>${Object.entries(facts)
    .map(([name, value]) => `<dt>${name}</dt><dd>${escaped(value)}</dd>`)
    .join("")}</dl>
${gaps && `<h2>Why it is not complete</h2>\n<ul>\n${gaps}\n</ul>`}
<h2>Violations</h2>
${table(report.violations)}
<h2>Advisories</h2>
<p class="note">Guesses that deserve a look. None is a violation.</p>
${table(report.advisories)}
<footer>Made by Handoff Ledger. It covers only what was logged, and does not show that the log is unaltered:
<code>handoff verify</code> does that.</footer>
</body>
</html>`;
}

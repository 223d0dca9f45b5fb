// An audit as one page that can be filed: no script, and nothing fetched from anywhere.

import type { AuditReport, ViolationOrAdvisory } from "../../auditor/report.js";
import { IDENTITY_MEANS } from "../../ledger/identity.js";
import type { Triaged } from "../../ledger/triage.js";
import { plural } from "../output.js";
import { escaped, page } from "./markup.js";
import { describeScope, describeTriage, placeOf } from "./text.js";

export interface Heading {
  /** Which ledger or file was audited. */
  source: string;
  madeAt: Date;
}

const STYLE = `
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1.25rem; }
dt, small { color: #57606a; }
dd { margin: 0; }
dd, li, td { overflow-wrap: anywhere; }
table { table-layout: fixed; }
th:last-child { width: 40%; }
small { display: block; }
`;

function row(flag: ViolationOrAdvisory & Partial<Triaged>): string {
  const cell = (main: string | null | undefined, detail: string): string =>
    `<td>${escaped(main ?? "–")}<small>${escaped(detail)}</small></td>`;
  const { code, family, run, event, actor, message, related, loggedAt } = flag;
  const cells = [
    cell(code, family === "advisory" ? "" : family),
    cell(run, event ?? ""),
    cell(loggedAt?.replace("T", " ").replace(/\.\d+Z$/, ""), placeOf(flag)),
    cell(
      message,
      [
        actor !== null && `Actor: ${actor}`,
        related.length > 0 && `Related: ${related.join(", ")}`,
        describeTriage(flag),
      ]
        .filter(Boolean)
        .join(" · "),
    ),
  ];
  return `<tr>${cells.join("")}</tr>`;
}

function table(flags: ViolationOrAdvisory[]): string {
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
  const body = `<h1>Audit report</h1>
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
<code>handoff verify</code> does that.</footer>`;
  return page({ title: `Audit report: ${source}`, style: STYLE, body });
}

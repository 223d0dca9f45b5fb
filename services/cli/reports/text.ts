import type { AuditReport, ViolationOrAdvisory } from "../../auditor/report.js";
import { IDENTITY_MEANS } from "../../ledger/identity.js";
import { quote } from "../../ledger/names.js";
import type { Triaged } from "../../ledger/triage.js";
import { listProblems, plural } from "../output.js";

export function placeOf(flag: ViolationOrAdvisory): string {
  return "line" in flag ? `${flag.file}:${flag.line}` : `partition ${flag.partition}, offset ${flag.offset}`;
}

/** Empty for a violation that nobody has triaged. */
export function describeTriage({ state, assignee, triage }: Partial<Triaged>): string {
  if (!triage) return "";
  const assigned = assignee === undefined ? "" : `, and assigned to ${quote(assignee)}`;
  return `Marked ${state} by ${quote(triage.by)}${assigned}: ${JSON.stringify(triage.why)}`;
}

export function describeFlag(flag: ViolationOrAdvisory & Partial<Triaged>): string {
  const { code, family, run, event, message } = flag;
  const subject = [
    run !== null && `run ${quote(run)}`,
    event !== null && `event ${quote(event)}`,
    placeOf(flag),
  ];
  const head = `${family === "advisory" ? "advisory " : ""}${code}: ${subject.filter(Boolean).join(", ")}`;
  return [head, message, describeTriage(flag)].filter(Boolean).join("\n  ");
}

/** Empty where everything was audited. */
export function describeScope({ scope }: AuditReport): string {
  const { run, since, until, clock } = scope ?? {};
  const parts = [
    run !== undefined && `of run ${quote(run)}`,
    since && `from ${since}`,
    until && `until ${until}`,
    clock && (since ?? until) && "by their own times",
  ];
  return parts.filter(Boolean).join(" ");
}

export function describeCounts(report: AuditReport): string {
  const { events, complete, violations, advisories } = report;
  const found = [
    `${plural(violations.length, "violation")} in ${plural(events, "event")}`,
    describeScope(report),
  ];
  const advised = advisories.length > 0 ? `, and ${plural(advisories.length, "advisory")}` : "";
  return `${[...found, !complete && "so far"].filter(Boolean).join(" ")}${advised}.`;
}

export function textReport(report: AuditReport): string {
  const { complete, gaps, violations, advisories } = report;
  const caveat = complete ? [] : [`The audit is not complete:\n${listProblems(gaps)}`];
  return [
    ...[...violations, ...advisories].map(describeFlag),
    IDENTITY_MEANS[report.identity],
    ...caveat,
    describeCounts(report),
  ].join("\n");
}

// An audit as RFC 4180 rows. Its gaps and its counts are rows too, so that a filed report stands alone.

import type { AuditReport, ViolationOrAdvisory } from "../../auditor/report.js";
import { IDENTITY_MEANS } from "../../ledger/identity.js";
import type { Triaged } from "../../ledger/triage.js";
import { printable } from "../output.js";
import { describeCounts, placeOf } from "./text.js";

const COLUMNS = [
  "kind",
  "code",
  "family",
  "run",
  "event",
  "seq",
  "actor",
  "loggedAt",
  "place",
  "message",
  "related",
  "state",
  "assignee",
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], string | number | null>>;

/**
 * A spreadsheet runs a cell that starts with one of these signs, even in quotes. Where the list separator is a
 * semicolon or a tab, it also starts a cell inside the quotes, after each of those and each line break.
 */
const FORMULA_START = /(^|[;\t\n])(?=[^\S\t\n]*"*[=+\-@＝＋－＠])|^(?=[\t\n])/g;

export function cell(value: string | number | null | undefined): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = printable(value).replace(FORMULA_START, "$1'");
  return /^[\w.:-]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}

const line = (row: Row): string => COLUMNS.map((column) => cell(row[column])).join(",");

export const CSV_HEADER = COLUMNS.join(",");

export function csvRow(flag: ViolationOrAdvisory & Partial<Triaged>): string {
  const kind = flag.family === "advisory" ? "advisory" : "violation";
  return line({
    ...flag,
    kind,
    state: kind === "violation" ? (flag.state ?? "open") : null,
    place: placeOf(flag),
    related: flag.related.join(" "),
  });
}

export function csvReport(report: AuditReport): string {
  return [
    CSV_HEADER,
    ...[...report.violations, ...report.advisories].map(csvRow),
    ...report.gaps.map((message) => line({ kind: "gap", message })),
    line({
      kind: "summary",
      code: report.complete ? "complete" : "incomplete",
      message: `${describeCounts(report)} ${IDENTITY_MEANS[report.identity]}`,
    }),
  ].join("\n");
}

import type { Report } from "../../analysis/qualify/report-types.js";
import {
  judgedArms,
  methodOf,
  remarksOn,
  sectionsOf,
  type Table,
  tablesOf,
} from "../../analysis/qualify/tables.js";
import { quote } from "../../ledger/names.js";

/** A name must not pass for a row of its own. */
const oneLine = (text: string): string => text.replace(/\s/g, " ");

export function textTable({ title, head, rows }: Table): string {
  const lines = [head, ...rows].map((cells) => cells.map(oneLine));
  const widths = head.map((_, column) => Math.max(...lines.map((cells) => cells[column]?.length ?? 0)));
  const padded = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  return [title, ...lines.map((cells) => `  ${cells.map(padded).join("  ")}`.trimEnd())].join("\n");
}

export function experimentText(report: Report): string {
  const sections = sectionsOf(report).flatMap((section) => {
    const { tables, unmeasured } = tablesOf(section, report.control);
    const missing = unmeasured.length > 0 && `Not measured: ${unmeasured.join(", ")}.`;
    return [`== ${section.title}`, ...tables.map(textTable), missing];
  });
  const verdicts = judgedArms(report).map(
    ({ arm, verdict, reasons }) => `  ${oneLine(arm)}: ${verdict}. ${reasons.join(" ")}`,
  );
  return [
    ...sections,
    [methodOf(report), ...remarksOn(report)].join("\n"),
    [`Verdict on ${quote(report.experiment)}: ${report.verdict}`, ...verdicts].join("\n"),
    report.policy,
  ]
    .filter(Boolean)
    .join("\n\n");
}

import { auditFile } from "../../auditor/audit-file.js";
import { auditLog } from "../../auditor/audit-log.js";
import type { AuditReport } from "../../auditor/report.js";
import type { Violation } from "../../auditor/violation.js";
import { IDENTITY_MEANS } from "../../ledger/identity.js";
import { quote } from "../../ledger/names.js";
import { withBackend } from "../../runtime/open-backend.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { defaultPolicy } from "../../storage/bundled.js";
import { readJsonRecords } from "../../storage/event-file.js";
import { displayName } from "../../storage/text-file.js";
import { EXIT, listProblems, plural, print } from "../output.js";

function describeViolation(violation: Violation): string {
  const { code, run, event, message } = violation;
  const place =
    "line" in violation
      ? `${violation.file}:${violation.line}`
      : `partition ${violation.partition}, offset ${violation.offset}`;
  const subject = [run !== null && `run ${quote(run)}`, event !== null && `event ${quote(event)}`, place];
  return `${code}: ${subject.filter(Boolean).join(", ")}\n  ${message}`;
}

function describeReport({ events, complete, gaps, identity, violations }: AuditReport): string {
  const found = `${plural(violations.length, "violation")} in ${plural(events, "event")}`;
  const verdict = complete
    ? `${found}.`
    : `The audit is not complete:\n${listProblems(gaps)}\n${found} so far.`;
  return [...violations.map(describeViolation), IDENTITY_MEANS[identity], verdict].join("\n");
}

export async function audit(options: LedgerSettings & { json?: boolean }, file?: string): Promise<void> {
  const report =
    file === undefined
      ? await withBackend(options, "read", ({ log }) => auditLog(log))
      : await auditFile(displayName(file), readJsonRecords(file), defaultPolicy());
  if (report.violations.length > 0) process.exitCode = EXIT.found;
  await print(options.json ? JSON.stringify(report) : describeReport(report));
}

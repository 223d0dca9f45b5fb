import { auditFile } from "../../auditor/audit-file.js";
import { auditLog } from "../../auditor/audit-log.js";
import { followLog } from "../../auditor/follow-log.js";
import type { AuditReport, ViolationOrAdvisory } from "../../auditor/report.js";
import { listQuarantine } from "../../engine/quarantine-list.js";
import { logForRun, type RunChoice } from "../../engine/run-records.js";
import { readJsonRecords } from "../../io/event-file.js";
import { withDefaultPolicy } from "../../io/policy-input.js";
import { displayName } from "../../io/text-file.js";
import { LedgerError } from "../../ledger/errors.js";
import type { FileLine } from "../../ledger/file-fold.js";
import { quote } from "../../ledger/names.js";
import type { Scope } from "../../ledger/scope.js";
import { withBackend } from "../../runtime/open-backend.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import type { Backend } from "../../storage/backend.js";
import {
  describeFault,
  describeSetAside,
  harmsEveryReader,
  type SetAside,
} from "../../storage/quarantine.js";
import { EXIT, print, stopSignal, warn } from "../output.js";
import { type Progress, withProgress } from "../progress.js";
import { CSV_HEADER, csvReport, csvRow } from "../reports/csv.js";
import { htmlReport } from "../reports/html.js";
import { describeFlag, textReport } from "../reports/text.js";

interface Options extends LedgerSettings, Scope, RunChoice {
  format: "text" | "json" | "csv" | "html";
  follow?: boolean;
}

const asJson = (value: object): string => JSON.stringify(value);
const REPORTS = { text: textReport, json: asJson, csv: csvReport, html: htmlReport };
const LINES = { text: describeFlag, json: asJson, csv: csvRow };

/** An audit needs no Redis. Without it, every run is tried. */
function quarantineOf(backend: Backend): Promise<SetAside[]> {
  return listQuarantine(backend).catch((error) => {
    if (!(error instanceof LedgerError)) throw error;
    if (error.retryable) warn(`cannot tell whether a run is set aside: ${error.message}`);
    return [];
  });
}

async function follow(options: Options, file: string | undefined): Promise<void> {
  const { format } = options;
  if (file !== undefined) throw new LedgerError("invalid-input", "--follow reads a ledger, not a file");
  if (format === "html")
    throw new LedgerError("invalid-input", "--follow prints text, json or csv, not html");
  const signal = stopSignal();
  const deliver = (flag: ViolationOrAdvisory): Promise<void> => {
    if (flag.family !== "advisory") process.exitCode = EXIT.found;
    return print(LINES[format](flag));
  };
  await withBackend(options, "read", async (backend) => {
    const unsafe = options.run === undefined ? (await quarantineOf(backend)).filter(harmsEveryReader) : [];
    for (const it of unsafe) warn(`${describeSetAside(it)}; it is not judged`);
    if (format === "csv") await print(CSV_HEADER);
    warn("following the log; stop with Ctrl-C");
    await followLog(backend.log, options, deliver, signal, {
      without: unsafe.map(({ run }) => run),
      passOver: (run, fault) => warn(`run ${quote(run)} is judged no further: ${describeFault(fault)}`),
      overdue: ({ run, handoff }) =>
        warn(`the request ${quote(handoff)} in run ${quote(run)} has had no outcome for a minute`),
    });
  });
}

async function* counted(lines: AsyncIterable<FileLine>, progress: Progress): AsyncGenerator<FileLine> {
  for await (const line of lines) {
    progress.show(line.ordinal, Infinity);
    yield line;
  }
}

async function examine(
  options: Options,
  file: string | undefined,
  progress: Progress,
): Promise<{ report: AuditReport; source: string }> {
  if (file === undefined) {
    return withBackend(options, "read", async (backend) => ({
      report: await auditLog(
        await logForRun(backend, options),
        options,
        progress.show,
        await quarantineOf(backend),
      ),
      source: `ledger ${backend.log.created.ledger}`,
    }));
  }
  const source = displayName(file);
  const { policy, lines } = await withDefaultPolicy(counted(readJsonRecords(file), progress));
  return { report: await auditFile(source, lines, policy, options), source };
}

export async function audit(options: Options, file?: string): Promise<void> {
  if (options.follow) return follow(options, file);
  const { report, source } = await withProgress("Auditing", (progress) => examine(options, file, progress));
  if (report.violations.length > 0) process.exitCode = EXIT.found;
  await print(REPORTS[options.format](report, { source, madeAt: new Date() }));
}

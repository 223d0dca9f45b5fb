import { writeFile } from "node:fs/promises";
import { type Plan, readPlan } from "../../analysis/qualify/plan.js";
import { type Records, recordsInFile, recordsInLog } from "../../analysis/qualify/records.js";
import { reportOn } from "../../analysis/qualify/report.js";
import type { Report } from "../../analysis/qualify/report-types.js";
import type { TrialProgress } from "../../analysis/qualify/runner.js";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { suggestion } from "../../ledger/problems.js";
import { withBackend } from "../../runtime/open-backend.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { EXIT, print, stopSignal, warn } from "../output.js";
import { withProgress } from "../progress.js";
import { experimentPage } from "../reports/experiment-page.js";
import { experimentText } from "../reports/experiment-text.js";

interface Options extends LedgerSettings {
  file?: string;
  json?: boolean;
  html?: string;
  declare?: boolean;
  run?: string;
  policy?: string;
  concurrency?: number;
  timeout?: number;
  sizes?: boolean;
}

const misuse = (message: string): LedgerError => new LedgerError("invalid-input", message);

function tell({ done, total, run, trial, outcome, crash }: TrialProgress): void {
  const what = [`task ${quote(trial.task.id)}`, `arm ${quote(trial.arm)}`, trial.switch?.direction].filter(
    Boolean,
  );
  warn(
    `${done} of ${total}: ${what.join(", ")}: ${crash === undefined ? outcome : `run ${run} crashed: ${crash}`}`,
  );
}

async function run(plan: Plan, agent: string, options: Options): Promise<Report> {
  const { ledger, timeout } = options;
  if (!ledger)
    throw misuse("--run needs --ledger, naming one for this experiment alone, such as a new folder");
  const { runExperiment } = await import("../../runtime/experiment.js");
  const signal = stopSignal();
  const timeoutMs = timeout === undefined ? undefined : timeout * 1000;
  return runExperiment(plan, { ...options, ledger, agent, timeoutMs, signal, onProgress: tell }).catch(
    (error) => {
      throw signal.aborted
        ? new LedgerError("closed", "stopped; the same command resumes the experiment")
        : error;
    },
  );
}

async function read(plan: Plan, options: Options): Promise<Report> {
  const records: Records =
    options.file === undefined
      ? await withBackend(options, "read", ({ log }) =>
          withProgress("Reading", ({ show }) => recordsInLog(log, show)),
        )
      : await recordsInFile(options.file, plan);
  const experiments = new Set(records.runs.flatMap(({ labels }) => labels.experiment ?? []));
  if (experiments.has(plan.experiment)) return reportOn(plan, records);
  const hint = suggestion(plan.experiment, experiments);
  throw new LedgerError("not-found", `no run has the label experiment: ${quote(plan.experiment)}${hint}`);
}

async function declare(plan: Plan, options: Options): Promise<void> {
  const { declarePlan } = await import("../../runtime/experiment.js");
  const [{ experiment }, digest] = [plan, await declarePlan(plan, options)];
  await print(
    options.json ? JSON.stringify({ experiment, digest }) : `Declared ${quote(experiment)} as ${digest}.`,
  );
}

export async function qualifyCommand(options: Options, first: string, more: string[]): Promise<void> {
  if (options.run === undefined && (options.policy ?? options.concurrency ?? options.timeout) !== undefined)
    throw misuse("--policy, --concurrency and --timeout go with --run");
  if (options.sizes) return (await import("./sizes.js")).printSizes(options, [first, ...more]);
  if (more.length > 0) throw misuse("qualify takes one plan; name a file of events with --file");
  const plan = await readPlan(first);
  if (options.declare) return declare(plan, options);

  const report =
    options.run === undefined ? await read(plan, options) : await run(plan, options.run, options);
  if (report.arms.some(({ verdict }) => verdict === "failure")) process.exitCode = EXIT.found;
  await print(options.json ? JSON.stringify(report) : experimentText(report));
  if (options.html === undefined) return;
  await writeFile(options.html, experimentPage(report)).catch((error) => {
    throw misuse(`${options.html}: cannot be written: ${messageOf(error)}`);
  });
}

// Wires an experiment to a ledger: declares its plan, runs it, and reports on it.
import { resolve } from "node:path";
import { policyFor } from "../analysis/qualify/arms.js";
import { commandAgent } from "../analysis/qualify/command-agent.js";
import { declarationOf, governing, planDigest } from "../analysis/qualify/declaration.js";
import { checkPlan, type Plan, type PlanInput, readPlan } from "../analysis/qualify/plan.js";
import { declarationsInLog, type Records, recordsInFile, recordsInLog } from "../analysis/qualify/records.js";
import { reportOn } from "../analysis/qualify/report.js";
import type { Report } from "../analysis/qualify/report-types.js";
import { type RunnerOptions, runTrials, type TrialAgent } from "../analysis/qualify/runner.js";
import { stillDue, trialsOf } from "../analysis/qualify/trials.js";
import { defaultPolicy } from "../io/bundled.js";
import { readPolicyFile } from "../io/policy-input.js";
import { LedgerError } from "../ledger/errors.js";
import { digestOf } from "../ledger/format/canonical.js";
import { formatOf } from "../ledger/format/versions.js";
import { quote } from "../ledger/names.js";
import type { Policy } from "../ledger/policy.js";
import { withBackend } from "./open-backend.js";
import { openLedger } from "./open-ledger.js";
import { applyPolicy } from "./policy-admin.js";
import {
  environmentName,
  isGateway,
  type LedgerSettings,
  resolveTarget,
  SERVER_OPTIONS,
} from "./settings.js";

export interface ExperimentOptions extends LedgerSettings, RunnerOptions {
  /** A function, or a shell command. */
  agent: TrialAgent | string;
  /** A folder or `kafka://…` that holds nothing else, since the runner sets its policy. */
  ledger: string;
  /** A policy file, ahead of whose rules the arms' are put. By default, the bundled one. */
  policy?: string;
}

const planFrom = async (plan: string | PlanInput): Promise<Plan> =>
  typeof plan === "string" ? readPlan(plan) : checkPlan(plan);

/** Puts the plan in force, unless it already is, and resolves with its digest. */
export async function declarePlan(
  source: string | PlanInput,
  settings: LedgerSettings = {},
): Promise<string> {
  const plan = await planFrom(source);
  const earlier = isGateway(settings)
    ? "unknown"
    : await withBackend(settings, "write", ({ log }) => declarationsInLog(log));
  const ledger = await openLedger(settings);
  await ledger.append(declarationOf(plan, earlier)).finally(() => ledger.close());
  return planDigest(plan);
}

/** The report on a plan, from a file of events or else from the ledger. */
export async function qualify(
  source: string | PlanInput,
  options: LedgerSettings & { file?: string } = {},
): Promise<Report> {
  const plan = await planFrom(source);
  const records =
    options.file === undefined
      ? await withBackend(options, "read", ({ log }) => recordsInLog(log))
      : await recordsInFile(options.file, plan);
  return reportOn(plan, records);
}

function refuseUnlessOwn(plan: Plan, { runs, declarations, otherRuns }: Records): void {
  const refuse = (why: string): LedgerError => new LedgerError("invalid-input", `${why}; name a new ledger`);
  const experiments = [
    ...runs.map(({ labels }) => labels.experiment),
    ...declarations.map((it) => it.experiment),
  ];
  if (otherRuns > 0 || experiments.some((it) => it !== plan.experiment))
    throw refuse("the ledger holds other runs, and the runner would replace their policy");
  const digest = planDigest(plan);
  const first = governing(declarations, plan.experiment, runs);
  if (runs.length > 0 && !(first ? [first] : declarations).some((it) => it.digest === digest))
    throw refuse(`the ledger holds runs of ${quote(plan.experiment)} under another plan`);
}

function environmentOf(options: ExperimentOptions): Record<string, string> {
  const isFolder = resolveTarget(options).kind === "embedded";
  const environment: Record<string, string> = {
    HANDOFF_LEDGER: isFolder ? resolve(options.ledger) : options.ledger,
  };
  for (const option of SERVER_OPTIONS) {
    const value = options[option];
    if (value && typeof value !== "function") environment[environmentName(option)] = `${value}`;
  }
  return environment;
}

/** Runs what the ledger still lacks of the plan, and resolves with the report. */
export async function runExperiment(source: string | PlanInput, options: ExperimentOptions): Promise<Report> {
  const { agent, ledger: where, concurrency = 1, timeoutMs = 1 } = options;
  const refuse = (message: string): LedgerError => new LedgerError("invalid-input", message);
  if (!where) throw refuse('"ledger" must name a ledger for this experiment alone, such as a new folder');
  if (!agent) throw refuse('"agent" must be a function or a command');
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw refuse('"concurrency" must be a whole number above 0');
  if (!(timeoutMs > 0)) throw refuse('"timeoutMs" must be a number above 0');
  const plan = await planFrom(source);
  const trials = trialsOf(plan);
  const policyFile = options.policy === undefined ? undefined : await readPolicyFile(options.policy);
  // A file that is wrong for any ledger must not create one.
  policyFile?.();
  const logged = await withBackend(options, "write", async (backend) => {
    const records = await recordsInLog(backend.log);
    refuseUnlessOwn(plan, records);
    const next = (inForce: Policy): Policy => {
      const ledgerFormat = formatOf(inForce);
      const policy = policyFor(plan, policyFile?.({ ledgerFormat }) ?? defaultPolicy(ledgerFormat));
      if (records.runs.length === 0 || digestOf(inForce) === digestOf(policy)) return policy;
      throw refuse("the ledger's runs were made under another policy; name a new ledger");
    };
    await applyPolicy(backend, { next, by: "qualify" });
    return records;
  });

  // The runner's `timeoutMs` is for a run, not for a send.
  const ledger = await openLedger({ ...options, timeoutMs: undefined });
  try {
    await ledger.append(declarationOf(plan, logged.declarations));
    const work = typeof agent === "string" ? commandAgent(agent, environmentOf(options)) : agent;
    await runTrials(
      ledger,
      work,
      { due: stillDue(plan, trials, logged.runs), total: trials.length },
      options,
    );
  } finally {
    await ledger.close();
  }
  options.signal?.throwIfAborted();
  return qualify(plan, { ...options, file: undefined });
}

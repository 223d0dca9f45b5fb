import { existsSync } from "node:fs";
import { logQuestions, textOf } from "../../analysis/claims/check-ledger.js";
import { Evidence } from "../../analysis/claims/evidence.js";
import { type Assessor, checkWith } from "../../analysis/claims/second-opinion.js";
import type { Exchange } from "../../client/exchange.js";
import { displayName, readText } from "../../io/text-file.js";
import type { DraftContext, DraftReport } from "../../ledger/draft-check.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { draftContextIn } from "../../queries/draft-context.js";
import { assessorsFor } from "../../runtime/assessors.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { EXIT, print, warn } from "../output.js";
import { withProgress } from "../progress.js";
import { describeDraft } from "../reports/draft.js";
import { projectWithWarnings } from "./project.js";

interface Options extends LedgerSettings {
  run?: string;
  file?: string;
  json?: boolean;
  as?: string;
  route?: boolean;
  research?: string;
  person?: string;
  model?: string;
  judge?: string;
  judgeModel?: string;
}

interface Job {
  options: Options;
  draft: string | undefined;
  assessors: Assessor[];
}

const invalid = (message: string): LedgerError => new LedgerError("invalid-input", message);

async function draftsFor(
  { draft }: Job,
  run: string,
  { drafts }: DraftContext,
): Promise<DraftContext["drafts"]> {
  if (draft === undefined) return drafts;
  if (draft === "-" || existsSync(draft)) {
    const text = await readText(draft);
    if (text.includes("\0")) throw invalid(`${displayName(draft)}: this is not Markdown or plain text`);
    if (text.trim() === "") throw invalid(`${displayName(draft)}: the draft is empty`);
    return [{ id: draft, text: textOf(text, run, { drafts }) }];
  }
  const logged = drafts.filter(({ id }) => id === draft);
  if (logged.length > 0) return logged;
  throw new LedgerError("not-found", `${quote(draft)} is neither a file nor a draft of run ${quote(run)}`);
}

/** Resolves with the number of drafts. */
async function checkAll(job: Job, run: string, context: DraftContext, exchange?: Exchange): Promise<number> {
  const { json, as: actor, research, person } = job.options;
  const drafts = await draftsFor(job, run, context);
  const evidence = new Evidence(drafts.length > 0 ? context.findings : []);
  for (const { id, text } of drafts) {
    const result = await withProgress("Asking the model", ({ show }) => {
      let asked = 0;
      const count: Assessor = async () => void show(++asked, Infinity);
      return checkWith(text, evidence, job.assessors.length > 0 ? [count, ...job.assessors] : []);
    });
    const report: DraftReport = { run, draft: id, ...result };
    if (exchange)
      report.questions = await logQuestions(exchange, result, context, {
        run,
        actor,
        route: { research, person },
      });
    if (result.verdict !== "pass") process.exitCode = EXIT.found;
    await print(json ? JSON.stringify(report) : describeDraft(report));
  }
  return drafts.length;
}

async function checkFile(job: Job, file: string): Promise<number> {
  const { run: wanted, as: reader } = job.options;
  const { runs } = await projectWithWarnings(file);
  const chosen = [...runs.values()].filter(({ id }) => wanted === undefined || id === wanted);
  if (chosen.length === 0 && (wanted ?? job.draft) !== undefined)
    throw new LedgerError("not-found", `${displayName(file)} has no run${wanted ? ` ${quote(wanted)}` : ""}`);
  if (chosen.length > 1 && job.draft !== undefined)
    throw invalid(`${displayName(file)} has several runs, so name the draft's with --run`);
  let count = 0;
  for (const run of chosen)
    count += await checkAll(
      job,
      run.id,
      draftContextIn(run, undefined, { run: run.id, reader, withDrafts: true }),
    );
  return count;
}

async function checkLedger(job: Job, run: string): Promise<number> {
  const { withDraftContext } = await import("../../runtime/draft-context.js");
  const { options } = job;
  return withDraftContext(
    options,
    { run, reader: options.as, withDrafts: true },
    options.route,
    (context, exchange) => checkAll(job, run, context, exchange),
  );
}

export async function check(options: Options, draft?: string): Promise<void> {
  const { run, file, model, judge: url, judgeModel } = options;
  if ((run ?? file) === undefined) throw invalid("say where the findings are, with --run or --file");
  if ((url === undefined) !== (judgeModel === undefined))
    throw invalid("--judge and --judge-model go together");
  if (!options.route && (options.research ?? options.person) !== undefined)
    throw invalid("--research and --person need --route");
  if (draft === "-" && file === "-") throw invalid("only one of the draft and --file can be standard input");
  const judge =
    url === undefined ? undefined : { url, model: judgeModel ?? "", key: process.env.HANDOFF_MODEL_KEY };
  const job = { options, draft, assessors: await assessorsFor({ model, judge }) };
  const count = file === undefined ? await checkLedger(job, run ?? "") : await checkFile(job, file);
  if (count === 0) warn("there is no draft to check");
}

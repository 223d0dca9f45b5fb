import { existsSync } from "node:fs";
import { checkIn } from "../../analysis/claims/check-ledger.js";
import { Evidence } from "../../analysis/claims/evidence.js";
import type { Assessor } from "../../analysis/claims/second-opinion.js";
import type { Exchange } from "../../client/exchange.js";
import { parseFindings } from "../../io/findings-file.js";
import { displayName, readText } from "../../io/text-file.js";
import type { DraftContext } from "../../ledger/draft-check.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf } from "../../ledger/events.js";
import { UPGRADE_HINT } from "../../ledger/later-fields.js";
import { quote } from "../../ledger/names.js";
import { digestOfDraft } from "../../ledger/publication.js";
import { draftContextIn } from "../../queries/draft-context.js";
import { assessorsFor } from "../../runtime/assessors.js";
import { installModelRuntime } from "../../runtime/model-runtime.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { EXIT, print, warn } from "../output.js";
import { withProgress } from "../progress.js";
import { describeDraft } from "../reports/draft.js";
import { projectWithWarnings } from "./project.js";

interface Options extends LedgerSettings {
  run?: string;
  file?: string;
  findings?: string;
  log?: boolean;
  drafter?: string;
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

async function readDraft(file: string): Promise<string> {
  const text = await readText(file);
  if (text.includes("\0")) throw invalid(`${displayName(file)}: this is not Markdown or plain text`);
  if (text.trim() === "") throw invalid(`${displayName(file)}: the draft is empty`);
  return text;
}

/** A logged check is of a logged draft, so a file's text is logged first unless the run has it. */
async function asLogged(
  { options }: Job,
  run: string,
  text: string,
  { drafts }: DraftContext,
  exchange: Exchange,
) {
  const digest = digestOfDraft(text);
  const known = drafts.findLast((it) => digestOfDraft(it.text) === digest);
  if (known) return { id: known.id };
  if (options.drafter === undefined)
    throw invalid(
      `run ${quote(run)} has no draft with this text; to log it as one, name its author with --drafter`,
    );
  if (exchange.connection.format < 2)
    throw new LedgerError("needs-upgrade", `not logged: --log needs format 2; ${UPGRADE_HINT}`);
  const event = exchange.prepare({ type: "draft", run, actor: options.drafter, text }) as EventOf<"draft">;
  await exchange.writer.send([event]);
  drafts.push(event);
  return { id: event.id };
}

async function draftsFor(
  job: Job,
  run: string,
  context: DraftContext,
  exchange?: Exchange,
): Promise<(string | { id: string })[]> {
  const { draft } = job;
  if (draft === undefined) return context.drafts;
  if (draft === "-" || existsSync(draft)) {
    const text = await readDraft(draft);
    return [job.options.log && exchange ? await asLogged(job, run, text, context, exchange) : text];
  }
  if (context.drafts.some(({ id }) => id === draft)) return [{ id: draft }];
  throw new LedgerError("not-found", `${quote(draft)} is neither a file nor a draft of run ${quote(run)}`);
}

/** Resolves with the number of drafts. */
async function checkAll(job: Job, run: string, context: DraftContext, exchange?: Exchange): Promise<number> {
  const { json, as: actor, research, person, log } = job.options;
  const route = job.options.route && { research, person };
  const drafts = await draftsFor(job, run, context, exchange);
  const evidence = new Evidence(drafts.length > 0 ? context.findings : []);
  for (const draft of drafts) {
    const report = await withProgress("Asking the model", ({ show }) => {
      let asked = 0;
      const assessors = job.assessors.map(
        ({ name, assess }): Assessor => ({
          name,
          assess: (inquiry) => assess(inquiry).finally(() => show(++asked, Infinity)),
        }),
      );
      return checkIn(context, { run, draft, actor, route, log, assessors }, exchange, evidence);
    });
    report.draft ??= job.draft ?? null;
    if (report.verdict !== "pass" || report.incomplete) process.exitCode = EXIT.found;
    await print(json ? JSON.stringify(report) : describeDraft(report, job.options));
  }
  return drafts.length;
}

async function checkAgainstYaml(job: Job, file: string): Promise<number> {
  const findings = parseFindings(await readText(file), displayName(file));
  if (job.draft !== "-" && !existsSync(job.draft ?? ""))
    throw invalid(job.draft === undefined ? "name the draft's file" : `${job.draft}: no such file`);
  return checkAll(job, displayName(file), { findings, drafts: [], routed: [] });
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
    options.route || options.log,
    (context, exchange) => checkAll(job, run, context, exchange),
  );
}

export async function check(options: Options, draft?: string): Promise<void> {
  const { run, file, findings, model, judge: url, judgeModel } = options;
  if ((run ?? file ?? findings) === undefined)
    throw invalid("say where the findings are, with --run, --file or --findings");
  if (!options.log && options.drafter !== undefined) throw invalid("--drafter needs --log");
  if ((url === undefined) !== (judgeModel === undefined))
    throw invalid("--judge and --judge-model go together");
  if (!options.route && (options.research ?? options.person) !== undefined)
    throw invalid("--research and --person need --route");
  if (draft === "-" && (file ?? findings) === "-")
    throw invalid("only one of the draft and the findings can be standard input");
  const judge =
    url === undefined ? undefined : { url, model: judgeModel ?? "", key: process.env.HANDOFF_MODEL_KEY };
  if (model !== undefined) await installModelRuntime(model, warn);
  const job = { options, draft, assessors: await assessorsFor({ model, judge }, warn) };
  const count = await (findings !== undefined
    ? checkAgainstYaml(job, findings)
    : file === undefined
      ? checkLedger(job, run ?? "")
      : checkFile(job, file));
  if (count === 0) warn("there is no draft to check");
}

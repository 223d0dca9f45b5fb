// The check on a run in a ledger, for the library, the command and the gateway alike.
import type { Exchange } from "../../client/exchange.js";
import type { CheckOptions, DraftContext, DraftReport } from "../../ledger/draft-check.js";
import { LedgerError } from "../../ledger/errors.js";
import { MAX_EVENT_BYTES } from "../../ledger/format/limits.js";
import { requireFormat } from "../../ledger/later-fields.js";
import { quote } from "../../ledger/names.js";
import { digestOfDraft } from "../../ledger/publication.js";
import { Evidence } from "./evidence.js";
import { Tally } from "./result.js";
import { questionsFor } from "./route.js";
import { type Assessor, examineWith } from "./second-opinion.js";

export const DEFAULT_ASKER = "checker";

export interface CheckRequest extends Pick<CheckOptions, "actor" | "route" | "log"> {
  run: string;
  draft: string | { id: string };
  assessors: Assessor[];
  fetchableOnly?: boolean;
  /** The ledger's, where the connection does not follow it. */
  format?: number | undefined;
}

/** A text is a logged draft only if its check is to be logged. */
function draftIn({ drafts }: DraftContext, { run, draft, log }: CheckRequest): { id?: string; text: string } {
  if (typeof draft === "string" && Buffer.byteLength(draft) > MAX_EVENT_BYTES)
    throw new LedgerError("too-large", "the draft is over the limit of 900 KiB; check it in parts");
  if (typeof draft === "string" && !log) return { text: draft };
  const digest = typeof draft === "string" && digestOfDraft(draft);
  const id = typeof draft === "string" ? undefined : draft?.id;
  if (!digest && typeof id !== "string")
    throw new LedgerError("invalid-input", "a draft is its text, or { id }");
  const logged = drafts.findLast((it) => (digest ? digestOfDraft(it.text) === digest : it.id === id));
  if (logged) return logged;
  const which = id === undefined ? "with this text, so log the draft before its check" : quote(id);
  throw new LedgerError("not-found", `run ${quote(run)} has no draft ${which}`);
}

/** Logs through `exchange` what the request asks for, and notes new questions in `context` for the next draft. */
export async function checkIn(
  context: DraftContext,
  request: CheckRequest,
  exchange?: Exchange,
  evidence = new Evidence(context.findings),
): Promise<DraftReport> {
  const { run, actor = DEFAULT_ASKER, route, log, assessors } = request;
  const { id = null, text } = draftIn(context, request);
  const tally = new Tally(evidence, context.waivers, log);
  for await (const examined of examineWith(text, evidence, assessors)) tally.add(examined);
  const report: DraftReport = { run, draft: id, ...tally.result() };
  const incomplete = context.incomplete?.filter(({ finding }) => tally.used.has(finding));
  if (incomplete?.length) report.incomplete = incomplete;
  if (!exchange) return report;
  const questions = route ? questionsFor(report, context, route === true ? {} : route) : [];
  const fresh = questions.filter(({ isNew }) => isNew);
  const events = fresh.map(({ isNew: _, ...it }) =>
    exchange.prepare({ type: "question", run, actor, ...it }),
  );
  if (log) {
    const models = assessors.length > 0 ? assessors.map(({ name }) => name) : undefined;
    const fields = { draft: id, digest: digestOfDraft(text), ...tally.record(), seen: context.seen, models };
    const event = exchange.prepare({ type: "draft.checked", run, actor, ...fields });
    requireFormat(request.format ?? exchange.connection.format, event);
    events.push(event);
    report.check = event.id;
  }
  if (events.length > 0) await exchange.writer.send(events);
  for (const { id, to } of fresh) context.routed.push({ id, to, answered: false });
  return route ? { ...report, questions: questions.map(({ id, to, text }) => ({ id, to, text })) } : report;
}

export async function checkInLedger(exchange: Exchange, request: CheckRequest): Promise<DraftReport> {
  const { run, draft, actor: reader, log = false, fetchableOnly = false } = request;
  const withDrafts = typeof draft !== "string" || log;
  return checkIn(
    await exchange.connection.draftContext({ run, reader, withDrafts, fetchableOnly }),
    request,
    exchange,
  );
}

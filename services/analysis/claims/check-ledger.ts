// The check on a run in a ledger, for the library, the command and the gateway alike.
import type { Exchange } from "../../client/exchange.js";
import type { CheckOptions, DraftCheck, DraftContext, DraftReport } from "../../ledger/draft-check.js";
import { LedgerError } from "../../ledger/errors.js";
import { MAX_EVENT_BYTES } from "../../ledger/format/limits.js";
import { quote } from "../../ledger/names.js";
import { Evidence } from "./evidence.js";
import { questionsFor } from "./route.js";
import { type Assessor, checkWith } from "./second-opinion.js";

export const DEFAULT_ASKER = "checker";

interface Routing extends Pick<CheckOptions, "actor" | "route"> {
  run: string;
}

export interface CheckRequest extends Routing {
  draft: string | { id: string };
  assessors: Assessor[];
  fetchableOnly?: boolean;
}

export function textOf(
  draft: CheckRequest["draft"],
  run: string,
  { drafts }: Pick<DraftContext, "drafts">,
): string {
  if (typeof draft === "string") {
    if (Buffer.byteLength(draft) <= MAX_EVENT_BYTES) return draft;
    throw new LedgerError("too-large", "the draft is over the limit of 900 KiB; check it in parts");
  }
  if (typeof draft?.id !== "string") throw new LedgerError("invalid-input", "a draft is its text, or { id }");
  const logged = drafts.find(({ id }) => id === draft.id);
  if (logged) return logged.text;
  throw new LedgerError("not-found", `run ${quote(run)} has no draft ${quote(draft.id)}`);
}

/** Logs the questions that are new, and notes them in `context` for the next draft. */
export async function logQuestions(
  exchange: Exchange,
  check: DraftCheck,
  context: DraftContext,
  { run, actor = DEFAULT_ASKER, route }: Routing,
): Promise<NonNullable<DraftReport["questions"]>> {
  const questions = questionsFor(check, context, typeof route === "object" ? route : {});
  const fresh = questions.filter(({ isNew }) => isNew);
  const events = fresh.map(({ isNew: _, ...fields }) =>
    exchange.prepare({ type: "question", run, actor, ...fields }),
  );
  if (events.length > 0) await exchange.writer.send(events);
  for (const { id, to } of fresh) context.routed.push({ id, to, answered: false });
  return questions.map(({ id, to, text }) => ({ id, to, text }));
}

export async function checkInLedger(exchange: Exchange, request: CheckRequest): Promise<DraftReport> {
  const { run, draft, actor, fetchableOnly = false } = request;
  const withDrafts = typeof draft !== "string";
  const context = await exchange.connection.draftContext({ run, reader: actor, withDrafts, fetchableOnly });
  const check = await checkWith(
    textOf(draft, run, context),
    new Evidence(context.findings),
    request.assessors,
  );
  const report = { run, draft: withDrafts ? draft.id : null, ...check };
  return request.route
    ? { ...report, questions: await logQuestions(exchange, check, context, request) }
    : report;
}

// The requests that wait for a person, and that person's answer.
import { requireRun } from "../../client/http/access.js";
import type { Approvals } from "../../console/answers.js";
import { OPERATOR } from "../../ledger/entry.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import type { Call } from "../route.js";
import { answerRequest } from "../routes/supervision.js";
import { pageOf } from "./paging.js";

export async function approvalsOf(
  { connection, caller }: Call,
  { run, page }: { run?: string | undefined; page: number },
): Promise<Approvals> {
  const found = pageOf(await connection.approvals({ run, runs: caller.runs }), page);
  const rows = found.rows.map(
    async ({ run, id, actor, action, resource, to, why, loggedAt, ...request }) => ({
      ...{ run, id, actor, action, resource, to, why, loggedAt },
      // As text, so that nothing on the way to the page can take a key of it for one of its own.
      arguments: request.arguments && JSON.stringify(request.arguments, null, 2),
      objective: await connection.views.read(run, (state) => state.run.start?.event.objective),
    }),
  );
  return { found: { ...found, rows: await Promise.all(rows) } };
}

interface Answer {
  run: string;
  approval: string;
  actor: string;
  /** Makes it a denial. */
  why?: string;
}

/** Of two answers at once the first counts, and the other person must not be told that theirs did. */
export async function answerApproval(call: Call, { run, approval, actor, why }: Answer): Promise<void> {
  requireRun(call.caller, run);
  const denial = why === undefined ? undefined : { why };
  await answerRequest({ ...call, params: { run, approval } }, actor, denial);
  const first = await call.connection.views.read(run, (state) =>
    state.run.approvals.get(approval)?.answer?.eventFor(OPERATOR),
  );
  if (!first) throw new LedgerError("unconfirmed", "the answer was logged, but the request still waits");
  if (first.actor === actor && first.type === (denial ? "approval.denied" : "grant")) return;
  const how = { grant: "approved", "approval.denied": "denied" }[first.type as string] ?? "ended";
  throw new LedgerError("conflicting-event", `${quote(first.actor)} ${how} it first, and that stands`);
}

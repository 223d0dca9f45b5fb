// The work that somebody waits for. The state store says where to look, and the log what is so.
import { courseOf } from "../../analysis/explain/course.js";
import { requireRun } from "../../client/http/access.js";
import { type OpenWork, PAGE_SIZE, type Work, type WorkRow } from "../../console/answers.js";
import { hasCode, LedgerError, messageOf } from "../../ledger/errors.js";
import type { Handoff } from "../../ledger/handoffs.js";
import { isUnderAny, quote } from "../../ledger/names.js";
import type { Run } from "../../ledger/run.js";
import { firstOf, holderOf, latestOf, tailOf } from "../../ledger/work.js";
import { isOpenWork } from "../../queries/lookups.js";
import type { Requested } from "../../storage/state.js";
import type { Call } from "../route.js";
import { cancelWork } from "../routes/supervision.js";
import type { ConsoleSources } from "./sources.js";

/** Nothing unless somebody still waits for this attempt. */
export function workOf(run: Run, handoff: Handoff): Work | undefined {
  const course = isOpenWork(run, handoff) && courseOf(run, handoff, Date.now());
  if (!course) return undefined;
  const { from, request } = firstOf(handoff);
  const tail = latestOf(tailOf(handoff.work));
  return {
    from,
    to: tail.request.to,
    holder: holderOf(tail),
    objective: request.objective ?? run.start?.event.objective,
    attempt: course.attempts.length,
    attempts: course.limits?.attempts ?? 1,
    deadlines: course.deadlines,
  };
}

function openIn(run: Run): Requested[] {
  return run.handoffs.all
    .filter((handoff) => isOpenWork(run, handoff))
    .map(({ id, moment }) => ({ run: run.id, handoff: id, requestedAt: moment.time }));
}

/** At least the `most` oldest. */
async function oldest(
  { backend: { log, state }, runs }: ConsoleSources,
  most: number,
): Promise<{ some: Requested[]; total: number }> {
  const partitions = await log.partitions();
  // The store cannot count by prefix, so a token for some runs has it list them all.
  const lists = await Promise.all(partitions.map((it) => state.oldestWork(it, runs ? undefined : most)));
  const some = lists.flat().filter(({ run }) => isUnderAny(runs, run));
  some.sort((a, b) => a.requestedAt - b.requestedAt);
  if (runs) return { some, total: some.length };
  const counts = await Promise.all(partitions.map((it) => state.openWork(it)));
  return { some, total: counts.reduce((total, { count }) => total + count, 0) };
}

export async function openWorkOf(
  sources: ConsoleSources,
  query: { run?: string | undefined; page: number },
): Promise<OpenWork> {
  const { stories } = sources;
  const own = query.run === undefined ? undefined : await stories.read(query.run, ({ run }) => openIn(run));
  const { some, total } = own
    ? { some: own, total: own.length }
    : await oldest(sources, query.page * PAGE_SIZE);
  const page = Math.max(1, Math.min(query.page, Math.ceil(total / PAGE_SIZE)));
  const listed = some.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const rowsOf = async (requested: Requested): Promise<WorkRow[]> => {
    try {
      const work = await stories.read(requested.run, ({ run }) => {
        const handoff = run.handoffs.get(requested.handoff);
        return handoff && workOf(run, handoff);
      });
      return work ? [{ ...requested, work }] : [];
    } catch (error) {
      // One run that cannot be read must not hide the others' work.
      if (!(error instanceof LedgerError) || error.retryable) throw error;
      return hasCode(error, "not-found") ? [] : [{ ...requested, unreadable: messageOf(error) }];
    }
  };
  const rows = (await Promise.all(listed.map(rowsOf))).flat();
  return { found: { rows, total: total - (listed.length - rows.length), page } };
}

export async function cancelHandoff(
  call: Call,
  { run, handoff, ...rawBody }: { run: string; handoff: string; actor: string; why: string },
): Promise<void> {
  requireRun(call.caller, run);
  const { cancelled } = await cancelWork({ ...call, params: { run, handoff }, rawBody });
  if (!cancelled)
    throw new LedgerError("conflicting-event", `${quote(handoff)} is over already, so nothing was cancelled`);
}

// What a run holds for the draft check, as one reader may see it.
import { type DraftContext, type Finding, ROUTED_PREFIX } from "../ledger/draft-check.js";
import type { Entry } from "../ledger/entry.js";
import { LedgerError } from "../ledger/errors.js";
import { ownerOf } from "../ledger/handoffs.js";
import { names, quote } from "../ledger/names.js";
import type { Policy } from "../ledger/policy.js";
import type { Run } from "../ledger/run.js";

export interface DraftContextQuery {
  run: string;
  /** Without one, no `audience` applies. */
  reader?: string | undefined;
  withDrafts?: boolean;
  /** Only what the reader logged, or could fetch through an envelope that it holds. A gateway decides this itself. */
  fetchableOnly?: boolean;
}

type MayRead = (entry: Entry) => boolean;

function mayReadFor(run: Run, { reader, fetchableOnly }: DraftContextQuery): MayRead {
  if (reader === undefined) return () => true;
  const restricted = run.restrictions.for(reader);
  const now = run.seq + 1;
  const held = run.handoffs.standingBefore(now).findLast((it) => names(ownerOf(it, now), reader));
  const isAuthor = run.hasLogged(reader, "finding", now);
  if (fetchableOnly && !held && !isAuthor)
    throw new LedgerError(
      "not-receiver",
      `${quote(reader)} holds no envelope in run ${quote(run.id)}, so it has no findings to check against`,
    );
  const before = fetchableOnly ? (held?.seq ?? 0) : now;
  // A draft or a review is no item, so the restrictions do not know of it.
  const isFor = ({ outline: { audience } }: Entry): boolean =>
    audience?.some((it) => names(it, reader)) ?? true;
  return (entry) => entry.actor === reader || (entry.seq < before && !restricted.has(entry) && isFor(entry));
}

export function findingsIn(run: Run, mayRead: MayRead = () => true): Finding[] {
  const now = run.seq + 1;
  return run.items.flatMap((entry) => {
    const { event } = entry;
    if (event?.type !== "finding" || entry.redactedAt < now || !mayRead(entry)) return [];
    const isCleared = run.reviews
      .latestVerdicts(entry, now)
      .some((it) => it.outcome === "passing" && it.entry.byPerson);
    const { salt: _salt, signature: _signature, ...finding } = event;
    // The status counts even if its cause is not for this reader: a withdrawn finding must back nothing.
    return [
      { ...finding, ...(isCleared && { requiresReview: false }), status: run.reviews.statusOf(entry, now) },
    ];
  });
}

export function draftsIn(run: Run, mayRead: MayRead = () => true): { id: string; text: string }[] {
  return [...run.entries.values()].flatMap((entry) =>
    entry.event?.type === "draft" && mayRead(entry) ? [{ id: entry.id, text: entry.event.text }] : [],
  );
}

export function draftContextIn(run: Run, policy: Policy | undefined, query: DraftContextQuery): DraftContext {
  if (run.seq === 0) throw new LedgerError("not-found", `there is no run ${quote(run.id)}`);
  const mayRead = mayReadFor(run, query);
  return {
    findings: findingsIn(run, mayRead),
    drafts: query.withDrafts ? draftsIn(run, mayRead) : [],
    person: policy?.principals[0]?.id ?? policy?.people[0],
    routed: run.protectable
      .filter(({ type, id }) => type === "question" && id.startsWith(ROUTED_PREFIX))
      .map(({ id, outline, closedAt }) => ({ id, to: outline.to, answered: closedAt <= run.seq })),
  };
}

// What a run holds for the draft check, as one reader may see it.
import { type DraftContext, type Finding, ROUTED_PREFIX } from "../ledger/draft-check.js";
import { type Entry, OPERATOR } from "../ledger/entry.js";
import { LedgerError } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";
import { ownerOf } from "../ledger/handoffs.js";
import { names, quote } from "../ledger/names.js";
import { type Policy, personsOf } from "../ledger/policy.js";
import { lackingFields, publicationTerms } from "../ledger/publication.js";
import type { Run } from "../ledger/run.js";
import { noSuchRun } from "./lookups.js";

export interface DraftContextQuery {
  run: string;
  /** Without one, no `audience` applies. */
  reader?: string | undefined;
  withDrafts?: boolean;
  /** Only what the reader logged, or could fetch through an envelope that it holds. A gateway decides this itself. */
  fetchableOnly?: boolean;
}

/** Gives an entry's event if it counts for the reader. */
type Read = (entry: Entry) => RunEvent | undefined;

const readAll: Read = (entry) => entry.eventFor(OPERATOR);

function readerIn(run: Run, { reader, fetchableOnly }: DraftContextQuery): Read {
  if (reader === undefined) return readAll;
  const now = run.seq + 1;
  const held = run.handoffs.standingBefore(now).findLast((it) => names(ownerOf(it, now), reader));
  const isAuthor = run.hasLogged(reader, "finding", now);
  if (fetchableOnly && !held && !isAuthor)
    throw new LedgerError(
      "not-receiver",
      `${quote(reader)} holds no envelope in run ${quote(run.id)}, so it has no findings to check against`,
    );
  const before = fetchableOnly ? (held?.seq ?? 0) : now;
  return (entry) => (entry.actor === reader || entry.seq < before ? entry.eventFor(reader) : undefined);
}

function findingsIn(run: Run, read: Read): Finding[] {
  const now = run.seq + 1;
  return run.items.flatMap((entry) => {
    const event = read(entry);
    if (event?.type !== "finding") return [];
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

function draftsIn(run: Run, read = readAll): DraftContext["drafts"] {
  return [...run.entries.values()].flatMap((entry) => {
    const event = read(entry);
    return event?.type === "draft" ? [{ id: event.id, text: event.text }] : [];
  });
}

export function draftContextIn(run: Run, policy: Policy | undefined, query: DraftContextQuery): DraftContext {
  if (run.seq === 0) throw noSuchRun(run.id);
  const read = readerIn(run, query);
  const findings = findingsIn(run, read);
  const terms = publicationTerms(policy);
  return {
    findings,
    seen: run.seq,
    waivers: Array.from(run.checks.waivers(), ([flag, waiver]) => {
      const event = waiver.eventFor(query.reader ?? OPERATOR);
      return { flag, by: waiver.actor, why: event?.type === "flag.waived" ? event.why : undefined };
    }),
    incomplete: findings.flatMap(({ id }) => {
      const entry = run.entries.get(id);
      const lacks = terms && entry ? lackingFields(entry, terms) : [];
      return lacks.length > 0 ? [{ finding: id, lacks }] : [];
    }),
    drafts: query.withDrafts ? draftsIn(run, read) : [],
    person: policy && personsOf(policy)[0]?.id,
    routed: run.protectable
      .filter(({ type, id }) => type === "question" && id.startsWith(ROUTED_PREFIX))
      .map(({ id, outline, closedAt }) => ({ id, to: outline.to, answered: closedAt <= run.seq })),
  };
}

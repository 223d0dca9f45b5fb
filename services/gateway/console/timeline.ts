import { mention } from "../../analysis/explain/mention.js";
import type { EventDetail, EventRow, Standing, Timeline } from "../../console/answers.js";
import { runStatus } from "../../indexer/query/filter.js";
import type { Entry } from "../../ledger/entry.js";
import { OPERATOR } from "../../ledger/entry.js";
import { LedgerError } from "../../ledger/errors.js";
import { LEDGER_ACTOR, quote } from "../../ledger/names.js";
import type { Run } from "../../ledger/run.js";
import { isOpenWork } from "../../queries/lookups.js";
import { partsOf } from "./calls.js";
import { lineOf, whyMoot } from "./lines.js";
import { flagOf } from "./published.js";
import type { Story } from "./stories.js";
import { arrowOf } from "./summaries.js";

/** The handoff that an event requests, decides, settles or asks about. */
export function handoffNamedBy({ id, type, outline }: Entry): string | undefined {
  return type === "handoff.requested" ? id : outline.handoff;
}

const statedTime = ({ actor, outline: { time } }: Entry): number | undefined =>
  time && actor !== LEDGER_ACTOR ? Date.parse(time) : undefined;

function kindOf({ type, hasCall, hasResult }: Entry): string {
  return hasCall ? "call" : hasResult ? "result" : type;
}

/** `tip` is that of the answer which brought the page to `known` events. */
export function timelineOf(
  { run, entries, flags, lastAmendment }: Story,
  known: number,
  tip?: string,
): Timeline {
  // A ledger that was restored from a backup keeps its id, and may have gone on otherwise.
  const isSame = known <= run.seq && (tip === undefined || tip === entries[known - 1]?.hash);
  const after = isSame && lastAmendment <= known ? known : 0;
  const finish = entries[run.finishedAt - 1]?.eventFor(OPERATOR);
  const outcome = finish?.type === "run.finished" ? finish.outcome : undefined;
  const imported = run.start?.event.imported !== undefined;
  const rowOf = (entry: Entry): EventRow => ({
    ...lineOf(entry),
    kind: kindOf(entry),
    time: statedTime(entry),
    loggedAt: entry.loggedAt,
    moot: whyMoot(run, entry),
    handoff: handoffNamedBy(entry),
  });
  return {
    objective: run.start?.event.objective,
    labels: run.start?.event.labels ?? {},
    status: runStatus({ outcome, imported, lastAt: run.time ?? 0 }, Date.now()),
    imported,
    after,
    tip: entries.at(-1)?.hash,
    waiting: {
      approvals: run.approvals.waiting.length,
      work: run.handoffs.all.filter((it) => isOpenWork(run, it)).length,
    },
    events: entries.slice(after).map(rowOf),
    handoffs: run.handoffs.all.map((handoff) => arrowOf(run, handoff)),
    flags: flags.map(({ flag, near }) => ({ ...flagOf(flag), near })),
  };
}

export function eventIn(run: Run, id: string): EventDetail {
  const entry = run.entries.get(id);
  if (!entry) throw new LedgerError("not-found", `run ${quote(run.id)} has no event ${quote(id)}`);
  return {
    subject: mention(entry),
    event: entry.lineFor(OPERATOR),
    parts: partsOf(entry),
  };
}

export function standingOf({ run, standing }: Story, id: string): Standing {
  const found = standing.get(id);
  if (found) return found;
  throw new LedgerError(
    "not-found",
    `neither run ${quote(run.id)} nor its policy has anything named ${quote(id)}`,
  );
}

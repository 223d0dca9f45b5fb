// Finds what the policy keeps no longer, and logs the warrant for it. The custodian then carries that out like any other.
import { type Surveyed, survey } from "../auditor/survey.js";
import { entryFor, MOST_LISTED } from "../auditor/warrants.js";
import { runsOf } from "../engine/records.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import { mergeRanges, type Range } from "../ledger/ranges.js";
import { canExpire } from "../ledger/redactions.js";
import { keptMs } from "../ledger/retention.js";
import { ledgerRedaction, logSigned, warrantsFor } from "./orders.js";
import type { Workplace } from "./workplace.js";

/** These bound what one sweep holds in memory. */
const [MOST_RUNS, MOST_RECORDS] = [1000, 50_000];

export type Expiring = "text" | "runs";

interface Sweep {
  what: Expiring;
  /** What was logged at this time or earlier is due. */
  before: number;
  from: number;
  /** The projector has passed this. */
  seen: number;
}

/** The runs with a record that is due, among some from `from` on. A run that goes on is met again at a later record. */
async function candidates({ log, partition }: Workplace, { before, from, seen }: Sweep) {
  const runs = new Set<string>();
  let [count, next] = [0, from];
  for await (const batch of log.read(partition, from, seen)) {
    const young = batch.records.findIndex(({ loggedAt }) => loggedAt > before);
    const due = young < 0 ? batch.records : batch.records.slice(0, young);
    for (const run of runsOf(due)) runs.add(run);
    count += due.length;
    next = batch.records[young]?.offset ?? batch.next;
    if (young >= 0) break;
    if (runs.size >= MOST_RUNS || count >= MOST_RECORDS) return { runs, next, hasMore: true };
  }
  return { runs, next, hasMore: false };
}

async function expire(place: Workplace, { what, before, seen }: Sweep, runs: Surveyed[]): Promise<void> {
  const { log, partition, control } = place;
  const why = `The policy keeps ${what} for ${control.inForce?.policy.retention?.[what]}.`;
  const free = runs.filter(({ run }) => !control.custody.holdOn(run.id, run.start?.event.labels));
  if (what === "runs") {
    const silent = free.filter(({ lastAt, offsets }) => lastAt <= before && offsets.length <= MOST_LISTED);
    const entries = silent.map((it) => entryFor(log.created.ledger, it));
    return logSigned(place, warrantsFor({ partition, by: LEDGER_ACTOR, why, seen }, entries));
  }
  const expiredAt = Date.now() - keptMs(control.inForce?.policy ?? {}, "runs");
  const redactions = free.flatMap(({ run, lastAt }) => {
    // It is about to go whole, and a redaction that came after that would start it again.
    if (lastAt <= expiredAt) return [];
    const last = [...run.entries.values()].findLast(
      (it) => (it.loggedAt ?? Infinity) <= before && canExpire(run, it),
    );
    return last ? [ledgerRedaction(run.id, { target: last.id, why, through: true })] : [];
  });
  return logSigned(place, redactions);
}

/** Resolves with where the next sweep starts, and whether more is due already. */
export async function sweep(place: Workplace, asked: Sweep): Promise<{ next: number; hasMore: boolean }> {
  const { log, partition, control, state } = place;
  const { runs, next, hasMore } = await candidates(place, asked);
  const names = [...runs].filter((run) => !control.custody.isErased(run));
  const [{ offset, stubs }, sizes] = await Promise.all([
    state.locate(partition, names),
    state.sizes(partition, names),
  ]);
  if (offset < asked.seen) return { next: asked.from, hasMore: false };
  for (let start = 0, end = 0; start < names.length; start = end) {
    for (let events = 0; end < names.length && events < MOST_RECORDS; end += 1)
      events += sizes[end]?.events ?? 0;
    const spans = stubs.slice(start, end).flatMap((stub) => stub?.spans ?? []);
    // A record that cannot be read is in no span.
    const within = mergeRanges([...spans, [asked.from, next - 1] as Range]);
    const isSettled = (_: string, at: number): boolean =>
      asked.what === "text" || (stubs[start + at]?.spans.at(-1)?.[1] ?? 0) < asked.seen;
    const surveyed = await survey(names.slice(start, end).filter(isSettled), {
      log,
      partition,
      control,
      to: asked.seen,
      within,
    });
    await expire(place, asked, [...surveyed.values()]);
  }
  return { next, hasMore };
}

// A file with no id of its own is known by its opening, which two conversations may share.
import type { RunEvent } from "../ledger/events.js";
import { ADDED_SUFFIX } from "../ledger/import-hints.js";
import type { FoundRun, ImportedRun } from "./format.js";
import { shortHash, USER } from "./transcript.js";

/** A ledger keys its ids. Those that it has of `ids` come back as they are here. */
export type LoggedEvents = (run: string, ids: string[]) => Promise<RunEvent[]>;

/** Leaves out subagents' turns and their briefs, which depend on what other files came along. */
function turnIds(events: RunEvent[]): string[] {
  const isOwn = (event: RunEvent) =>
    event.type === "turn" && (event.role === "user" ? event.actor === USER : !event.actor.includes("#"));
  return events.filter(isOwn).flatMap(({ id }) => (id.endsWith(ADDED_SUFFIX) ? [] : [id]));
}

const forkOf = (turns: string[], known: string[]): number =>
  turns.findIndex((id, index) => index < known.length && id !== known[index]);

/**
 * Joins the copies of one run, and gives a conversation that departs from another a run of its own.
 * `turnsByRun` carries what it has seen from one batch of files to the next.
 */
export async function distinctRuns(
  found: FoundRun[],
  logged: LoggedEvents | undefined,
  turnsByRun: Map<string, string[]>,
): Promise<ImportedRun[]> {
  const runs = new Map<string, ImportedRun>();
  for (const { unique, first, ...candidate } of found) {
    const base = candidate.events[0]?.run ?? "";
    const turns = turnIds(first ?? candidate.events);
    let run = base;
    while (!unique) {
      const known =
        turnsByRun.get(run) ?? turnIds((await logged?.(run, [...turns, ...turnIds(candidate.events)])) ?? []);
      // The ledger may hold either reading.
      const fork = first && forkOf(turnIds(candidate.events), known) < 0 ? -1 : forkOf(turns, known);
      turnsByRun.set(run, fork < 0 && turns.length > known.length ? turns : known);
      if (fork < 0) break;
      run = `${base}-${shortHash([run, fork, turns[fork]]).slice(0, 12)}`;
    }
    const events = run === base ? candidate.events : candidate.events.map((event) => ({ ...event, run }));
    const earlier = runs.get(run);
    if (!earlier || earlier.events.length < events.length) runs.set(run, { ...candidate, events });
  }
  return [...runs.values()];
}

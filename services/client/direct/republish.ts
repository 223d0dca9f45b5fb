// Events that a writer works out again, from a transcript or a tool call, may come back changed or with new ones between.
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { hasImportedId, isLandmark } from "../../ledger/import-hints.js";
import { isDerivedEvent } from "../../ledger/later-fields.js";
import type { Run } from "../../ledger/run.js";

/** The hook reads a session with the importer's reader, and so gives its turns the same ids. */
export const isTranscript = (start: EventOf<"run.started"> | undefined): boolean =>
  Boolean(start?.imported ?? start?.labels?.host === "claude-code");

const isFromTranscript = (run: Run, event: RunEvent): boolean =>
  isTranscript(run.start?.event) && hasImportedId(event);

/** The logged form stands, though the source may now be read or masked otherwise. */
export function isRestated(run: Run, event: RunEvent): boolean {
  if (isDerivedEvent(event)) return run.entries.has(event.id);
  return isFromTranscript(run, event) && (event.type === "run.started" || run.entries.has(event.id));
}

/**
 * The new events whose place in the run has gone by. A new turn is never one: it may be from a log that came later.
 * Nor is a retraction, which still keeps its targets from later envelopes.
 */
export function overtakenIn(run: Run, events: RunEvent[]): Set<RunEvent> {
  const overtaken = new Set<RunEvent>();
  let [isFollowed, isNextTurnLogged] = [false, false];
  for (const event of events.toReversed()) {
    const isLogged = run.entries.has(event.id);
    if (isLandmark(event)) isNextTurnLogged = isLogged;
    if (isLogged) isFollowed = true;
    else if (event.type === "retraction") continue;
    else if (isDerivedEvent(event) ? isFollowed : isNextTurnLogged && isFromTranscript(run, event))
      overtaken.add(event);
  }
  return overtaken;
}

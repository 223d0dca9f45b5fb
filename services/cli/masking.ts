// Masking in the commands. In `import` it runs after ids are made, so they are the same with masking and without.
import type { Located } from "../client/connection.js";
import { readRun } from "../engine/history.js";
import { UNREDACTED } from "../ledger/entry.js";
import type { Run } from "../ledger/run.js";
import { describeKinds, maskSecrets } from "../ledger/secrets.js";
import type { Backend } from "../storage/backend.js";
import { listProblems, warn } from "./output.js";

/** Masks in place if `mask`, and reports by file either way. Returns the events that held secrets. */
export function maskImported(events: Located[], mask: boolean): Located[] {
  const kindsByFile = new Map<string, string[][]>();
  const withSecrets = events.filter((located) => {
    const { event, kinds } = maskSecrets(located.event);
    if (kinds.length === 0) return false;
    if (mask) located.event = event;
    const found = kindsByFile.get(located.where) ?? [];
    found.push(kinds);
    kindsByFile.set(located.where, found);
    return true;
  });
  const notes = Array.from(kindsByFile, ([file, kinds]) => {
    return `${file}: ${mask ? "masked" : "left unmasked"} ${describeKinds(kinds.flat())}`;
  });
  if (notes.length > 0) warn(listProblems(notes));
  return withSecrets;
}

/** An earlier import may have masked these otherwise. Its form stands, or each would be logged as a conflict. */
export async function keepLoggedForms(backend: Backend, events: Located[]): Promise<void> {
  let run: Run | undefined;
  for (const located of events) {
    const { event } = located;
    if (run?.id !== event.run) ({ run } = await readRun(backend, event.run));
    located.event = run.entries.get(event.id)?.eventFor(UNREDACTED) ?? event;
  }
}

/** `publish` masks nothing, so what the library logs in masked form would not be matched with these. */
export function warnOfUnmaskedTerms(events: Located[]): void {
  const notes = events.flatMap(({ event, where }) => {
    const hasTerms =
      event.type === "grant" || event.type === "action" || (event.type === "constraint" && event.forbids);
    if (!hasTerms || maskSecrets(event).kinds.length === 0) return [];
    return `${where}: the ${event.type} holds a secret, which is logged as written and will not match its masked form`;
  });
  if (notes.length > 0) warn(listProblems(notes));
}

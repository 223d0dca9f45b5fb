// Masking for `import`. It runs after ids are made, so they are the same with masking and without.
import type { Located } from "../client/publish.js";
import { hasCode } from "../ledger/errors.js";
import { describeKinds, maskSecrets } from "../ledger/secrets.js";
import { withBackend } from "../runtime/open-backend.js";
import type { LedgerSettings } from "../runtime/settings.js";
import { readHistory } from "../storage/history.js";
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
export async function keepLoggedForms(settings: LedgerSettings, events: Located[]): Promise<void> {
  if (events.length === 0) return;
  await withBackend(settings, "read", async (backend) => {
    const partitionOf = ({ event }: Located): number => backend.log.partitionOf(event.run);
    for (const partition of new Set(events.map(partitionOf))) {
      const here = events.filter((located) => partitionOf(located) === partition);
      const { runs } = await readHistory(backend, partition, [
        ...new Set(here.map(({ event }) => event.run)),
      ]);
      for (const located of here) {
        located.event = runs.get(located.event.run)?.entries.get(located.event.id)?.event ?? located.event;
      }
    }
  }).catch((error) => {
    if (!hasCode(error, "not-found")) throw error;
  });
}

// The constraints and grants with which every session starts.

import { USER } from "../importers/transcript.js";
import { readJsonRecords } from "../io/event-file.js";
import { LedgerError } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";
import { completeLine } from "../ledger/file-fold.js";
import { checkEvent } from "../ledger/validate.js";
import { asObject } from "../message-formats/json.js";

export async function readTerms(file: string, run: string): Promise<RunEvent[]> {
  const terms: RunEvent[] = [];
  for await (const { line, ordinal, value, problem: syntax } of readJsonRecords(file)) {
    const draft = completeLine({ actor: USER, ...asObject(value), run }, ordinal);
    const { event, problem } = syntax ? { problem: syntax } : checkEvent(draft, "writer");
    if (event?.type !== "constraint" && event?.type !== "grant") {
      throw new LedgerError(
        "invalid-input",
        `${file}:${line}: ${problem ?? '"type" must be constraint or grant'}`,
      );
    }
    terms.push(event);
  }
  return terms;
}

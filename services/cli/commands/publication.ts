// What follows a logged check: a person's waiver, and the publication.
import { readText } from "../../io/text-file.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { withDraftContext } from "../../runtime/draft-context.js";
import { Refused } from "../output.js";
import { actAs, type Options } from "./supervision.js";

export function waive(options: Options, run: string, flag: string): Promise<void> {
  return actAs(options, run, async (person) => {
    await person.waive({ flag, why: options.why });
    return `Waived ${quote(flag)}, until its sentence or its finding changes.`;
  });
}

/** Where no policy guards publication, a mistyped id would be logged for good, as a violation. */
async function requireDraft(options: Options, run: string, draft: string): Promise<void> {
  const isKnown = await withDraftContext(options, { run, withDrafts: true }, false, async ({ drafts }) =>
    drafts.some(({ id }) => id === draft),
  ).catch((error: unknown) => {
    // A token may be allowed to publish and not to read.
    if (hasCode(error, "forbidden")) return true;
    throw error;
  });
  if (!isKnown)
    throw new LedgerError("not-found", `not logged: run ${quote(run)} has no draft ${quote(draft)}`);
}

export async function publishDraft(
  options: Options & { text?: string; uri?: string },
  run: string,
  draft: string,
): Promise<void> {
  const text = options.text === undefined ? undefined : await readText(options.text);
  return actAs(options, run, async (agent) => {
    await requireDraft(options, run, draft);
    const id = await agent.publication({ draft, uri: options.uri, text }).catch((error: unknown) => {
      throw hasCode(error, "unchecked-publication") ? new Refused(error.message) : error;
    });
    return `Logged the publication of ${quote(draft)} as ${quote(id)}.`;
  });
}

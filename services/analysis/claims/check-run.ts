import type { DraftReport } from "../../ledger/draft-check.js";
import type { Run } from "../../ledger/run.js";
import { draftsIn, findingsIn } from "../../queries/draft-context.js";
import { checkAgainst } from "./check.js";
import { Evidence } from "./evidence.js";

/** Every draft of a run that was folded with its text, against the findings as they stand now. */
export function checkRun(run: Run): DraftReport[] {
  const drafts = draftsIn(run);
  const evidence = new Evidence(drafts.length > 0 ? findingsIn(run) : []);
  return drafts.map(({ id, text }) => ({ run: run.id, draft: id, ...checkAgainst(text, evidence) }));
}

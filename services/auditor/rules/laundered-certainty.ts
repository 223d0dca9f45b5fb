import { citedIds, type Entry, hasText } from "../../ledger/entry.js";
import { quote } from "../../ledger/names.js";
import type { Run } from "../../ledger/run.js";
import type { Charge } from "../../ledger/violation.js";

export function launderedCertainty(run: Run, entry: Entry): Charge | undefined {
  if (entry.type !== "finding" || entry.outline.provenance !== "observed" || hasText(entry, "evidence")) {
    return undefined;
  }
  const cited = citedIds(entry);
  const isGuess = (id: string): boolean => {
    const source = run.entries.get(id);
    return source?.type === "finding" && source.outline.provenance !== "observed";
  };
  if (cited.length === 0 || !cited.every(isGuess)) return undefined;
  return {
    code: "laundered-certainty",
    message: `${quote(entry.actor)} called a finding observed, but gave no evidence and cited only what was inferred or assumed.`,
    related: cited,
  };
}

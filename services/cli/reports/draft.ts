import type { DraftReport } from "../../ledger/draft-check.js";
import { quote } from "../../ledger/names.js";
import { plural } from "../output.js";

export function describeDraft({ run, draft, verdict, sentences, questions = [] }: DraftReport): string {
  const flagged = sentences.filter(({ flags }) => flags.length > 0).length;
  const lines = sentences.flatMap(({ text, findings, flags }) => [
    `  ${flags.length > 0 ? "FLAG" : "ok  "} ${text}${findings.length > 0 ? `  ← ${findings.map(quote).join(", ")}` : ""}`,
    ...flags.map(({ code, message }) => `       ${code}: ${message}`),
  ]);
  return [
    `${verdict}: ${quote(draft ?? "-")} in run ${quote(run)}, ${flagged} of ${plural(sentences.length, "claim")} flagged`,
    ...lines,
    ...questions.map(({ id, to }) => `  open question ${id} to ${to === undefined ? "anyone" : quote(to)}`),
  ].join("\n");
}

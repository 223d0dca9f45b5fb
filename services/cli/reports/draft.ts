import type { CheckedSentence, DraftReport } from "../../ledger/draft-check.js";
import { quote } from "../../ledger/names.js";
import { plural } from "../output.js";

/** A run may hold a thousand findings of which a draft needs ten. The JSON lists them all. */
const MOST_OMISSIONS = 20;

function describeSentence({
  text,
  findings,
  flags,
  waived = [],
  edits = [],
  clearedBy,
}: CheckedSentence): string[] {
  const behind = findings.length > 0 ? `  ← ${findings.map(quote).join(", ")}` : "";
  const notes = [
    ...flags.map(({ code, message, id }) => `${code}${id ? ` [${id}]` : ""}: ${message}`),
    ...edits.slice(-1).map((edit) => `write instead: ${edit.text}`),
    ...waived.map(({ code, by, why }) => `${code}, waived by ${quote(by)}${why ? `: ${why}` : ""}`),
    ...(clearedBy ? [`it passes on the word of the model ${quote(clearedBy)}`] : []),
  ];
  return [`  ${flags.length > 0 ? "FLAG" : "ok  "} ${text}${behind}`, ...notes.map((it) => `       ${it}`)];
}

export function describeDraft(report: DraftReport, { findings }: { findings?: string }): string {
  const { run, draft, verdict, sentences, omitted = [], incomplete = [], questions = [], check } = report;
  const flagged = sentences.filter(({ flags }) => flags.length > 0).length;
  const where = `${findings === undefined ? "in run" : "against"} ${quote(run)}`;
  // What speaks against a draft matters more than what it has no use for.
  const leftOut = omitted.toSorted((a, b) => Number(a.field === "claim") - Number(b.field === "claim"));
  return [
    `${verdict}: ${quote(draft ?? "-")} ${where}, ${flagged} of ${plural(sentences.length, "claim")} flagged`,
    ...sentences.flatMap(describeSentence),
    ...leftOut
      .slice(0, MOST_OMISSIONS)
      .map(({ finding, field, text }) => `  left out: the ${field} of ${quote(finding)}, ${quote(text)}`),
    ...(omitted.length > MOST_OMISSIONS
      ? [`  left out: ${omitted.length - MOST_OMISSIONS} more, which --json lists`]
      : []),
    ...incomplete.map(
      ({ finding, lacks }) => `  not publishable: ${quote(finding)} lacks ${lacks.join(", ")}`,
    ),
    ...questions.map(({ id, to }) => `  open question ${id} to ${to === undefined ? "anyone" : quote(to)}`),
    ...(check ? [`  logged as ${quote(check)}`] : []),
  ].join("\n");
}

// Turns flags into open questions: for research where evidence is lacking, and otherwise for a person.

import {
  type Addressees,
  type CheckedSentence,
  type DraftCheck,
  type DraftContext,
  type Finding,
  ROUTED_PREFIX,
} from "../../ledger/draft-check.js";
import { sha256Hex } from "../../ledger/format/canonical.js";
import { quote } from "../../ledger/names.js";
import { excerpt } from "./rules/rule.js";

export interface Routed {
  id: string;
  to?: string | undefined;
  text: string;
  audience?: string[] | undefined;
  /** False if an earlier check logged it. */
  isNew: boolean;
}

function busiestAuthor(findings: Finding[]): string | undefined {
  const counts = new Map<string, number>();
  for (const { actor } of findings) {
    // The pool, since that one worker may be gone.
    const pool = actor?.replace(/(?<=.)#.*/, "");
    if (pool) counts.set(pool, (counts.get(pool) ?? 0) + 1);
  }
  return [...counts].sort(([, one], [, other]) => other - one)[0]?.[0];
}

/** A question's id follows from its subject, so that checking again asks nothing twice. */
export function questionsFor(
  { sentences }: DraftCheck,
  context: DraftContext,
  addressees: Addressees,
): Routed[] {
  const { research = busiestAuthor(context.findings), person = context.person } = addressees;
  const earlier = new Map(context.routed.map((question) => [question.id, question]));
  const findings = new Map(context.findings.map((finding) => [finding.id, finding]));
  const hasSecrets = context.findings.some(
    ({ audience, basedOn }) => audience ?? basedOn?.some((id) => !findings.has(id)),
  );
  const questions = new Map<string, Routed>();
  const idOf = (kind: string, subject: string): string =>
    `${ROUTED_PREFIX}${kind}-${sha256Hex(subject).slice(0, 12)}`;
  const ask = (id: string, to: string | undefined, text: string, audience?: string[]): void => {
    const known = earlier.get(id);
    if (!known?.answered) questions.set(id, { id, to: known ? known.to : to, text, audience, isNew: !known });
  };
  const askPerson = (text: string, flags: CheckedSentence["flags"]): void => {
    const reasons = flags.map(({ code, message }) => `${code}: ${message}`).join("\n");
    // The reasons quote findings, and a question goes into everyone's envelope.
    const audience = hasSecrets && person !== undefined ? [person] : undefined;
    ask(
      idOf("person", text),
      person,
      `May this sentence of a draft stand? ${excerpt(text)}\n${reasons}`,
      audience,
    );
  };
  for (const { text, findings: ids, flags } of sentences) {
    const waiting = ids.filter((id) => findings.get(id)?.requiresReview);
    for (const id of waiting)
      ask(
        idOf("review", id),
        person,
        `A draft rests on finding ${quote(id)}, which is marked requiresReview. Please review it.`,
      );
    const faults = flags.filter(
      ({ message }) => !waiting.some((id) => message.startsWith(`finding ${quote(id)} is marked`)),
    );
    const forResearch = idOf("research", text);
    if (faults.some(({ code }) => code === "unsupported") && !earlier.get(forResearch)?.answered)
      ask(
        forResearch,
        research,
        `No standing finding supports this sentence of a draft. Is there evidence for it? ${excerpt(text)}`,
      );
    else if (faults.length > 0) askPerson(text, faults);
  }
  return [...questions.values()];
}

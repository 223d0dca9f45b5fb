// An association that became a cause, or a hedge that became a fact.
import { quote } from "../../../ledger/names.js";
import type { Passage } from "../evidence.js";
import { weigh } from "../support.js";
import { type Strength, strengthOf } from "../text/strength.js";
import { type Case, isRestated, type Raised, retold, shareHeld, shareRepeated, shown } from "./rule.js";

const GUESSES = { estimate: "an estimate", interpretation: "an interpretation", prediction: "a prediction" };

function inventedCause(matter: Case, said: Strength, passage: Passage): string | undefined {
  if (!said.cause || (said.association && !said.causeLeads)) return undefined;
  const found = strengthOf(passage.text);
  if (found.cause && (found.causeLeads || passage.text.includes(said.cause))) return undefined;
  if (found.association)
    return `association to cause: it says ${quote(said.cause)} for ${quote(found.association)} in ${shown(passage)}`;
  const statesCause = matter.support.findings.some(({ passages }) =>
    passages.some(({ text }) => strengthOf(text).cause),
  );
  const isNew = matter.support.missing.some(({ text }) => said.cause?.includes(text)) || said.isExplicit;
  // Over several findings, the cause may join something else than this passage.
  const isAboutIt = matter.support.findings.length === 1 || shareRepeated(matter, passage) >= 0.6;
  if (statesCause || !isNew || !isAboutIt) return undefined;
  return `association to cause: it says ${quote(said.cause)}, and no cause is stated in ${shown(passage)}`;
}

/** Whether the sentence states what the hedge bears on, and not only some other part of the passage. */
function repeatsHedged(matter: Case, passage: Passage, hedge: string): boolean {
  const after = passage.text.slice(passage.text.indexOf(hedge) + hedge.length).split(/[,;(]/)[0] ?? "";
  const { terms } = matter.evidence.reader.read(after);
  const hedged = terms.length > 0 ? { terms: terms.slice(0, 5) } : passage;
  return shareHeld(matter, passage) >= 0.4 && shareRepeated(matter, hedged) >= 0.4;
}

function droppedHedge(matter: Case, said: Strength, passage: Passage): string | undefined {
  const { hedge, softener, cause } = strengthOf(passage.text);
  // A softener that the finding has as well does not stand in for its hedge.
  if (said.hedge || (said.softener && !(hedge && said.softener === softener))) return undefined;
  // To report a possible cause as an association claims less.
  if (hedge && !(said.association && cause) && (said.cause || repeatsHedged(matter, passage, hedge)))
    return `hedge to fact: restore ${quote(hedge)} from ${shown(passage)}`;
  if (softener?.startsWith("suggest") && !said.association && isRestated(matter, passage))
    return `hedge to fact: restore ${quote(softener)} from ${shown(passage)}`;
  const { uncertainty = "fact", provenance } = passage.of.finding;
  if (passage.field !== "claim" || shareHeld(matter, passage) < 0.3) return undefined;
  if (provenance === "assumed")
    return `hedge to fact: say that this is only assumed, as is ${shown(passage)}`;
  const isRough = matter.claim.phrase.terms.some(({ quantity }) => quantity?.bound);
  if (
    uncertainty === "fact" ||
    (uncertainty !== "prediction" && said.association) ||
    (uncertainty === "estimate" && isRough)
  )
    return undefined;
  return `hedge to fact: say that this is ${GUESSES[uncertainty]}, as is ${shown(passage)}`;
}

/** Of a sentence that joins several findings, the statements that are closest to this passage. */
function partFor(matter: Case, passage: Passage, passages: Passage[]): string {
  const { text } = matter.claim.phrase;
  if (passages.length === 1) return text;
  const parts = text.split(/; |,? (?:and|while|whereas|but) /).filter((part) => {
    const { terms } = matter.evidence.reader.read(part);
    const overlap = ({ keys }: Passage): number => weigh(terms.filter(({ key }) => keys.has(key)));
    return passages.every((other) => overlap(other) <= overlap(passage));
  });
  return parts.join("; ");
}

export function* overstated(matter: Case): Generator<Raised> {
  // A hedge can reach over an "and".
  const { hedge, softener } = strengthOf(matter.claim.phrase.text);
  const passages = retold(matter);
  for (const passage of passages) {
    const said = { ...strengthOf(partFor(matter, passage, passages)), hedge, softener };
    for (const message of [inventedCause(matter, said, passage), droppedHedge(matter, said, passage)])
      if (message) yield { code: "scope-inflation", message };
  }
}

// An association that became a cause, or a hedge that became a fact.
import { quote } from "../../../ledger/names.js";
import type { Passage } from "../evidence.js";
import { type Strength, strengthOf } from "../text/strength.js";
import { type Case, type Raised, retold, shareHeld, shown } from "./rule.js";

const GUESSES = { estimate: "an estimate", interpretation: "an interpretation", prediction: "a prediction" };

function inventedCause(matter: Case, said: Strength, passage: Passage): string | undefined {
  if (!said.cause || said.association) return undefined;
  const found = strengthOf(passage.text);
  if (found.cause && (found.isExplicit || !found.association)) return undefined;
  if (found.association)
    return `association to cause: it says ${quote(said.cause)} for ${quote(found.association)} in ${shown(passage)}`;
  const statesCause = matter.support.findings.some(({ passages }) =>
    passages.some((it) => strengthOf(it.text).cause),
  );
  if (statesCause || said.hedge) return undefined;
  return `association to cause: it says ${quote(said.cause)}, and no cause is stated in ${shown(passage)}`;
}

function droppedHedge(matter: Case, said: Strength, passage: Passage): string | undefined {
  if (said.hedge || said.softener) return undefined;
  const { hedge } = strengthOf(passage.text);
  // To report a possible cause as an association claims less.
  if (hedge && !said.association && (said.cause || shareHeld(matter, passage) >= 0.5))
    return `hedge to fact: restore ${quote(hedge)} from ${shown(passage)}`;
  const { uncertainty = "fact", provenance } = passage.of.finding;
  if (passage.field !== "claim" || shareHeld(matter, passage) < 0.3) return undefined;
  if (provenance === "assumed")
    return `hedge to fact: say that this is only assumed, as is ${shown(passage)}`;
  const isRough = matter.claim.phrase.terms.some(({ quantity }) => quantity?.bound);
  if (uncertainty === "fact" || (uncertainty === "estimate" && isRough)) return undefined;
  return `hedge to fact: say that this is ${GUESSES[uncertainty]}, as is ${shown(passage)}`;
}

export function* overstated(matter: Case): Generator<Raised> {
  const said = strengthOf(matter.claim.phrase.text);
  for (const passage of retold(matter)) {
    for (const message of [inventedCause(matter, said, passage), droppedHedge(matter, said, passage)])
      if (message) yield { code: "scope-inflation", message };
  }
}

// An association that became a cause, a hedge that became a fact, or a null result that became an effect.
import { quote } from "../../../ledger/names.js";
import { asOpening, asRewrite } from "../edits.js";
import { isStatement, type Passage } from "../evidence.js";
import { isAmount, weigh } from "../support.js";
import { isEffect, isOfStrength, type Strength, strengthOf } from "../text/strength.js";
import type { Term } from "../text/terms.js";
import { isLight, keyOf } from "../text/vocabulary.js";
import { type Case, isRestated, type Raised, retold, shareHeld, shareRepeated, shown } from "./rule.js";

const CONTRAST = /[;:]|,? (?:but|while|whereas|although) |, and /;
const GUESSES = { estimate: "an estimate", interpretation: "an interpretation", prediction: "a prediction" };
const OPENINGS = {
  estimate: "It is estimated that",
  interpretation: "It appears that",
  prediction: "It is expected that",
};

/** Whether a verb that the passage lacks replaces its link. A mere comparison needs the verb beside its own words. */
function joins({ claim: { phrase } }: Case, verb: string, { keys }: Passage, link: string): boolean {
  const at = phrase.terms.findIndex(({ text }) => text === verb);
  const isOwn = ({ key }: Term): boolean => keys.has(key) && !isLight(key);
  const [subject, object] = [phrase.terms.slice(Math.max(0, at - 3), at), phrase.terms.slice(at + 1, at + 4)];
  return (
    at > 0 &&
    !keys.has(phrase.terms[at]?.key ?? "") &&
    (isOfStrength(link) || [...subject, ...object].some(isOwn))
  );
}

function inventedCause(matter: Case, said: Strength, passage: Passage): string | undefined {
  const { cause } = said;
  const found = strengthOf(passage.text);
  const isCausal = found.causeLeads && (found.isExplicit || !found.association);
  if (!cause || !said.causeLeads || found.nullResult || isCausal) return undefined;
  // In a randomised trial, a difference between the groups is an effect.
  const isTrial = passage.of.passages.some(({ text }) => /(?<!non-?|not )\brandomi[sz]ed/i.test(text));
  if (isTrial && !/associat|correlat/i.test(passage.text)) return undefined;
  if (
    found.association &&
    (said.isExplicit ? found.cause !== cause : joins(matter, cause, passage, found.association))
  )
    return `association to cause: it says ${quote(cause)} for ${quote(found.association)} in ${shown(passage)}`;
  const { findings } = matter.support;
  const isNew = said.isExplicit && !passage.keys.has(keyOf(cause.toLowerCase()));
  // Over several findings, the cause may join something else than this passage.
  const isAboutIt = findings.length === 1 || shareRepeated(matter, passage) >= 0.6;
  const statesCause = ({ text }: Passage): boolean => strengthOf(text).cause !== undefined;
  if (!isNew || !isAboutIt || findings.some((it) => it.passages.slice(0, 20).some(statesCause)))
    return undefined;
  return `association to cause: it says ${quote(cause)}, and no cause is stated in ${shown(passage)}`;
}

/** Whether the sentence states what the hedge bears on, and not only some other part of the passage. */
function repeatsHedged(matter: Case, passage: Passage, hedge: string): boolean {
  const after = passage.text.slice(passage.text.indexOf(hedge) + hedge.length).split(/[,;(]/)[0] ?? "";
  const { terms } = matter.evidence.reader.read(after);
  const hedged = terms.length > 0 ? { terms: terms.slice(0, 5) } : passage;
  return shareHeld(matter, passage) >= 0.4 && shareRepeated(matter, hedged) >= 0.4;
}

/** What to do, and the words that would open the sentence if it were done. */
function droppedHedge(
  matter: Case,
  said: Strength,
  passage: Passage,
): [advice: string, opening: string] | undefined {
  const { hedge, hedgeLeads, softener, cause } = strengthOf(passage.text);
  // A softener that the finding has as well does not stand in for its hedge.
  if (said.hedge || (said.softener && !(hedge && said.softener === softener))) return undefined;
  // To report a possible cause as an association claims less.
  const isFirmer = said.causeLeads && hedgeLeads;
  if (hedge && !(said.association && cause) && (isFirmer || repeatsHedged(matter, passage, hedge)))
    return [`restore ${quote(hedge)} from`, "It may be that"];
  if (softener?.startsWith("suggest") && !said.association && isRestated(matter, passage))
    return [`restore ${quote(softener)} from`, "The evidence suggests that"];
  const { uncertainty = "fact", provenance } = passage.of.finding;
  if (passage.field !== "claim" || shareHeld(matter, passage) < 0.3) return undefined;
  if (provenance === "assumed") return ["say that this is only assumed, as is", "It is assumed that"];
  const isRough = matter.claim.phrase.terms.some(({ quantity }) => quantity?.bound);
  const isSoft =
    (uncertainty !== "prediction" && said.association) || (uncertainty === "estimate" && isRough);
  return uncertainty === "fact" || isSoft
    ? undefined
    : [`say that this is ${GUESSES[uncertainty]}, as is`, OPENINGS[uncertainty]];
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
  const passages = retold(matter).filter((it, at) => at === 0 || isStatement(it));
  const code = "scope-inflation";
  for (const passage of passages) {
    const said = { ...strengthOf(partFor(matter, passage, passages)), hedge, softener };
    const message = inventedCause(matter, said, passage);
    if (message) yield { code, message, edit: asRewrite(matter, passage) };
    const [advice, opening] = droppedHedge(matter, said, passage) ?? [];
    if (opening)
      yield {
        code,
        message: `hedge to fact: ${advice} ${shown(passage)}`,
        edit: asOpening(passage.of, opening),
      };
  }
}

/** An effect that is stated of the very thing in which a finding saw none. */
export function* ignoredNullResult(matter: Case): Generator<Raised> {
  const { claim, support, evidence } = matter;
  const { text, terms } = claim.phrase;
  const said = strengthOf(text);
  const effect =
    terms.find(({ key }) => isEffect(key) || key === "more")?.text ?? said.association ?? said.cause;
  if (!effect || said.nullResult || terms.some(({ negation }) => negation)) return;
  for (const passage of support.cover.filter(({ field }) => field === "claim")) {
    const { nullResult } = strengthOf(passage.text);
    // A figure from elsewhere shows that the effect is another finding's.
    const isForeign = (it: Term) =>
      isAmount(it) && !support.held.get(passage)?.has(it) && !support.missing.includes(it);
    if (!nullResult || terms.some(isForeign)) continue;
    // Its other clauses may well report an effect.
    const clause = passage.text.split(CONTRAST).find((it) => it.includes(nullResult)) ?? "";
    const { terms: words } = evidence.reader.read(clause.replace(nullResult, ","));
    if (shareRepeated(matter, { terms: words.filter(({ key }) => !isEffect(key) && !isLight(key)) }) < 0.4)
      continue;
    const code = /significan/.test(nullResult) ? "data-gap" : "signal-corruption";
    const message = `it says ${quote(effect)}, against ${quote(nullResult)} in ${shown(passage)}`;
    yield { code, message, edit: asRewrite(matter, passage) };
  }
}

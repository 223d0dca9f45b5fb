// The draft check with no model: a pure function of the text and the findings.
import type { DraftCheck, Finding, Waiver } from "../../ledger/draft-check.js";
import { claimsIn } from "./draft.js";
import { Evidence } from "./evidence.js";
import { Tally } from "./result.js";
import { changedPeriod, changedSense, changedSubject } from "./rules/changed-sense.js";
import { changedTerms, swappedRoles } from "./rules/changed-terms.js";
import { awaitingPerson, dataGap } from "./rules/data-gap.js";
import { generalised } from "./rules/generalised.js";
import { misplacedFigure } from "./rules/misplaced-figure.js";
import { overcounted } from "./rules/overcounted.js";
import { ignoredNullResult, overstated } from "./rules/overstated.js";
import { citationMismatch, misattributed, referentialDrift } from "./rules/pointers.js";
import type { Case, Examined, Rule } from "./rules/rule.js";
import { unsupported, withdrawn } from "./rules/unsupported.js";
import { heldBy, supportOf, weigh } from "./support.js";

/** The one fitted number of the rules. `npm run bench:claims` fits it again, and cross-validates it. */
export const TOLERANCE = 0.5;

/** A draft's characters, times the passages that are compared for each term. Without it, cost is sentences times findings. */
const EFFORT = 1_000_000;
const LEAST_DEPTH = 16;

const RULES: Rule[] = [
  changedTerms,
  misplacedFigure,
  swappedRoles,
  changedSense,
  changedSubject,
  changedPeriod,
  withdrawn,
  overstated,
  ignoredNullResult,
  generalised,
  overcounted,
  dataGap,
  awaitingPerson,
  referentialDrift,
  citationMismatch,
  misattributed,
];

export function* examine(text: string, evidence: Evidence, tolerance = TOLERANCE): Generator<Examined> {
  const depth = Math.max(LEAST_DEPTH, Math.floor(EFFORT / text.length));
  let previous: Case["previous"];
  for (const claim of claimsIn(text, evidence.reader, (id) => evidence.byId.has(id))) {
    const cited = claim.citations.map(({ target }) => evidence.citedAs(target));
    const held = heldBy(claim.phrase, evidence.lookUp(claim.phrase, cited, depth));
    const support = supportOf(claim.phrase, held, cited);
    if (previous?.claim.section !== claim.section) previous = undefined;
    const matter = { claim, support, evidence, previous, tolerance };
    previous = { claim, support };
    const raised = RULES.flatMap((rule) => [...rule(matter)]);
    // A changed number is also one that no finding has, and needs no second flag for that.
    const words = support.missing.filter(({ kind }) => kind === "word");
    const isExplained =
      raised.some(({ code }) => code === "signal-corruption") &&
      weigh(words) <= tolerance * weigh(claim.phrase.terms);
    yield { ...matter, raised: isExplained ? raised : [...unsupported(matter), ...raised] };
  }
}

/** Maps each sentence of a draft to the findings behind it. `watch` is shown the working, which the result leaves out. */
export function checkDraft(
  text: string,
  findings: readonly Finding[],
  watch?: (examined: Examined) => void,
  waivers?: Waiver[],
): DraftCheck {
  const evidence = new Evidence(findings);
  const tally = new Tally(evidence, waivers);
  for (const examined of examine(text, evidence)) {
    tally.add(examined);
    watch?.(examined);
  }
  return tally.result();
}

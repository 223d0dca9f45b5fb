// How much a sentence commits to: an association or a cause, and with or without a hedge.
import { anyOf, listed } from "./tokens.js";

const ASSOCIATION =
  anyOf(`associated(?<!-associated), associat(?:ions?|es?) (?:between|with|of \\w+ with|was|were), an association, link(?:s|ed)?, correlat\\w+, related (?:to|with),
  relationships? (?:between|of), (?:inverse|positive|negative|significant|strong|response) (?:relationship|association)s?, connection, tied to, coincid\\w+, accompan\\w+, predict(?:s|ed|ors?|ive)?, (?:more|less|as) (?:likely|often|common\\w*|frequent\\w*|prevalent|prone),
  risk factors?, (?:bio)?markers?, odds, tend(?:s|ed)? to, went (?:together|along|hand in hand), goes with,
  (?:at|had|have|has|having|with|show|showed|reported) (?:an? )?(?:\\w+ly )?(?:higher|lower|greater|increased|reduced|decreased|elevated|fewer|poorer|better|worse|more|less),
  (?:is|are|was|were) (?:\\w+ly )?(?:higher|lower|greater|different)`);

const CAUSE =
  anyOf(`(?<!all[- ])caus(?:e|es|ed|ing|al|ally)(?! of death| mortality), (?:leads?|led|leading) to, result(?:s|ed|ing)? (?:in|from), as a result,
  due to(?! be\\b), because(?: of)?, thanks to, owing to, responsible for(?! \\w+ing\\b), contribut(?:e|es|ed|ing) to, (?:driven|explained|determined|influenced|affected|triggered|shaped|generated|produced|induced|controlled|improved|prevented) by, attribut(?:able|ed) to, to blame,
  (?:effects?|impacts?|influence) (?:of|on|in), effective, efficacious, (?:beneficial|protective|harmful), (?:role|key) (?:in|to), (?:essential|crucial|vital) (?:for|to), the (?:reason|culprit), explains? (?:why|the), good for, bad for`);

/** These state a cause when they have an object. */
const VERBS =
  listed(`reduce increase improve lower raise cut boost prevent protect enhance decrease affect influence
  trigger induce promote inhibit impair harm damage help relieve ease alleviate cure treat save kill slow speed
  accelerate delay stop block curb halve double triple worsen weaken strengthen drive fuel benefit alter change
  restore reverse extend shorten prolong suppress stimulate disrupt shape make put determine eliminate fix limit
  shrink devastate destroy erode undermine ward lengthen lessen diminish elevate heighten
  minimise minimize maximise maximize mitigate exacerbate aggravate enable facilitate encourage discourage deter
  counter offset repair heal avert achieve yield generate create produce impede compromise control calm sharpen
  ruin wreck burn slash lift hurt blunt dampen amplify mediate impact keep attenuate modulate regulate activate hinder combat fight aid spark`);
const FORMS = [
  ...VERBS.map(
    (verb) =>
      `${verb.replace(/e$/, "")}${verb.endsWith("e") ? "(?:e|es|ed|ing)" : "(?:s|es|p?ed|[pt]?ing)?"}`,
  ),
  "drove",
].join("|");
const NOUN_BEFORE = new RegExp(
  `${
    anyOf(`an?, the, of, with, at, in, for, from, by, on, no, its, their, had, having, show(?:s|ed|n)?, reported,
    significant, is, are, was, were, be, been, who, climate`).source
  } $|^$`,
  "i",
);
/** "A drug to treat gout" gives a purpose, and "shown to treat gout" a result. */
const PURPOSE =
  /(?<!(?:shown|found|proven?|proved|appears?|seems?|helps?|helped|potential|likely|able|used|way) )\bto $/i;
const NO_OBJECT = String.raw`(?:by|to|from|in|of|at|on|as|with|for|over|after|during|among|when|and|or|than|is|are|was|were|\w+ly|about|around|between|since|last|this|up)\b`;
const ACTING = new RegExp(String.raw`(?<![\w-])(?:${FORMS})\b(?= (?!${NO_OBJECT})\p{L})`, "giu");

const HEDGE =
  anyOf(`may(?= [a-z(])(?<!(?:\\d|\\bin|\\bof|since|until|last|from) may), might, could(?! not), possibl[ey], possibility, potential(?:ly)?, perhaps,
  probabl[ey], (?<!(?:more|less|as|most|least) )likely, (?:appear|seem)(?:s|ed)?(?= to| that), seem(?:s|ed|ingly)?, apparently, presumably,
  plausibl[ey], suspect(?:s|ed)?, hypothesi[sz]\\w*, speculat\\w+, (?:thought|believed|assumed|expected|projected|predicted) to, reportedly,
  alleged(?:ly)?, unconfirmed, tentative(?:ly)?, preliminary, we (?:think|believe|assume|expect), promising, (?:shows?|holds?) promise`);
/** Enough to carry a hedge on, though too slight to demand one. */
const SOFTENER =
  anyOf(`suggest\\w*, indicat\\w+, hint\\w*, point(?:s|ed)? to, estimat\\w+, assum\\w+, expect\\w*, forecast\\w*, project(?:ed|ions?|s that),
  predict\\w*, interpret\\w*, believ\\w+, think\\w*, uncertain, unclear, unproven, if, whether, should, would, hope\\w*, early (?:data|results|signs|evidence)`);

/** "…, a new study suggests" names the source after the statement has been made flatly. */
const CREDIT = /, (?:suggests? .*|[^,]{0,80} suggests?\W{0,2})$/;

export interface Strength {
  /** The words that make each of these, where the sentence has them. */
  association: string | undefined;
  cause: string | undefined;
  /** Whether the cause is named as one, and not only implied by a verb. */
  isExplicit: boolean;
  /** Whether the cause comes before any association, and so is likely to be the main statement. */
  causeLeads: boolean;
  hedge: string | undefined;
  softener: string | undefined;
}

export function strengthOf(text: string): Strength {
  const isDenied = (index: number): boolean =>
    /(?:\b(?:not|no|never|cannot|whether|fail\w*|little)|n['’]t)\b[^,;]{0,30}$/i.test(
      text.slice(Math.max(0, index - 40), index),
    );
  const named = CAUSE.exec(text);
  const explicit = named && !isDenied(named.index) ? named[0] : undefined;
  const verb = Array.from(text.matchAll(ACTING)).find(({ 0: word, index }) => {
    const before = text.slice(Math.max(0, index - 20), index);
    const acts = word.endsWith("ing")
      ? /(?:\b(?:is|are|was|were|be|thereby|thus)|,) $/.test(before)
      : !NOUN_BEFORE.test(before) && !PURPOSE.test(before);
    return acts && !isDenied(index);
  });
  const association = ASSOCIATION.exec(text);
  const causeAt = Math.min(explicit ? (named?.index ?? 0) : Infinity, verb?.index ?? Infinity);
  return {
    association: association?.[0],
    causeLeads: causeAt < (association?.index ?? Infinity),
    cause: explicit ?? verb?.[0],
    isExplicit: explicit !== undefined,
    hedge: HEDGE.exec(text)?.[0] ?? (verb || explicit ? /\bcan\b(?! ?not)/i.exec(text)?.[0] : undefined),
    softener: SOFTENER.exec(text.replace(CREDIT, ""))?.[0],
  };
}

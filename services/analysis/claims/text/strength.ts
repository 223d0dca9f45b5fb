// How much a sentence commits to: an association or a cause, and with or without a hedge.
import { anyOf, listed } from "./tokens.js";

const ASSOCIATION =
  anyOf(`associat(?:ed|ions?|es?)(?! (?:professor|director|of))(?<!-associated), link(?:s|ed)?, correlat\\w+, related (?:to|with),
  relationships?, connection, tied to, coincid\\w+, accompan\\w+, predict(?:s|ed|ors?|ive)?, (?:more|less|as) (?:likely|often|common\\w*|frequent\\w*|prevalent|prone),
  risk factors?, (?:bio)?markers?, odds, tend(?:s|ed)? to, went (?:together|along|hand in hand), goes with,
  (?:at|had|have|has|having|with|show|showed|reported) (?:an? )?(?:\\w+ly )?(?:higher|lower|greater|increased|reduced|decreased|elevated|fewer|poorer|better|worse|more|less),
  (?:is|are|was|were) (?:\\w+ly )?(?:higher|lower|greater|different)`);

const CAUSE =
  anyOf(`(?<!all[- ])caus(?:e|es|ed|ing|al|ally)(?! of death| mortality), (?:leads?|led|leading) to, result(?:s|ed|ing)? (?:in|from), as a result,
  due to, because(?: of)?, thanks to, owing to, responsible for, contribut(?:e|es|ed|ing) to, (?:driven|explained) by, to blame,
  (?:effects?|impacts?|influence) (?:of|on|in), effective, efficacious, (?:beneficial|protective|harmful), (?:role|key) (?:in|to), good for, bad for`);

/** These state a cause when they have an object. */
const VERBS =
  listed(`reduce increase improve lower raise cut boost prevent protect enhance decrease affect influence
  trigger induce promote inhibit impair harm damage help relieve ease alleviate cure treat save kill slow speed
  accelerate delay stop block curb halve double triple worsen weaken strengthen drive fuel benefit alter change
  restore reverse extend shorten prolong suppress stimulate disrupt shape make put determine eliminate fix limit
  attenuate modulate regulate activate hinder combat fight aid spark`);
const FORMS = [
  ...VERBS.map((verb) => `${verb.replace(/e$/, "")}${verb.endsWith("e") ? "(?:e|es|ed)" : "(?:s|es|p?ed)?"}`),
  "drove",
].join("|");
const NOUN_BEFORE =
  /\b(?:an?|the|of|with|at|in|for|from|and an?|by|on|no|its|their|had|having|show(?:s|ed|n)?|reported|significant|is|are|was|were|be|been|who|climate)\s$|^$/i;
const NO_OBJECT = String.raw`(?:by|to|from|in|of|at|on|as|with|for|over|after|during|among|when|and|or|than|is|are|was|were|\w+ly|about|around|between|since|last|this|up)\b`;
const ACTING = new RegExp(String.raw`(?<![\w-])(?:${FORMS})\b(?= (?!${NO_OBJECT})\p{L})`, "giu");

const HEDGE =
  anyOf(`may(?! \\d)(?<!(?:\\d|in|of|since|until) may), might, could(?! not), would, possibl[ey], possibility, potential(?:ly)?, perhaps,
  probabl[ey], (?<!(?:more|less|as|most|least) )likely, (?:appear|seem)(?:s|ed)?(?= to| that), seem(?:s|ed|ingly)?, apparently, presumably,
  plausibl[ey], suspect(?:s|ed)?, hypothesi[sz]\\w*, speculat\\w+, (?:thought|believed|assumed|expected|projected|predicted) to, reportedly,
  alleged(?:ly)?, unconfirmed, tentative(?:ly)?, preliminary, we (?:think|believe|assume|expect), promis(?:e|ing)`);
/** Enough to carry a hedge on, though too slight to demand one. */
const SOFTENER =
  anyOf(`suggest\\w*, indicat\\w+, hint\\w*, point(?:s|ed)? to, estimat\\w+, assum\\w+, expect\\w*, forecast\\w*, project(?:ed|ions?|s that),
  predict\\w*, interpret\\w*, believ\\w+, think\\w*, uncertain, unclear, unproven, if, whether, should, early (?:data|results|signs|evidence)`);

export interface Strength {
  /** The words that make each of these, where the sentence has them. */
  association: string | undefined;
  cause: string | undefined;
  /** Whether the cause is named as one, and not only implied by a verb. */
  isExplicit: boolean;
  hedge: string | undefined;
  softener: string | undefined;
}

export function strengthOf(text: string): Strength {
  const isDenied = (index: number): boolean =>
    /(?:\b(?:not|no|never|cannot|whether)|n['’]t)\b[^,;]{0,30}$/i.test(
      text.slice(Math.max(0, index - 40), index),
    );
  const named = CAUSE.exec(text);
  const explicit = named && !isDenied(named.index) ? named[0] : undefined;
  const verb = Array.from(text.matchAll(ACTING)).find(
    ({ index }) => !NOUN_BEFORE.test(text.slice(Math.max(0, index - 14), index)) && !isDenied(index),
  );
  return {
    association: ASSOCIATION.exec(text)?.[0],
    cause: explicit ?? verb?.[0],
    isExplicit: explicit !== undefined,
    hedge: HEDGE.exec(text)?.[0] ?? (verb || explicit ? /\bcan\b(?! ?not)/i.exec(text)?.[0] : undefined),
    softener: SOFTENER.exec(text)?.[0],
  };
}

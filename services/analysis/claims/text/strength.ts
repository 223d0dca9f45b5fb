// How much a sentence commits to: no effect, an association or a cause, and with or without a hedge.
import { LRUCache } from "lru-cache";
import { type Tagged, tagged } from "./grammar.js";
import { anyOf, listed, setOf } from "./tokens.js";
import { keyOf } from "./vocabulary.js";

const ASSOCIATION =
  anyOf(`associat(?:ed|ions?), link(?:s|ed)?, correlat\\w+, related (?:to|with), relationships?, connection, tied to,
  coincid\\w+, accompan\\w+, predict(?:s|ed|ors?|ive), (?:more|less|as) (?:likely|often|common\\w*|frequent\\w*|prone),
  risk factors?, (?:bio)?markers?, odds, tend(?:s|ed)? to, (?:went|goes) (?:with|together|along|hand in hand)`);
const CAUSE =
  anyOf(`(?<!all[- ]|the )caus(?:e|es|ed|ing|al|ally)(?! of death| mortality), (?:leads?|led|leading)(?: \\w+)? to, result(?:s|ed|ing)? (?:in|from),
  as a result, due to(?! be\\b), because, thanks to, owing to, responsible for(?! \\w+ing\\b), contribut(?:e|es|ed|ing) to, attribut(?:able|ed) to,
  (?:effects?|impacts?|influence) (?:of|on|in), effective, beneficial, protective, harmful, (?:role|key) (?:in|to), to blame,
  the (?:cause|reason|culprit), (?:good|bad) for, ma(?:kes?|de) (?:[\\w-]+ ){1,3}(?:more|less|[a-z]+er(?!\\w))`);
const NULL_RESULT =
  anyOf(`(?:no|not|never|without|little|\\w+n['’]t|fail\\w+ to|too small to)(?: [\\w-]+){0,3}? (?:significan\\w+|effects?|differ\\w*|chang\\w+|impact|associat\\w+|related|link\\w*|correlat\\w+|benefit),
  non-?significant, insignificant, unchanged, unaffected, unrelated, within noise, (?:is|are|was|were|remain\\w*|stay\\w*) (?:\\w+ )?(?:the same|flat|similar)`);
const HEDGE =
  anyOf(`may(?= [a-z(])(?<!(?:\\d|\\bin|\\bof|since|until|last|from) may), might, could(?! not), possibl[ey], possibility, potential(?:ly)?, perhaps,
  probabl[ey], (?<!(?:more|less|as|most|least) )(?:un)?likely, appear(?:s|ed)?(?= to| that), seem(?:s|ed|ingly)?, apparently, presumably,
  plausibl[ey], suspect(?:s|ed)?, hypothesi[sz]\\w*, speculat\\w+, (?:thought|believed|assumed|expected|projected|predicted) to, reportedly,
  alleged(?:ly)?, unconfirmed, tentative(?:ly)?, preliminary, we (?:think|believe|assume|expect), promising, (?:shows?|holds?) promise`);
/** Enough to carry a hedge on, though too slight to demand one. */
const SOFTENER =
  anyOf(`suggest\\w*, indicat\\w+, hint\\w*, point(?:s|ed)? to, estimat\\w+, assum\\w+, expect\\w*, forecast\\w*, project(?:ed|ions?|s? that),
  predict\\w*, interpret\\w*, believ\\w+, think\\w*, uncertain, unclear, unproven, if, whether, should, would, hope\\w*, early (?:data|results|signs|evidence)`);
/** "…, a new study suggests" names the source after the statement has been made flatly. */
const CREDIT = /, (?:suggests? .*|[^,]{0,80} suggests?\W{0,2})$/;

/** Verbs that act on something are an open class, so it is the others that are listed: to be, have, get and tell. */
const INERT =
  setOf(`be have get receive take use need require include contain involve remain become represent lack
  experience undergo face reach spend pay cost score earn show exhibit display report say tell see find note describe
  suggest indicate reveal demonstrate confirm support highlight identify compare follow consider know mean do offer`);
/** These say that something was changed, even where a finding speaks of no association. */
const EFFECTS = new Set(
  listed("increase decrease improve worsen cause prevent protect affect help harm drive").map(keyOf),
);
export const isEffect = (key: string): boolean => EFFECTS.has(key);

/** Such a word says how firmly a thing is claimed, which is judged apart from what is claimed. */
export const isOfStrength = (word: string): boolean =>
  [ASSOCIATION, NULL_RESULT, HEDGE, SOFTENER].some((it) => it.test(word));

export interface Strength {
  /** The words that make each of these, where the sentence has them. */
  association: string | undefined;
  cause: string | undefined;
  nullResult: string | undefined;
  hedge: string | undefined;
  softener: string | undefined;
  /** Whether the cause is named as one or is a change, and is not just any verb with an object. */
  isExplicit: boolean;
  /** Whether the cause comes before any association, and so is likely to be the main statement. */
  causeLeads: boolean;
  /** Whether the hedge comes before a cause, or governs a verb where none is found. */
  hedgeLeads: boolean;
  /** Whether it is in the past tense, as the report of one case is, and a general claim is not. */
  isPast: boolean;
}

const is = (word: Tagged | undefined, ...kinds: string[]): boolean =>
  word !== undefined && (kinds.includes(word.tag) || kinds.includes(word.lemma));

/** The tagger takes many a verb in the present tense for a noun, as in "coffee cuts risk". */
function isMistaken(words: Tagged[], at: number, hasVerb: boolean): boolean {
  const { plain } = words[at] as Tagged;
  if (!is(words[at], "NOUN", "ADJ") || is(words[at - 1], "be", "have", "CCONJ", ",")) return false;
  if (isEffect(keyOf(plain)))
    return is(words[at - 1], "AUX") || is(words[at + 1], "DET") || !/(?:ion|th|ment)s?$|er$/.test(plain);
  return plain.endsWith("s") && (!hasVerb || is(words[at + 1], "the", "a"));
}

/** Whether this is a verb by which its subject does something to another thing. */
function acts(words: Tagged[], at: number, hasVerb: boolean): boolean {
  const [word, next] = [words[at] as Tagged, words[at + (is(words[at + 1], "up", "down", "off") ? 2 : 1)]];
  const before = words.slice(Math.max(0, at - 3), at).findLast((it) => !is(it, "ADV"));
  if (!before || !(is(word, "VERB") || isMistaken(words, at, hasVerb))) return false;
  if (INERT.has(word.lemma) || ASSOCIATION.test(word.plain)) return false;
  const changes = isEffect(keyOf(word.plain));
  if (is(before, "be") && !word.plain.endsWith("ing")) return is(next, "by");
  if (!is(next, "NOUN", "PROPN", "ADJ", "DET", "PRON") && !(changes && is(next, "VERB", "against", "how")))
    return false;
  if (word.plain.endsWith("ing")) return changes && is(before, ",", "be");
  // "A drug to treat gout" gives a purpose, and "shown to treat gout" a result.
  if (is(before, "to")) return changes && is(words[at - 2], "VERB") && !is(words[at - 2], "tend");
  // "Those who drank tea" names a group, "researchers tested it" a deed, and "had reduced pain" a state.
  if (
    is(before, "who", "we") ||
    (changes
      ? /^ha(?:d|ve)$/.test(before.plain)
      : is(before, "that", "which", "study", "researcher", "scientist", "team"))
  )
    return false;
  const hasSubject =
    changes && (word.plain.endsWith("s") || is(next, "DET")) && is(before, "ADJ", "VERB", ",");
  return hasSubject || is(before, "NOUN", "PROPN", "PRON", "AUX", "CCONJ", "that", "which", ")");
}

/** "Had lower", "was higher" and "showed reduced" set two groups side by side. */
function comparisonIn(words: Tagged[]): Tagged | undefined {
  return words.find(({ plain, tag }, at) => {
    const lead = words.slice(Math.max(0, at - 4), at).findLast((it) => !/^(?:DET|ADV|NUM|SYM)$/.test(it.tag));
    const isComparative =
      /^(?:more|less|worse|twice|different|increased|reduced|decreased)$/.test(plain) ||
      (/^AD[JV]$/.test(tag) && /(?<!oth|aft|ev|eth|form|und|ov|rath)er$/.test(plain));
    return isComparative && lead !== undefined && (INERT.has(lead.lemma) || /^(?:at|with)$/.test(lead.plain));
  });
}

const known = new LRUCache<string, Strength>({ max: 2000, memoMethod: read });

/** Several rules ask about one sentence, and tagging it is most of their cost. */
export const strengthOf = (text: string): Strength => known.memo(text);

function read(text: string): Strength {
  const words = tagged(text);
  const isStated = (index: number): boolean =>
    !/(?:\b(?:not|no|never|cannot|whether|fail\w*|little)|n['’]t)\b[^,;]{0,30}$/i.test(
      text.slice(Math.max(0, index - 40), index),
    );
  const named = CAUSE.exec(text);
  const hasVerb = words.some((it) => is(it, "VERB", "AUX") && !it.plain.endsWith("ing"));
  const verbs = words.filter(({ start }, at) => acts(words, at, hasVerb) && isStated(start));
  const explicit =
    named && isStated(named.index)
      ? { text: named[0], start: named.index }
      : verbs.find(({ plain }) => isEffect(keyOf(plain)));
  const cause = explicit ?? verbs[0];
  const linked = ASSOCIATION.exec(text);
  const association = linked ? { text: linked[0], start: linked.index } : comparisonIn(words);
  const hedge = HEDGE.exec(text) ?? (cause ? /\bcan\b(?! ?not)/i.exec(text) : null);
  return {
    association: association?.text,
    cause: cause?.text,
    nullResult: NULL_RESULT.exec(text)?.[0],
    hedge: hedge?.[0],
    softener: SOFTENER.exec(text.replace(CREDIT, ""))?.[0],
    isExplicit: explicit !== undefined,
    causeLeads:
      (association ? (explicit?.start ?? Infinity) : cause ? 0 : Infinity) < (association?.start ?? Infinity),
    hedgeLeads:
      hedge !== null &&
      hedge.index < (cause?.start ?? (/^(?:may|might|could|appear|seem)/.test(hedge[0]) ? Infinity : 0)),
    isPast: words.some(
      ({ tag, plain, lemma }) =>
        /^(?:VERB|AUX)$/.test(tag) &&
        (/^(?:was|were|had|did)$|ed$/.test(plain) || (plain !== lemma && !/(?:s|ing|^are)$/.test(plain))),
    ),
  };
}

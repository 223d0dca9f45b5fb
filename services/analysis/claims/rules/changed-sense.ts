// A negation that was added or lost, or a word that became its opposite.
import { quote } from "../../../ledger/names.js";
import type { Phrase, Term } from "../text/terms.js";
import { anyOf } from "../text/tokens.js";
import { areContrasted, areOpposites, isLight } from "../text/vocabulary.js";
import { type Case, type Raised, retold, shareHeld, shareRepeated, shown } from "./rule.js";

const LEAST_SHARE = 0.6;
const BLOCKING_SHARE = 0.8;
/** Other ways to deny, with which a faithful writer may replace a "not". */
const DENIES =
  anyOf(`fail(?:s|ed|ing|ure)? to, lack\\w*, absen\\w+, un(?:likely|clear|known|safe|\\w{3,20}(?:ed|ble)), unable,
  in(?:effective|sufficient|significant|conclusive), non-?\\w+, free, zero, refus\\w+, den(?:y|ies|ied), rule[sd]? out,
  little, rarely, hardly, scarcely, the same, flat, instead, rather than, yet to, miss(?:es|ed|ing), avoid\\w*, except, not(?: yet)?[.;]`);

const PERIOD = /\b(?:(last|past|previous)|(next|coming)|this|current) (week|month|quarter|year)\b/gi;

/** The terms that a negation bears on: those after it, up to the first that says something. */
function deniedIn({ terms }: Phrase): Term[] {
  return terms.filter((term, at) => {
    const before = terms[at - 1];
    return term.negation && (!before?.negation || (isLight(before.key) && !terms[at - 2]?.negation));
  });
}

/** A term that `denying` denies, and that `other` states with no denial near it. */
function flipped(denying: Phrase, other: Phrase): Term | undefined {
  const denial = DENIES.exec(other.text)?.[0];
  // "Not until May" says that it happened.
  if ((denial && !denying.text.includes(denial)) || /\buntil\b/.test(denying.text)) return undefined;
  const deniedClauses = new Set(other.terms.filter(({ negation }) => negation).map(({ clause }) => clause));
  return deniedIn(denying).find(({ key }) => {
    const uses = other.terms.filter((term) => term.key === key);
    const isAlsoStated = denying.terms.some((term) => term.key === key && !term.negation);
    return uses.length > 0 && !isAlsoStated && !uses.some(({ clause }) => deniedClauses.has(clause));
  });
}

function isOpposite(one: Term, other: Term): boolean {
  const [short = "", long = ""] = [one.text, other.text]
    .map((it) => it.toLowerCase())
    .sort((a, b) => a.length - b.length);
  const isPrefixed =
    short.length > 3 &&
    long.endsWith(short) &&
    /^(?:un|in|im|il|ir|dis|non)$/.test(long.slice(0, -short.length));
  return (isPrefixed || areOpposites(one.key, other.key)) && !one.negation === !other.negation;
}

/** "A is faster than B" may become "B is slower than A". */
function isTurnedRound(said: Phrase, found: Phrase): boolean {
  const pivot = /\b(?:than|before|after|compared|from|to)\b/i;
  const last = ({ terms }: Phrase, other: Phrase) =>
    terms.findLast((it) => !it.quantity && other.keys.has(it.key))?.key;
  return pivot.test(said.text) && pivot.test(found.text) && last(said, found) !== last(found, said);
}

export function* changedSense(matter: Case): Generator<Raised> {
  const { phrase } = matter.claim;
  const isDeniedElsewhere = (term: Term): boolean =>
    matter.support.cover.some(({ terms }) => terms.some(({ key, negation }) => key === term.key && negation));
  const words = ({ negation, text }: Term): string => quote(`${negation} ${text}`);
  for (const passage of retold(matter)) {
    const repeated = shareRepeated(matter, passage);
    const share = shareHeld(matter, passage);
    if (Math.max(share, repeated) < LEAST_SHARE) continue;
    const raise = (change: string, held = share): Raised => ({
      code: "signal-corruption",
      message: `changed negation: ${change} ${shown(passage)}`,
      blocks: held >= BLOCKING_SHARE && repeated >= 0.5,
    });
    const [added, lost] = [flipped(phrase, passage), flipped(passage, phrase)];
    if (added && !isDeniedElsewhere(added)) yield raise(`it says ${words(added)}, against`);
    else if (lost) yield raise(`it loses ${words(lost)} from`);
    for (const said of phrase.terms) {
      const found = passage.keys.has(said.key)
        ? undefined
        : passage.terms.find((term) => !phrase.keys.has(term.key) && isOpposite(said, term));
      const held = found ? shareHeld(matter, passage, said) : 0;
      if (found && held >= 0.7 && !isTurnedRound(phrase, passage))
        yield raise(`it says ${quote(said.text)} for ${quote(found.text)} in`, held);
    }
  }
}

/** "Profit" for "revenue", or "women" for "men", in a sentence that otherwise follows its finding. */
export function* changedSubject(matter: Case): Generator<Raised> {
  const { claim, support } = matter;
  for (const said of support.missing.length <= 2 ? support.missing : []) {
    for (const passage of support.cover) {
      const found = passage.terms.find(
        ({ key }) => areContrasted(said.key, key) && !claim.phrase.keys.has(key),
      );
      if (!found || shareRepeated(matter, passage) < 0.5) continue;
      const message = `changed name: it says ${quote(said.text)} for ${quote(found.text)} in ${shown(passage)}`;
      yield { code: "signal-corruption", message };
    }
  }
}

const periodsIn = ({ text }: Phrase) =>
  Array.from(text.matchAll(PERIOD), ([words, past, future, unit = ""]) => ({
    words,
    unit: unit.toLowerCase(),
    offset: past ? -1 : Number(future !== undefined),
  }));

/** "This year" for "next year". It is no quantity, since a finding may as well give the year itself. */
export function* changedPeriod(matter: Case): Generator<Raised> {
  for (const said of periodsIn(matter.claim.phrase)) {
    const rivalsIn = (passage: Phrase) => periodsIn(passage).filter(({ unit }) => unit === said.unit);
    const passages = retold(matter).flatMap(({ of }) => of.passages);
    if (passages.flatMap(rivalsIn).some(({ offset }) => offset === said.offset)) continue;
    for (const passage of retold(matter).filter((it) => shareHeld(matter, it) >= LEAST_SHARE)) {
      const [found] = rivalsIn(passage);
      if (!found) continue;
      const message = `changed date: it says ${quote(said.words)} for ${quote(found.words)} in ${shown(passage)}`;
      yield { code: "signal-corruption", message };
    }
  }
}

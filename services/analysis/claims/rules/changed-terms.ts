// A number, unit, date or name that stands where a finding has another.
import { quote } from "../../../ledger/names.js";
import { asRewrite } from "../edits.js";
import { fieldOf, type Indexed, type Passage } from "../evidence.js";
import { isAmount, isSameTerm } from "../support.js";
import { CALENDAR } from "../text/quantities.js";
import { namesIn, type Phrase, type Term } from "../text/terms.js";
import { type Case, type Raised, retold, shareHeld, shareRepeated, shown } from "./rule.js";

const REACH = 4;
const MUTUAL = /^(?:marri|me+ts?$|wed|match|equal|border|resembl|play|fac|join|plus)/;

interface Slot {
  passage: Passage;
  found: Term;
  fit: number;
}

/** How alike the surroundings of two terms are. A neighbour counts for less the further off it is. */
function fitOf(said: Term[], at: number, found: Term[], foundAt: number): number {
  const { lead, isJoined } = said[at] as Term;
  let fit = 0;
  if (lead === found[foundAt]?.lead && !isJoined) fit = lead === "from" || lead === "to" ? 2 : 0.5;
  for (let offset = -REACH; offset <= REACH; offset += 1) {
    const neighbour = offset === 0 ? undefined : said[at + offset];
    let best = 0;
    for (let other = -REACH; neighbour && other <= REACH; other += 1) {
      if (other === 0 || found[foundAt + other]?.key !== neighbour.key) continue;
      best = Math.max(best, (offset * other > 0 ? 2 : 1.5) / (Math.abs(offset) + Math.abs(other)));
    }
    fit += best;
  }
  return fit;
}

function couldReplace(said: Term, found: Term): boolean {
  const [one, other] = [said.quantity, found.quantity];
  if (!one || !other) return said.kind === found.kind;
  if (one.dimension === other.dimension) return true;
  return one.written === other.written && !CALENDAR.has(one.dimension) && !CALENDAR.has(other.dimension);
}

function slotsFor(
  { claim: { phrase }, support }: Case,
  at: number,
  told: Set<Indexed>,
): { same?: Slot; rival?: Slot } {
  const said = phrase.terms[at] as Term;
  const slots: { same?: Slot; rival?: Slot } = {};
  const passages = new Set([...support.cover, ...support.findings.flatMap((it) => it.passages.slice(0, 20))]);
  for (const passage of passages) {
    for (const [foundAt, found] of passage.terms.entries()) {
      const role = isSameTerm(said, found) ? "same" : couldReplace(said, found) ? "rival" : undefined;
      if (!role || (role === "rival" && (!passage.of.stands || passage.field === "citation"))) continue;
      // A name that another finding merely lends is not thereby in its place.
      if (role === "same" && !said.quantity && !told.has(passage.of)) continue;
      const fit = fitOf(phrase.terms, at, passage.terms, foundAt);
      if (fit > (slots[role]?.fit ?? -1)) slots[role] = { passage, found, fit };
    }
  }
  return slots;
}

function kindOf(said: Term, found: Term): string {
  if (!said.quantity) return "name";
  if (CALENDAR.has(said.quantity.dimension)) return "date";
  return said.quantity.written === found.quantity?.written && said.text !== found.text ? "unit" : "number";
}

/** Whether a rival in its slot shows a term to be wrong: not at all, probably, or nearly for certain. */
function weighRival(matter: Case, said: Term, rival: Slot, same: Slot | undefined): "no" | "likely" | "sure" {
  // A finding's scope and evidence go with its claim, which holds the rest of the sentence.
  const { of, field } = rival.passage;
  const context = field === "claim" ? [rival.passage, ...fieldOf(of, "scope")] : of.passages;
  const share = shareHeld(matter, context, said);
  if (said.quantity && !same) {
    if (share >= 0.6 && rival.fit >= 1) return "sure";
    return share >= 0.5 && rival.fit >= 0.5 ? "likely" : "no";
  }
  const replaced = namesIn(rival.passage.terms).find((run) => run.includes(rival.found)) ?? [rival.found];
  // Names stand side by side for many reasons, so the word before each must agree as well.
  if (field === "scope" && !said.quantity) return !same && share >= 0.7 && rival.fit >= 1 ? "likely" : "no";
  if (!said.quantity && said.lead !== replaced[0]?.lead && rival.fit < 1.8) return "no";
  // A name, or a figure that belongs elsewhere, shows only in a close retelling.
  const repeated = shareRepeated(matter, {
    terms: rival.passage.terms.filter((it) => !replaced.includes(it)),
  });
  if (share < 0.7 || repeated < 0.5 || rival.fit < (same ? same.fit + 0.5 : 1)) return "no";
  return !same && share >= 0.8 && rival.fit >= 1.5 ? "sure" : "likely";
}

/** "Fell by 20%" is a change, and "fell to 20%" a level. */
const isChangeForLevel = (said: Term, found: Term): boolean =>
  isAmount(said) && [said.lead, found.lead].sort().join() === "by,to";

export function* changedTerms(matter: Case): Generator<Raised> {
  const { terms, keys } = matter.claim.phrase;
  const missing = new Set(matter.support.missing);
  const told = new Set(retold(matter).map(({ of }) => of));
  const slots = terms.map((term, at) => (term.kind === "word" ? {} : slotsFor(matter, at, told)));
  for (const [at, { same, rival }] of slots.entries()) {
    const said = terms[at] as Term;
    if (same && isChangeForLevel(said, same.found) && shareHeld(matter, same.passage.of.passages) >= 0.7) {
      const [ours, theirs] = [said, same.found].map(({ lead, text }) => quote(`${lead} ${text}`));
      yield {
        code: "signal-corruption",
        message: `changed number: it says ${ours} for ${theirs} in ${shown(same.passage)}`,
      };
    }
    if (!rival || (!same && !missing.has(said) && rival.passage.field !== "scope")) continue;
    const { passage, found } = rival;
    const twin = terms.findIndex((term) => isSameTerm(term, found));
    // Where the sentence has the finding's term too, it is at fault only if the two have changed places.
    const isSwap =
      said.quantity &&
      /^(?:from|to)$/.test(said.lead) &&
      same !== undefined &&
      slots[twin]?.rival?.found === same.found;
    // Whether a figure that the findings do have is in its place is for `misplacedFigure` to say.
    const isKnown = isAmount(said) && same?.found.quantity?.dimension === said.quantity?.dimension;
    if ((twin >= 0 || isKnown) && !isSwap) continue;
    if (!said.quantity && (keys.has(found.key) || passage.keys.has(said.key))) continue;
    const certainty = weighRival(matter, said, rival, same);
    if (certainty === "no") continue;
    const bounded = ({ text, quantity }: Term): string => {
      const signed = quantity && quantity.written < 0 ? `-${text}` : text;
      return quote(said.text === found.text && quantity?.bound ? `${quantity.bound} ${signed}` : signed);
    };
    yield {
      code: "signal-corruption",
      message: `changed ${kindOf(said, found)}: it says ${bounded(said)} for ${bounded(found)} in ${shown(passage)}`,
      blocks: certainty === "sure",
      edit: passage.field === "claim" ? asRewrite(matter, passage) : undefined,
    };
  }
}

/** "Acme bought Initech" for "Initech bought Acme". */
export function* swappedRoles({ claim, support }: Case): Generator<Raised> {
  const triples = ({ terms }: Phrase): Term[][] =>
    terms.flatMap((verb, at) => {
      const [subject, object] = [terms[at - 1], terms[at + 1]];
      const isAct = verb.kind === "word" && verb.isJoined && object?.isJoined && !MUTUAL.test(verb.text);
      return isAct && subject?.kind === "name" && object.kind === "name" ? [[subject, verb, object]] : [];
    });
  const keysOf = (terms: Term[]): string => terms.map(({ key }) => key).join(" ");
  const [closest] = support.cover;
  const found = new Set(closest ? triples(closest).map(keysOf) : []);
  for (const said of triples(claim.phrase)) {
    if (!closest || found.has(keysOf(said)) || !found.has(keysOf(said.toReversed()))) continue;
    const words = quote(said.map(({ text }) => text).join(" "));
    yield { code: "signal-corruption", message: `changed name: ${words} reverses ${shown(closest)}` };
  }
}

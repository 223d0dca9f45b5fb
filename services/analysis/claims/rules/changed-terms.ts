// A number, unit, date or name that stands where a finding has another.
import { quote } from "../../../ledger/names.js";
import type { Passage } from "../evidence.js";
import { isSameTerm } from "../support.js";
import { CALENDAR } from "../text/quantities.js";
import type { Term } from "../text/terms.js";
import { type Case, type Raised, shareHeld, shown } from "./rule.js";

const REACH = 4;

interface Slot {
  passage: Passage;
  found: Term;
  fit: number;
}

/** How alike the surroundings of two terms are. A neighbour counts for less the further off it is. */
function fitOf(said: Term[], at: number, found: Term[], foundAt: number): number {
  let fit = said[at]?.lead === found[foundAt]?.lead && !said[at]?.isJoined ? 0.5 : 0;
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

function slotsFor({ claim: { phrase }, support }: Case, at: number): { same?: Slot; rival?: Slot } {
  const said = phrase.terms[at] as Term;
  const slots: { same?: Slot; rival?: Slot } = {};
  const passages = new Set([...support.cover, ...support.findings.flatMap((it) => it.passages.slice(0, 20))]);
  for (const passage of passages) {
    for (const [foundAt, found] of passage.terms.entries()) {
      const role = isSameTerm(said, found) ? "same" : couldReplace(said, found) ? "rival" : undefined;
      if (!role || (role === "rival" && (!passage.of.stands || passage.field === "citation"))) continue;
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

export function* changedTerms(matter: Case): Generator<Raised> {
  const { terms, keys } = matter.claim.phrase;
  const missing = new Set(matter.support.missing);
  const slots = terms.map((term, at) => (term.kind === "word" ? {} : slotsFor(matter, at)));
  for (const [at, { same, rival }] of slots.entries()) {
    const said = terms[at] as Term;
    if (!rival || rival.fit < (said.quantity ? 0.5 : 1) || (same && rival.fit < same.fit + 0.5)) continue;
    const { passage, found } = rival;
    const twin = terms.findIndex((term) => isSameTerm(term, found));
    // Where the sentence has the finding's term too, it is at fault only if the two have changed places.
    const isSwap = said.quantity && same !== undefined && slots[twin]?.rival?.found === same.found;
    if (!isSwap && (twin >= 0 || (!said.quantity && keys.has(found.key)))) continue;
    if (!same && !missing.has(said)) continue;
    const share = shareHeld(matter, passage, said);
    if (share < (same || !said.quantity ? 0.7 : 0.5)) continue;
    const bounded = ({ text, quantity }: Term): string =>
      quote(said.text === found.text && quantity?.bound ? `${quantity.bound} ${text}` : text);
    yield {
      code: "signal-corruption",
      message: `changed ${kindOf(said, found)}: it says ${bounded(said)} for ${bounded(found)} in ${shown(passage)}`,
      blocks: !same && (said.quantity ? share >= 0.6 && rival.fit >= 1 : share >= 0.8 && rival.fit >= 1.5),
    };
  }
}

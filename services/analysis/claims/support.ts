// Maps a sentence to the few passages that hold its terms, and measures what they leave out.
import { type Indexed, isStatement, type Passage } from "./evidence.js";
import { agrees, CALENDAR, followsFrom } from "./text/quantities.js";
import { type Phrase, spellingsIn, type Term } from "./text/terms.js";

const FREE_PASSAGES = 3;
const MOST_PASSAGES = 12;
const CITED_BONUS = 1.25;
const NEAR_PLACES = 20;
const BORROWING_COST = 0.3;

export interface Support {
  /** The closest first. */
  cover: Passage[];
  findings: Indexed[];
  /** For each passage that shares a term with the sentence, the sentence's terms that it holds. */
  held: ReadonlyMap<Passage, ReadonlySet<Term>>;
  /** The terms that the cover lacks. */
  missing: Term[];
  /** Their share of the sentence's weight, with part of what the closest finding leaves to others. */
  missingShare: number;
  /** The names and quantities that no related finding has. */
  absent: Term[];
}

export const weigh = (terms: Iterable<Term>): number => {
  let sum = 0;
  for (const { weight } of terms) sum += weight;
  return sum;
};

export function isSameTerm(said: Term, found: Term): boolean {
  return said.quantity && found.quantity ? agrees(said.quantity, found.quantity) : said.key === found.key;
}

export function heldBy({ terms }: Phrase, holding: (key: string) => Passage[]): Map<Passage, Set<Term>> {
  const held = new Map<Passage, Set<Term>>();
  const holdsOf = (passage: Passage): Set<Term> => {
    let holds = held.get(passage);
    if (!holds) {
      holds = new Set();
      held.set(passage, holds);
    }
    return holds;
  };
  for (const term of terms) {
    for (const passage of holding(term.key)) {
      const holds = holdsOf(passage);
      if (!term.quantity) holds.add(term);
    }
  }
  for (const [key, group] of spellingsIn(terms)) {
    for (const passage of holding(key)) {
      // Two names are not the same for having the same initials.
      if (passage.terms.some((term) => term.key === key))
        for (const term of group) holdsOf(passage).add(term);
    }
  }
  const quantities = terms.filter(({ quantity }) => quantity);
  if (quantities.length === 0) return held;
  for (const [passage, holds] of held) {
    for (const found of passage.terms) {
      if (found.quantity) for (const said of quantities) if (isSameTerm(said, found)) holds.add(said);
    }
  }
  return held;
}

export const isAmount = ({ quantity }: Term): boolean =>
  quantity !== undefined && !CALENDAR.has(quantity.dimension);

/** Takes, again and again, the passage that holds most of what is left. */
function coverOf(terms: Term[], held: Support["held"], cited: ReadonlySet<Indexed>[]): [Passage[], Term[]] {
  const left = new Set(terms);
  const cover: Passage[] = [];
  const used = new Set<Indexed>();
  let candidates = Array.from(held, ([passage, holds]) => {
    // Between equals: one that stands, a claim, the closer as a whole, the shorter. Many findings share one scope.
    const { of, field } = passage;
    const ofClaim =
      field === "claim" ? 1 : Math.min(0.9, weigh(held.get(of.passages[0] as Passage) ?? []) / 4);
    const rank = (of.stands ? 2 : 0) + ofClaim + weigh(holds) - passage.terms.length / 100;
    const bonus = cited.some((it) => it.has(of)) ? CITED_BONUS : 1;
    return {
      passage,
      fresh: [...holds],
      bonus,
      isBare: holds.size === 1 && [...holds].every(isAmount),
      rank,
    };
  });
  let claims = 0;
  while (candidates.length > 0 && cover.length < MOST_PASSAGES) {
    let best: { passage: Passage; score: number } | undefined;
    for (const { passage, fresh, bonus, isBare, rank } of candidates) {
      const isOwn = used.has(passage.of);
      if (isBare && !isOwn && cover.length > 0) continue;
      // Any sentence can be pieced together from single words of enough passages.
      const isRetold = fresh.length >= 2 && (held.get(passage)?.size ?? 0) >= passage.terms.length / 2;
      if (claims >= FREE_PASSAGES && !isRetold && !(isOwn && passage.field !== "claim")) continue;
      const score = weigh(fresh) * bonus + (rank + (isOwn ? 4 : 0)) / 100;
      if (!best || score > best.score) best = { passage, score };
    }
    if (!best) break;
    if (!used.has(best.passage.of) || best.passage.field === "claim") claims += 1;
    cover.push(best.passage);
    used.add(best.passage.of);
    for (const term of held.get(best.passage) ?? []) left.delete(term);
    candidates = candidates.filter((candidate) => {
      candidate.fresh = candidate.fresh.filter((term) => left.has(term));
      return candidate.fresh.length > 0;
    });
  }
  return [cover, [...left]];
}

/**
 * Terms from a second finding prove less, since nothing says that the two belong together. They prove nothing if
 * the sentence takes only a word or two from it, unless it comes from the same source and was logged nearby.
 */
function borrowed(cover: Passage[], held: Support["held"]): number {
  const [closest] = cover;
  const isAnchored = closest && (held.get(closest)?.size ?? 0) > 1;
  const counted = new Set<Term>();
  let cost = 0;
  for (const passage of cover) {
    const { of, terms } = passage;
    const holds = [...(held.get(passage) ?? [])];
    const fresh = holds.filter((term) => !counted.has(term));
    for (const term of fresh) counted.add(term);
    if (!closest || of === closest.of) continue;
    const isNear =
      isAnchored &&
      of.finding.citation === closest.of.finding.citation &&
      Math.abs(of.place - closest.of.place) <= NEAR_PLACES;
    const isRetold = holds.length >= Math.min(6, Math.max(2, terms.length / 2));
    cost += weigh(fresh) * (isNear || isRetold ? BORROWING_COST : 1);
  }
  return cost;
}

export function supportOf({ terms }: Phrase, held: Support["held"], cited: ReadonlySet<Indexed>[]): Support {
  const [cover, left] = coverOf(terms, held, cited);
  const amounts = cover
    .slice(0, 2)
    .map((it) => it.terms.flatMap((term) => (isAmount(term) && term.quantity) || []));
  const missing = left.filter(
    ({ quantity }) => !quantity || !amounts.some((it) => followsFrom(quantity, it)),
  );
  // A long scope may hold most of a sentence, but it is the statement beside it that the sentence retells.
  const stated = cover.findIndex(isStatement);
  if (stated > 0 && (held.get(cover[stated] as Passage)?.size ?? 0) > 1)
    cover.unshift(...cover.splice(stated, 1));
  const findings = [...new Set(cover.map(({ of }) => of))];
  const absent = new Set(
    missing.filter(
      ({ kind, lead, quantity }) => kind !== "word" && !(lead === "a" && quantity?.dimension === "ordinal"),
    ),
  );
  for (const [{ of }, holds] of absent.size > 0 ? held : []) {
    // A source gives its names and dates once, and not in each sentence. An amount means nothing out of context.
    const isRelated = findings.some((it) => it.finding.citation === of.finding.citation);
    for (const term of isRelated ? holds : []) {
      if (!isAmount(term) || holds.size > 2) absent.delete(term);
    }
  }
  // What a sentence adds tends to come last, so its last term counts twice.
  const last = terms.slice(-1);
  const lacking =
    weigh(missing) + weigh(last.filter((term) => missing.includes(term))) + borrowed(cover, held);
  const missingShare = lacking / (weigh(terms) + weigh(last) || 1);
  return { cover, findings, held, missing, missingShare, absent: [...absent] };
}

// Maps a sentence to the few passages that hold its terms, and measures what they leave out.
import type { Evidence, Indexed, Passage } from "./evidence.js";
import { agrees, CALENDAR } from "./text/quantities.js";
import { namesIn, type Phrase, spellingsIn, type Term } from "./text/terms.js";

const FREE_PASSAGES = 3;
const MOST_PASSAGES = 12;
const CITED_BONUS = 1.25;

export interface Support {
  /** The closest first. */
  cover: Passage[];
  findings: Indexed[];
  /** For each passage that shares a term with the sentence, the sentence's terms that it holds. */
  held: ReadonlyMap<Passage, ReadonlySet<Term>>;
  /** The terms that the cover lacks, and their share of the sentence's weight. */
  missing: Term[];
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

export function heldBy({ terms }: Phrase, evidence: Evidence): Map<Passage, Set<Term>> {
  const held = new Map<Passage, Set<Term>>();
  const groups = [...terms.map((term): [string, Term[]] => [term.key, [term]]), ...spellingsIn(terms)];
  for (const [key, group] of groups) {
    for (const passage of evidence.holding(key)) {
      const holds = held.get(passage) ?? new Set();
      held.set(passage, holds);
      for (const term of group) if (!term.quantity || group.length > 1) holds.add(term);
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

function coverOf(terms: Term[], held: Support["held"], cited: ReadonlySet<Indexed>): [Passage[], Term[]] {
  const left = new Set(terms);
  const cover: Passage[] = [];
  const used = new Set<Indexed>();
  let strangers = 0;
  while (left.size > 0 && cover.length < MOST_PASSAGES) {
    let best: { passage: Passage; score: number } | undefined;
    for (const [passage, holds] of held) {
      let [gain, fresh, whole] = [0, 0, 0];
      for (const term of holds) {
        whole += term.weight;
        if (left.has(term)) [gain, fresh] = [gain + term.weight, fresh + 1];
      }
      const { of, field } = passage;
      const isOwn = used.has(of) && (field !== "claim" || cover[0]?.field !== "claim");
      // Any sentence can be pieced together from single words of enough findings.
      if (
        fresh === 0 ||
        (!isOwn && strangers >= FREE_PASSAGES && (fresh < 3 || holds.size < passage.terms.length / 2))
      )
        continue;
      const ties = (of.stands ? 0.02 : 0) + (used.has(of) ? 0.04 : 0) + (field === "claim" ? 0.01 : 0);
      const score =
        gain * (cited.has(of) ? CITED_BONUS : 1) + ties + whole / 100 - passage.terms.length / 1e4;
      if (!best || score > best.score) best = { passage, score };
    }
    if (!best) break;
    if (!used.has(best.passage.of) || best.passage.field === "claim") strangers += 1;
    cover.push(best.passage);
    used.add(best.passage.of);
    for (const term of held.get(best.passage) ?? []) left.delete(term);
  }
  return [cover, [...left]];
}

export function supportOf({ terms }: Phrase, held: Support["held"], cited: ReadonlySet<Indexed>): Support {
  const [cover, missing] = coverOf(terms, held, cited);
  const findings = [...new Set(cover.map(({ of }) => of))];
  const unfound = new Set(missing);
  for (const [{ of }, holds] of held) {
    // A source gives its names and dates once, and not in each sentence. An amount means nothing out of context.
    const isRelated = findings.some((it) => it.finding.citation === of.finding.citation);
    for (const term of isRelated ? holds : []) {
      if (!term.quantity || CALENDAR.has(term.quantity.dimension) || holds.size > 2) unfound.delete(term);
    }
  }
  const absent = [
    ...namesIn(terms).flatMap((run) => (run.every((term) => unfound.has(term)) ? run : [])),
    ...terms.filter((term) => term.quantity && unfound.has(term)),
  ];
  return { cover, findings, held, missing, missingShare: weigh(missing) / (weigh(terms) || 1), absent };
}

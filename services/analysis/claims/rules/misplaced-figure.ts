// A figure that the findings have, but for something else than the sentence says.
import { quote } from "../../../ledger/names.js";
import { fieldOf, type Passage } from "../evidence.js";
import { isAmount, isSameTerm, weigh } from "../support.js";
import type { Term } from "../text/terms.js";
import { isLight } from "../text/vocabulary.js";
import { type Case, type Raised, shown, wordsOf } from "./rule.js";

const MOST = 12;

/** A figure, with the words of its own clause, which say what it measures. */
interface Measure {
  figure: Term;
  before: Term[];
  after: Term[];
  words: Term[];
}
type Found = Measure & { passage: Passage; at: number };

/** A clause with no figure joins the next that has one. */
function measuresIn(terms: Term[]): Measure[] {
  const clauses: Term[][] = [[]];
  for (const [at, term] of terms.entries()) {
    if (term.part !== terms[at - 1]?.part && clauses.at(-1)?.some(isAmount)) clauses.push([]);
    clauses.at(-1)?.push(term);
  }
  const telling = (some: Term[]): Term[] => some.filter((it) => !isAmount(it) && !isLight(it.key));
  const measures = clauses.flatMap((own) =>
    own.flatMap((figure, at) => (isAmount(figure) ? [{ own, figure, at }] : [])),
  );
  return measures.slice(0, MOST).map(({ own, figure, at }) => ({
    figure,
    before: telling(own.slice(0, at)),
    after: telling(own.slice(at)),
    words: telling(own),
  }));
}

const without = (terms: Term[], others: Term[]): Term[] =>
  terms.filter(({ key }) => !others.some((it) => it.key === key));

/** The words that tell one figure from another. */
function labelOf(own: Found, other: Found): Term[] {
  if (own.passage !== other.passage) {
    const scope = fieldOf(own.passage.of, "scope")[0]?.terms ?? [];
    return without(
      [...own.words, ...scope],
      other.passage.of.passages.slice(0, MOST).flatMap(({ terms }) => terms),
    );
  }
  if (own.at > other.at) return without(own.words, other.words);
  // The second of a pair leaves out what they share, so the first's label is what stands in the same places.
  return (["before", "after"] as const).flatMap((side) =>
    without(own[side], other.words).slice(0, without(other[side], own.words).length),
  );
}

/** Whether the sentence describes the rival's figure, and gives the one at `home`. */
function describes(said: Measure, rival: Found, home: Found): boolean {
  const shareOf = (label: Term[]): number =>
    (weigh(label) - weigh(without(label, said.words))) / (weigh(label) || 1);
  const isPair = rival.passage === home.passage;
  // Figures of two findings can be mixed up only if the findings are otherwise alike.
  const isAlike =
    rival.passage.of !== home.passage.of &&
    weigh(without(rival.words, home.words)) <= 0.6 * weigh(rival.words);
  if (!isPair && !isAlike) return false;
  const [theirs, ours] = [shareOf(labelOf(rival, home)), shareOf(labelOf(home, rival))];
  return isPair ? theirs >= 0.5 && theirs > ours + 0.25 : theirs > 0.2 && ours === 0;
}

export function* misplacedFigure({ claim, support }: Case): Generator<Raised> {
  const measures = measuresIn(claim.phrase.terms);
  const related =
    measures.length > 0 ? [...support.held].filter(([{ of }, holds]) => of.stands && holds.size > 1) : [];
  const closest = related
    .sort(([, a], [, b]) => b.size - a.size)
    .slice(0, MOST)
    .map(([passage]) => passage);
  const found = closest.flatMap((passage) =>
    measuresIn(passage.terms).map((it, at) => ({ ...it, passage, at })),
  );
  for (const said of measures) {
    const lacks = ({ words }: Found): number => weigh(without(said.words, words));
    const homes = found.filter(({ figure }) => isSameTerm(said.figure, figure)).slice(0, MOST);
    for (const rival of found) {
      if (
        rival.figure.quantity?.dimension !== said.figure.quantity?.dimension ||
        isSameTerm(said.figure, rival.figure)
      )
        continue;
      const home = homes.find((it) => describes(said, rival, it));
      // The figure may stand in a second place too, which fits.
      if (!home || homes.some((it) => !describes(said, rival, it) && lacks(it) <= lacks(rival))) continue;
      const label = wordsOf(without(labelOf(rival, home), without(labelOf(rival, home), said.words)));
      const message = `changed number: it gives ${quote(said.figure.text)} for ${label}, which has ${quote(rival.figure.text)} in ${shown(rival.passage)}`;
      yield { code: "signal-corruption", message };
      break;
    }
  }
}

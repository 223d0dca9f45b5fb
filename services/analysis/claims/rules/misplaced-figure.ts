// A figure that the findings have, but for something else than the sentence says.
import { quote } from "../../../ledger/names.js";
import { fieldOf, isStatement, type Passage } from "../evidence.js";
import { isAmount, isSameTerm, weigh } from "../support.js";
import { isEffect } from "../text/strength.js";
import type { Term } from "../text/terms.js";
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
  const telling = (some: Term[]): Term[] => some.filter((it) => !isAmount(it));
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

/** The words that tell one figure from another: those before it and those after it, or all if it is another passage's. */
function labelsOf(own: Found, other: Found): Term[][] {
  if (own.passage !== other.passage) {
    const known = other.passage.of.passages.slice(0, MOST).flatMap(({ terms }) => terms);
    return [without([...own.words, ...(fieldOf(own.passage.of, "scope")[0]?.terms ?? [])], known)];
  }
  return (["before", "after"] as const).map((side) => {
    const [ours, theirs] = [without(own[side], other.words), without(other[side], own.words)];
    if (own.at > other.at) return ours;
    // The second of a pair leaves out what they share, so the first's label is what stands in the same place.
    const isVerb =
      side === "before" &&
      theirs.length === 1 &&
      theirs.every((it) => isEffect(it.key) || it.text.endsWith("ed"));
    return isVerb ? ours.slice(-1) : ours.slice(0, theirs.length);
  });
}

/** The words with which the sentence describes the rival's figure, though it gives the one at `home`. */
function mixedUp(said: Measure, rival: Found, home: Found): Term[] | undefined {
  const saidOf = (label: Term[] = []): Term[] => without(label, without(label, said.words));
  const shareOf = (label: Term[] = []): number => weigh(saidOf(label)) / (weigh(label) || 1);
  const isPair = rival.passage === home.passage;
  // Figures of two findings can be mixed up only if the findings are otherwise alike.
  const isAlike = weigh(without(rival.words, home.words)) <= 0.6 * weigh(rival.words);
  if (!isPair && (!isAlike || rival.passage.of === home.passage.of)) return undefined;
  const ours = labelsOf(home, rival).map((it) => shareOf(it));
  const label = labelsOf(rival, home).find((it, side) =>
    isPair
      ? shareOf(it) >= 0.5 && shareOf(it) > (ours[side] ?? 0) + 0.25
      : shareOf(it) > 0.2 && ours[side] === 0,
  );
  return label && saidOf(label);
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
      const label = homes.map((it) => mixedUp(said, rival, it)).find(Boolean);
      // The figure may stand in a second place too, which fits.
      if (
        !label ||
        homes.some((it) => isStatement(it.passage) && !mixedUp(said, rival, it) && lacks(it) <= lacks(rival))
      )
        continue;
      const message = `changed number: it gives ${quote(said.figure.text)} for ${wordsOf(label)}, which has ${quote(rival.figure.text)} in ${shown(rival.passage)}`;
      yield { code: "signal-corruption", message };
      break;
    }
  }
}

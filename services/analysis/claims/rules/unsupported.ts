import type { Indexed } from "../evidence.js";
import { type Support, supportOf, weigh } from "../support.js";
import type { Term } from "../text/terms.js";
import { isLight } from "../text/vocabulary.js";
import { type Case, excerpt, nameOf, type Raised, shown, wordsOf } from "./rule.js";

const LEAST_ADDED_TERMS = 3;

export function isBacked({ cover, missingShare, absent }: Support, tolerance: number): boolean {
  return cover.length > 0 && missingShare <= tolerance && absent.length === 0;
}

/** The sentence's support if only these findings were known. */
export function supportAmong({ claim, support }: Case, counts: (finding: Indexed) => boolean): Support {
  return supportOf(claim.phrase, new Map([...support.held].filter(([{ of }]) => counts(of))), []);
}

/** A clause with nothing behind it, which a long and otherwise faithful sentence would carry through. */
function addedClause({ claim, support }: Case): Term[] | undefined {
  const missing = new Set(support.missing);
  const clauses: Term[][] = [];
  for (const [at, term] of claim.phrase.terms.entries()) {
    if (term.clause !== claim.phrase.terms[at - 1]?.clause || term.lead === "and") clauses.push([]);
    if (!isLight(term.key)) clauses.at(-1)?.push(term);
  }
  return clauses.find(
    (terms) => terms.length >= LEAST_ADDED_TERMS && terms.every((term) => missing.has(term)),
  );
}

export function* unsupported(matter: Case): Generator<Raised> {
  const { support, tolerance } = matter;
  const [closest] = support.cover;
  const lacking =
    support.missingShare > tolerance ? support.missing : (addedClause(matter) ?? support.absent);
  // A model is no judge of a figure.
  const isLexical = !support.absent.some(({ quantity }) => quantity);
  if (!closest) yield { code: "unsupported", message: "no finding speaks of this" };
  else if (support.missingShare > tolerance && lacking.length === 0)
    yield {
      code: "unsupported",
      isLexical,
      message: `no finding puts these words together; the closest is ${shown(closest)}`,
    };
  else if (lacking.length > 0)
    yield {
      code: "unsupported",
      isLexical,
      message: `no finding backs ${wordsOf(lacking)}; the closest is ${shown(closest)}`,
    };
}

/** A finding that no longer stands backs nothing, so the sentence must lose nothing without it. */
export function* withdrawn(matter: Case): Generator<Raised> {
  const { support, evidence, claim } = matter;
  const cited = claim.citations.flatMap(({ target }) => evidence.byId.get(target) ?? []);
  const fallen = support.findings.find(({ stands }) => !stands);
  const without = fallen && supportAmong(matter, ({ stands }) => stands);
  const isNeeded = without && weigh(without.missing) > weigh(support.missing) + 1e-9;
  const culprit = isNeeded ? fallen : cited.find(({ stands }) => !stands);
  if (!culprit) return;
  const { id, status } = culprit.finding;
  const successor = evidence.successors.get(id);
  const now = successor ? `; ${nameOf(successor)} says ${excerpt(successor.finding.claim)}` : "";
  yield { code: "unsupported", message: `it rests on ${nameOf(culprit)}, which is ${status}${now}` };
}

// Agreement among agents that cite one source counts as one source.
import { quote } from "../../../ledger/names.js";
import type { Passage } from "../evidence.js";
import { corroborationIn } from "../text/corroboration.js";
import { type Case, type Raised, shareHeld } from "./rule.js";

export function* overcounted(matter: Case): Generator<Raised> {
  const { claim, support, evidence } = matter;
  const [closest] = support.cover;
  if (!closest || !claim.corroboration) return;
  const { words, count } = claim.corroboration;
  const least = 0.7 * shareHeld(matter, closest);
  const agreeing = new Set([closest.of]);
  for (const passage of support.held.keys()) {
    if (passage.of.stands && passage.field !== "counterevidence" && shareHeld(matter, passage) >= least)
      agreeing.add(passage.of);
  }
  // One review article can report many studies.
  const reportsSeveral = ({ text }: Passage): boolean =>
    (corroborationIn(text)?.count ??
      Number(/\b(\d{1,5}) (?:\w+ )?(?:studies|trials)/.exec(text)?.[1] ?? 0)) >= count ||
    (count === 2 && /\b(?:meta-analys|systematic review)/i.test(text));
  const sources = evidence.countSources(agreeing, count);
  if (sources >= count || support.findings.some(({ passages }) => passages.some(reportsSeveral))) return;
  const ids = [...agreeing].slice(0, 10).map(({ finding }) => quote(finding.id));
  yield {
    code: "scope-inflation",
    message: `it says ${quote(words)}, but the findings behind it (${ids.join(", ")}) come from ${sources === 1 ? "one source" : `${sources} sources`}`,
  };
}

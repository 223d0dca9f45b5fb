// A citation, or words like "this study", that point elsewhere than to the sentence's evidence.
import { quote } from "../../../ledger/names.js";
import { isSameSource } from "../citations.js";
import type { Indexed } from "../evidence.js";
import { namesIn, type Term } from "../text/terms.js";
import { type Case, nameOf, type Raised, retold, shareHeld, shown } from "./rule.js";
import { isBacked, supportAmong } from "./unsupported.js";

const WORK =
  "(?:study|trial|paper|report|survey|analysis|experiment|dataset|benchmark|review|audit|preprint|source|team|authors|researchers)";
const SAME_WORK = new RegExp(
  String.raw`\b(?:(?:this|that|these|those|the same|their) ${WORK}|the ${WORK} (?:also|further|then))\b|^the (?:study|trial|paper|survey|authors|researchers)\b(?! (?:by|from|of|at|in)\b)|^(?:they|it) (?:also |further )?(?:found|report|show|observe|conclude|note)\w*`,
  "i",
);
const PRONOUN =
  /^(?:(?:however|also|then|later|meanwhile|in \d{4}),? )?(it|its|they|their|he|his|she|her|(?:the|this) (?:company|firm|drug|model|service|product|vendor))\b(?! (?:is|was|seems|appears|remains|turns) (?:\w+ ){0,2}(?:that|to|whether)\b)/i;

const sourceName = (indexed: Indexed): string =>
  indexed.finding.citation ? `${nameOf(indexed)} (${quote(indexed.finding.citation)})` : nameOf(indexed);

export function* citationMismatch(matter: Case): Generator<Raised> {
  const { claim, support, evidence, tolerance } = matter;
  const [closest] = support.findings;
  if (!closest) return;
  for (const { mark, target } of claim.citations) {
    const cited = evidence.citedAs(target);
    if (support.findings.some((it) => cited.has(it))) continue;
    const alone = supportAmong(matter, (it) => cited.has(it));
    if (isBacked(alone, tolerance) && alone.missingShare <= support.missingShare + 0.2) continue;
    // A finding may name the source in its own words.
    if (
      support.findings.some(({ finding }) =>
        `${finding.claim} ${finding.evidence}`.includes(target.replace(/[.,;)]$/, "")),
      )
    )
      continue;
    const [other] = cited;
    const problem = other ? `which is ${nameOf(other)} and does not say this` : "which no finding comes from";
    yield {
      code: "citation-mismatch",
      message: `it cites ${quote(mark)}, ${problem}; it rests on ${sourceName(closest)}`,
      blocks: other !== undefined && isBacked(support, tolerance) && !isBacked(alone, tolerance),
    };
  }
}

/** "According to Acme", where what follows came from another source. */
export function* misattributed(matter: Case): Generator<Raised> {
  const { claim, support } = matter;
  const [closest] = support.cover;
  if (!closest?.of.source || shareHeld(matter, closest) < 0.4) return;
  const { text, terms } = claim.phrase;
  const isOwn = ({ key }: Term): boolean =>
    retold(matter).some(
      ({ of }) =>
        of.passages.some(({ keys }) => keys.has(key)) || of.finding.citation?.toLowerCase().includes(key),
    );
  for (const run of namesIn(terms)) {
    const [first, last] = [run[0] as Term, run.at(-1) as Term];
    const start = text.indexOf(first.text);
    const after = text.slice(text.indexOf(last.text, start) + last.text.length);
    const isCredited =
      /according to (?:an? |the )?$/i.test(text.slice(0, start)) ||
      /^(?: et al\.?)?(?: \(\d{4}\)| (?:found|report(?:s|ed)|show(?:s|ed)|concluded) that)/.test(after);
    if (isCredited && !run.some(isOwn)) {
      const name = quote(run.map((it) => it.text).join(" "));
      yield {
        code: "citation-mismatch",
        message: `it credits ${name}, but rests on ${sourceName(closest.of)}`,
      };
    }
  }
}

export function* referentialDrift(matter: Case): Generator<Raised> {
  const { claim, support, previous } = matter;
  const [closest] = support.cover;
  const before = previous ? retold({ ...matter, ...previous }).map(({ of }) => of) : [];
  if (!closest || !previous || !before[0] || before.includes(closest.of) || shareHeld(matter, closest) < 0.5)
    return;
  const { source } = closest.of;
  const work = SAME_WORK.exec(claim.phrase.text)?.[0];
  if (work && source && before.every((it) => it.source && !isSameSource(it.source, source))) {
    yield {
      code: "referential-drift",
      message: `${quote(work)} points back to ${sourceName(before[0])}, but the sentence rests on ${sourceName(closest.of)}`,
    };
    return;
  }
  const pronoun = work ?? PRONOUN.exec(claim.phrase.text)?.[1];
  // What the finding is about: its words before the first that the sentence repeats.
  const opening = closest.terms.findIndex(({ key }) => claim.phrase.keys.has(key));
  const subject = closest.terms.slice(0, Math.max(0, opening)).filter(({ kind }) => kind !== "quantity");
  const names = subject.filter(({ kind }) => kind === "name");
  const meant = names.length > 0 || work ? names : subject;
  const isKnown = ({ key }: Term): boolean =>
    previous.claim.phrase.keys.has(key) ||
    before.some(({ passages }) => passages.some(({ keys }) => keys.has(key)));
  if (pronoun && meant.length > 0 && !meant.some(isKnown) && !PRONOUN.test(closest.text)) {
    yield {
      code: "referential-drift",
      message: `${quote(pronoun)} points back to ${quote(previous.claim.phrase.text)}, but it is ${quote(meant.map(({ text }) => text).join(" "))} in ${shown(closest)}`,
    };
  }
}

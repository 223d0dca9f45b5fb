// A caveat or counterevidence that did not cross into the draft.
import { asClause, asNextSentence } from "../edits.js";
import { fieldOf, type Indexed, isStatement, type Passage } from "../evidence.js";
import { weigh } from "../support.js";
import { isEffect, strengthOf } from "../text/strength.js";
import type { Term } from "../text/terms.js";
import { anyOf } from "../text/tokens.js";
import { type Case, excerpt, nameOf, type Raised, retold, shareHeld, shareRepeated } from "./rule.js";

const LEAST_KEPT = 0.34;
const SAID_ANYWHERE = 0.6;
const TURN = anyOf(
  "but(?! (?:also|rather)), although, though, however, except, unless, provided that, as long as, only (?:if|when|in|for|among|on|under|at), albeit, caveat, limitations?",
);
/** Unlike a "but", these limit a result wherever they stand. */
const WEAKNESS =
  anyOf(`not (?:yet )?(?:been )?(?:statistically significant|significant|peer[- ]reviewed|replicated|randomi[sz]ed|controlled|verified|audited),
  small sample, sample (?:size )?(?:was|is) small, preprint, no control group, unaudited, underpowered, may not generali[sz]e, limited generali[sz]\\w+`);
const NOTHING =
  /^(?:none|no(?:ne)? (?:\w+ )?(?:found|known|identified|reported|seen)|n\/?a|nil|unknown)?\.?$/i;

/** Whether the sentences nearby say enough of what the caveat adds to `main`. */
function isKept({ claim }: Case, caveat: Term[], main: Term[]): boolean {
  const known = new Set(main.map(({ key }) => key));
  const added = caveat.filter(({ key }) => !known.has(key) && !isEffect(key));
  if (added.length === 0 || claim.shareSaid(added) >= SAID_ANYWHERE) return true;
  return claim.nearby.some(({ text, keys }) => {
    const kept = added.filter(({ key }) => keys.has(key));
    // A writer who turns with "but" is giving the caveat, in words of their own.
    if (kept.length > 0 && TURN.test(text)) return true;
    // Another sentence may share one word by chance.
    return weigh(kept) >= LEAST_KEPT * weigh(added) && (kept.length > 1 || text === claim.phrase.text);
  });
}

/** The clause of a passage that qualifies the rest, if the sentence retells that rest. */
function caveatIn(matter: Case, passage: Passage): string | undefined {
  const { text } = passage;
  const turn = TURN.exec(text);
  if (!turn || (turn.index === 0 && /^(?:but|however)/i.test(text))) return undefined;
  const end = turn.index === 0 ? text.indexOf(",") : text.length;
  if (end < 0) return undefined;
  const { reader } = matter.evidence;
  const caveat = text.slice(turn.index, end);
  const main = reader.read(text.slice(0, turn.index) + text.slice(end));
  const isRetold = shareRepeated(matter, main) >= 0.6 && shareHeld(matter, passage) >= 0.6;
  return isRetold && !isKept(matter, reader.read(caveat).terms, main.terms) ? caveat : undefined;
}

export const hasCounterevidence = ({ finding }: Indexed): boolean =>
  !NOTHING.test(finding.counterevidence?.trim() ?? "");

export function dropsCounterevidence(matter: Case, of: Indexed): boolean {
  const termsOf = (field: Passage["field"]): Term[] => fieldOf(of, field).flatMap(({ terms }) => terms);
  return (
    hasCounterevidence(of) &&
    !isKept(matter, termsOf("counterevidence"), [...termsOf("claim"), ...termsOf("scope")])
  );
}

export function* dataGap(matter: Case): Generator<Raised> {
  for (const passage of retold(matter)) {
    // A sentence that only sets the scene, or only touches on a finding, owes none of its caveats.
    if (!isStatement(passage) || shareHeld(matter, passage) < 0.3 || shareRepeated(matter, passage) < 0.3)
      continue;
    const { of } = passage;
    const restore = (what: string, words: string, edit = asNextSentence): Raised => ({
      edit: edit(of, words),
      code: "data-gap",
      message: `restore the ${what} of ${nameOf(of)}: ${excerpt(words)}`,
    });
    if (dropsCounterevidence(matter, of)) yield restore("counterevidence", of.finding.counterevidence ?? "");
    const caveat = caveatIn(matter, passage);
    if (caveat) yield restore("caveat", caveat, asClause);
    for (const other of of.passages.length <= 20 && !caveat ? of.passages : []) {
      if (other === passage && strengthOf(other.text).nullResult) continue;
      const weakness = isStatement(other) ? WEAKNESS.exec(other.text)?.[0] : undefined;
      if (weakness && !isKept(matter, matter.evidence.reader.read(weakness).terms, []))
        yield restore("caveat", other.text);
    }
  }
}

export function* awaitingPerson({ support }: Case): Generator<Raised> {
  for (const indexed of support.findings) {
    if (indexed.finding.requiresReview)
      yield {
        code: "data-gap",
        message: `${nameOf(indexed)} is marked requiresReview, and no person has passed it`,
      };
  }
}

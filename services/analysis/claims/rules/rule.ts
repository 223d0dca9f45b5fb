import type { Flag } from "../../../ledger/draft-check.js";
import { quote } from "../../../ledger/names.js";
import type { Claim } from "../draft.js";
import type { Evidence, Indexed, Passage } from "../evidence.js";
import { type Support, weigh } from "../support.js";
import type { Term } from "../text/terms.js";

export interface Case {
  claim: Claim;
  support: Support;
  evidence: Evidence;
  /** The claim before it in its section. */
  previous: Pick<Case, "claim" | "support"> | undefined;
  /** The largest share of a sentence's weight that its findings may lack. */
  tolerance: number;
}

export interface Restoring {
  of: Indexed;
  restores: string;
  /** It replaces the sentence, so it must come before any other edit. */
  isRewrite?: true;
  apply(sentence: string): string;
}

export interface Raised extends Flag {
  /** Only where the rule is seldom wrong. */
  blocks?: boolean;
  /** It rests only on words that the findings lack, so a model that reads a paraphrase may clear it. */
  isLexical?: boolean;
  edit?: Restoring | undefined;
}

export interface Examined extends Case {
  raised: Raised[];
  clearedBy?: string | undefined;
}

/** A word or two in common is no lineage. */
export const isStray = ({ support, raised, clearedBy }: Examined): boolean =>
  !clearedBy && support.missingShare > 0.7 && raised.every(({ code }) => code === "unsupported");

export type Rule = (matter: Case) => Iterable<Raised>;

const LONGEST_EXCERPT = 300;

export const excerpt = (text: string): string =>
  JSON.stringify(text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT).toWellFormed()}…` : text);

export const nameOf = ({ finding }: Indexed): string => `finding ${quote(finding.id)}`;

export const shown = (passage: Passage): string => `${nameOf(passage.of)} (${excerpt(passage.text)})`;

export const wordsOf = (terms: Term[]): string =>
  [...new Set(terms.map(({ text }) => quote(text)))].slice(0, 12).join(", ");

/** The share of the sentence's weight, apart from `except`, that these passages hold. */
export function shareHeld({ claim, support }: Case, passages: Passage | Passage[], except?: Term): number {
  const others = claim.phrase.terms.filter((term) => term !== except);
  const holds = Array.isArray(passages)
    ? passages.map((it) => support.held.get(it))
    : [support.held.get(passages)];
  return weigh(others.filter((term) => holds.some((it) => it?.has(term)))) / (weigh(others) || 1);
}

/** The share of a passage's weight that the sentence repeats. */
export function shareRepeated({ claim }: Case, { terms }: Pick<Passage, "terms">): number {
  return weigh(terms.filter(({ key }) => claim.phrase.keys.has(key))) / (weigh(terms) || 1);
}

/** The passages that the sentence retells, as against those that only lend it a word. */
export function retold(matter: Case): Passage[] {
  return matter.support.cover.filter((passage, at) => at === 0 || shareRepeated(matter, passage) >= 0.6);
}

/** Whether the two say much the same, so that what one leaves out is a loss and not a selection. */
export const isRestated = (matter: Case, passage: Passage): boolean =>
  shareHeld(matter, passage) >= 0.6 && shareRepeated(matter, passage) >= 0.6;

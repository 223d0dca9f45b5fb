// The sources that a sentence points to, and those that findings come from.
import type { Finding } from "../../ledger/draft-check.js";
import { tokensOf } from "./text/tokens.js";
import { FUNCTION_WORDS } from "./text/vocabulary.js";

export interface Citation {
  /** As the sentence has it. */
  mark: string;
  /** A finding's id, an address, an entry of the reference list, or an author and a year. */
  target: string;
}

const ADDRESS = String.raw`(?:https?:\/\/|www\.|\bdoi:\s?)[^\s<>\]]{1,2000}`;
const AUTHOR = String.raw`\p{Lu}[\p{L}'’-]{1,40}(?: (?:et al\.?|(?:and|&) \p{Lu}[\p{L}'’-]{1,40}))?`;
const YEAR = String.raw`(?:19|20)\d\d[a-z]?`;
const NOT_AUTHOR =
  /^(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?\b|^(?:May|Spring|Summer|Autumn|Fall|Winter|Since|In|FY)\b/;
const LINK = /(!?)\[([^[\]]{0,500})\]\(<?((?:[^\s()<>]|\([^\s()]{0,200}\)){1,2000})>?(?: "[^"]{0,200}")?\)/g;
const BRACKETS = /(?:\[([^[\]]{1,300})\](?=\[\D))?\[([^[\]]{1,120})\]|\(([^()]{1,200})\)/g;
const AUTHOR_YEAR = new RegExp(`^${AUTHOR},? ${YEAR}$`, "u");

export function takeCitations(
  sentence: string,
  references: ReadonlyMap<string, string>,
  isFinding: (id: string) => boolean,
): { rest: string; citations: Citation[] } {
  const citations: Citation[] = [];
  const cite = (mark: string, target: string): string => {
    citations.push({ mark, target });
    return "";
  };
  const targetOf = (label: string, isSquare: boolean): string | undefined => {
    const id = label.replace(/^(?:\^|#|@|findings?:? )/i, "");
    const defined = isSquare ? references.get(label.toLowerCase()) : undefined;
    if (defined !== undefined) return defined;
    if (isFinding(id) && (isSquare || /\D/.test(id))) return id;
    if (AUTHOR_YEAR.test(label) && !NOT_AUTHOR.test(label)) return label;
    return /^source: /i.test(label) || (isSquare && /^(?:f-?\d+|finding[ :-].*)$/i.test(label))
      ? id
      : undefined;
  };
  const rest = sentence
    .replace(LINK, (_, image: string, label: string, address: string) => {
      if (image) return "";
      if (/^https?:|^doi:/.test(address)) cite(address, address);
      else if (isFinding(address.replace(/^#/, ""))) cite(address, address.replace(/^#/, ""));
      return /^(?:\^?\d+|source|link|here|ref|https?:.*)$/i.test(label) ? "" : label;
    })
    .replace(
      BRACKETS,
      (whole, words: string | undefined, square: string | undefined, round: string | undefined) => {
        const inner = square ?? round ?? "";
        const kept = words === undefined || isFinding(words) ? "" : words;
        if (words !== undefined && isFinding(words)) cite(`[${words}]`, words);
        const labels = targetOf(inner, square !== undefined)
          ? [inner]
          : inner.split(/; ?|,(?! ?(?:19|20)\d\d) ?/);
        const targets = labels.map((label) => targetOf(label, square !== undefined));
        for (const [at, target] of targets.entries()) if (target) cite(labels[at] ?? "", target);
        // A footnote's mark that nothing defines is no part of the claim either.
        const isMark = square !== undefined && /^(?:\^.*|[\d, –-]+)$/.test(inner);
        return isMark || targets.every(Boolean) ? kept : whole;
      },
    )
    .replace(new RegExp(ADDRESS, "gi"), (address) => cite(address.replace(/[.,;)]{1,3}$/, ""), address));
  return { rest, citations };
}

/** The same for every way to write one address, DOI or arXiv number. */
function addressesIn(text: string): string[] {
  const lower = text.toLowerCase();
  const named = lower.match(
    /\b10\.\d{4,9}\/[^\s<>\])]{1,300}|(?<=arxiv(?::\s?|\.org\/(?:abs|pdf)\/))\d{4}\.\d{4,5}/g,
  );
  return Array.from(named ?? lower.match(new RegExp(ADDRESS, "g")) ?? [], (address) =>
    address
      .replace(/^https?:\/\//, "")
      .replace(/^www\./, "")
      .replace(/#.*|[?&]utm_.*/, "")
      .replace(/[.,;)/]{1,4}$/, ""),
  );
}

function wordsIn(text: string): string[] {
  return tokensOf(text.replace(/^(?:\[\d+\]|source:)/i, "").replace(/https?:|www\./g, " "))
    .map(({ plain }) => plain)
    .filter((word) => /^[\p{L}\d]/u.test(word) && !FUNCTION_WORDS.has(word));
}

export interface Source {
  addresses: string[];
  words: ReadonlySet<string>;
}

export function sourceIn(text: string): Source {
  return { addresses: addressesIn(text), words: new Set(wordsIn(text)) };
}

/** A finding's `citation`, or else the addresses in its `evidence`. */
export function sourceOf({ citation, evidence = "" }: Finding): Source | undefined {
  if (citation?.trim()) return { ...sourceIn(citation), addresses: addressesIn(`${citation} ${evidence}`) };
  const addresses = addressesIn(evidence);
  return addresses.length > 0 ? sourceIn(addresses.map((it) => `https://${it}`).join(" ")) : undefined;
}

/** By address where both have one. Otherwise the shorter's words, and all its numbers, must be in the longer. */
export function isSameSource(one: Source, other: Source): boolean {
  if (one.addresses.length > 0 && other.addresses.length > 0)
    return one.addresses.some((address) => other.addresses.includes(address));
  const [short, long] = one.words.size <= other.words.size ? [one, other] : [other, one];
  const lacking = [...short.words].filter((word) => !long.words.has(word));
  return (
    short.words.size > 0 && lacking.length <= short.words.size / 5 && !lacking.some((it) => /^\d/.test(it))
  );
}

// A sentence as the terms that carry its meaning.
import { type Quantity, readQuantity } from "./quantities.js";
import { isOfStrength } from "./strength.js";
import { type Token, tokensOf } from "./tokens.js";
import { FUNCTION_WORDS, isCommonWord, keyOf, NEGATIONS, weightOf } from "./vocabulary.js";

export interface Term {
  key: string;
  text: string;
  kind: "word" | "name" | "quantity";
  quantity: Quantity | undefined;
  weight: number;
  /** Counts the commas, brackets and contrasting words before it. */
  clause: number;
  /** Counts these too: "and", and the words that set two things side by side. */
  part: number;
  /** The negation that it follows in its clause. */
  negation: string | undefined;
  /** The token just before it. */
  lead: string;
  /** Whether only a space or a hyphen parts it from the term before. */
  isJoined: boolean;
}

type Word = Pick<Term, "key" | "weight">;

export interface Phrase {
  text: string;
  terms: Term[];
  /** Of its terms, and of the ways in which others may spell them. */
  keys: ReadonlySet<string>;
}

const BREAK = /^(?:[,;:()—]|but|while|whereas|although|though|however|yet|which|because)$/;
const PARTING = /^(?:and|versus|vs|than|against|compared)$/;
const NOT_NEGATING = /^(?:only|just|least|merely|more|less|fewer|later|doubt|until)$/;

/** "Up 12%" and "went down" are an increase and a decrease. */
function directionOf(tokens: Token[], at: number): string | undefined {
  const word = tokens[at]?.plain;
  if (word !== "up" && word !== "down") return undefined;
  const moves = /^(?:went|go|goes|gone|going)$/.test(tokens[at - 1]?.plain ?? "");
  const isMeasured = /^(?:by|from)$/.test(tokens[at + 1]?.plain ?? "") || readQuantity(tokens, at + 1);
  const isState = /^(?:is|are|was|were|,)$/.test(tokens[at - 1]?.plain ?? "");
  return moves || (isState && isMeasured) ? { up: "increase", down: "decrease" }[word] : undefined;
}

function isTitleCase(tokens: Token[]): boolean {
  const words = tokens.filter(({ plain }) => /^[a-z]/.test(plain) && !FUNCTION_WORDS.has(plain));
  return words.length >= 4 && words.every(({ text }) => /^\p{Lu}/u.test(text));
}

/** `isFirst` where any word would have a capital. */
function isName({ text, plain }: Token, isFirst: boolean): boolean {
  if (/^.+[\p{Lu}\d]/u.test(text)) return true;
  return /^\p{Lu}/u.test(text) && !(isFirst && isCommonWord(plain));
}

/** The runs of names, such as "Bank of England". */
export function namesIn(terms: Term[]): Term[][] {
  const runs: Term[][] = [];
  for (const [at, term] of terms.entries()) {
    if (term.kind !== "name") continue;
    const before = terms[at - 1];
    const goesOn =
      before?.kind === "name" && before.clause === term.clause && (term.isJoined || term.lead === "of");
    if (goesOn) runs.at(-1)?.push(term);
    else runs.push([term]);
  }
  return runs;
}

/** Other keys for groups of terms: "roll out" as one word, and a long name as its initials. */
export function spellingsIn(terms: Term[]): [key: string, terms: Term[]][] {
  const spellings: [string, Term[]][] = [];
  for (const [at, term] of terms.entries()) {
    const before = terms[at - 1];
    if (before && term.isJoined && !before.quantity)
      spellings.push([before.text.toLowerCase() + (term.quantity ? term.text : term.key), [before, term]]);
  }
  for (const run of namesIn(terms)) {
    for (let length = 2; length <= Math.min(run.length, 5); length += 1) {
      const words = run.slice(0, length);
      const initials = words.map(({ text }) => text.charAt(0).toLowerCase()).join("");
      spellings.push([initials === "us" ? "usa" : initials, words]);
    }
  }
  return spellings;
}

/** Stemming is most of the cost of reading, and findings repeat their words. */
export class Reader {
  private readonly known = new Map<string, Word>();

  read(text: string): Phrase {
    const tokens = tokensOf(text);
    const terms: Term[] = [];
    const isTitle = isTitleCase(tokens);
    let [at, next, clause, part, lastEnd] = [0, 0, 0, 0, -1];
    let negation: string | undefined;
    const add = (kind: Term["kind"], { key, weight }: Word, written: string, quantity?: Quantity): void => {
      const lead = tokens[at - 1]?.plain ?? "";
      const isJoined = lastEnd === (lead === "-" ? at - 1 : at);
      terms.push({ key, text: written, kind, quantity, weight, clause, part, negation, lead, isJoined });
      lastEnd = next;
    };
    for (; at < tokens.length; at = next) {
      const token = tokens[at] as Token;
      const { plain } = token;
      const reading = readQuantity(tokens, at);
      next = reading?.next ?? at + 1;
      const following = tokens[next]?.plain ?? "";
      const direction = directionOf(tokens, at);
      // "First, …" orders the text, and counts nothing.
      if (at === 0 && following === "," && reading?.quantities[0]?.dimension === "ordinal") continue;
      if (
        BREAK.test(plain) ||
        (PARTING.test(plain) && !/^(?:more|less|fewer)$/.test(tokens[at - 1]?.plain ?? ""))
      )
        part += 1;
      if (direction) {
        add("word", this.word(direction), token.text);
      } else if (reading) {
        const written = text.slice(token.start, tokens[next - 1]?.end);
        for (const quantity of reading.quantities) {
          const isNamed = /^(?:month|weekday|quarter)$/.test(quantity.dimension);
          const key = `#${isNamed ? quantity.dimension : ""}${quantity.written}`;
          add("quantity", { key, weight: 1 }, written, quantity);
        }
      } else if (BREAK.test(plain) && !(plain === "yet" && negation)) {
        [clause, negation] = [clause + 1, undefined];
      } else if (NEGATIONS.has(plain)) {
        const isIdiom = NOT_NEGATING.test(following) || (plain === "no" && /^\d/.test(following));
        if (!isIdiom) negation = token.text;
      } else if (plain === "and") {
        negation = undefined;
      } else if (
        this.isContent(token, tokens[at - 1]) &&
        !(following === "than" && readQuantity(tokens, next + 1))
      ) {
        const kind = isName(token, at === 0 || tokens[at - 1]?.plain === ":" || isTitle) ? "name" : "word";
        add(kind, this.word(plain === "us" ? "usa" : plain), token.text);
      }
    }
    const keys = new Set(terms.map(({ key }) => key));
    for (const [key] of spellingsIn(terms)) keys.add(key);
    return { text, terms, keys };
  }

  /** "US", "WHO" and the "A" of "vitamin A" are no function words. */
  private isContent({ text, plain }: Token, before: Token | undefined): boolean {
    if (!/^[\p{L}\d]/u.test(plain)) return false;
    return (
      !FUNCTION_WORDS.has(plain) ||
      /^[A-Z][A-Z.]+$/.test(text) ||
      (text === "A" && /^\p{L}/u.test(before?.text ?? ""))
    );
  }

  private word(plain: string): Word {
    const word = this.known.get(plain) ?? {
      key: keyOf(plain),
      weight: weightOf(plain) / (isOfStrength(plain) ? 3 : 1),
    };
    this.known.set(plain, word);
    return word;
  }
}

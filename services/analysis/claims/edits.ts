// Ways to put a caveat back into a sentence.
import { type Indexed, isStatement, type Passage } from "./evidence.js";
import { type Case, type Restoring, retold } from "./rules/rule.js";
import { isCommonWord } from "./text/vocabulary.js";

/** A sentence's full stop, with the marks of citation on either side of it. */
const MARKS = String.raw`(?: ?\(?\[[^[\]]{1,80}\](?:\([^\s)]{1,2000}\))?\)?){0,8}`;
const ENDING = new RegExp(`${MARKS}[.!]?${MARKS}$`);

const unended = (words: string): string => words.trim().replace(/[.!]$/, "");
const lowered = (words: string): string =>
  words.replace(/^(?:A|The|\p{Lu}\p{Ll}+(?!\w| \p{Lu}))\b/u, (it) =>
    isCommonWord(it.toLowerCase()) ? it.toLowerCase() : it,
  );

const editOf =
  (apply: (sentence: string, words: string) => string) =>
  (of: Indexed, restores: string): Restoring => ({
    of,
    restores,
    apply: (it) => apply(it, unended(restores)),
  });
const atEnd = (sentence: string, words: string): string =>
  sentence.replace(ENDING, (ending) => words + ending);

export const asPhrase = editOf((sentence, words) => atEnd(sentence, ` ${lowered(words)}`));
export const asClause = editOf((sentence, words) => atEnd(sentence, `, ${lowered(words)}`));
export const inBrackets = editOf((sentence, words) =>
  sentence.includes(`(${lowered(words)})`) ? sentence : atEnd(sentence, ` (${lowered(words)})`),
);
export const asOpening = editOf((sentence, words) => `${words} ${lowered(sentence)}`);
export const asNextSentence = editOf(
  (sentence, words) =>
    `${sentence.replace(/[\p{L}\d%]$/u, "$&.")} However, ${lowered(words.replace(/^(?:but|however),? /i, ""))}.`,
);

/** A claim of another strength cannot be mended by adding words, so the finding's own take its place. */
export function asRewrite(matter: Case, { of, text }: Passage): Restoring | undefined {
  if (retold(matter).some((it) => it.of !== of && isStatement(it))) return undefined;
  const { scope } = of.finding;
  const apply = (sentence: string): string => {
    const own = unended(text) + (ENDING.exec(sentence)?.[0] ?? "");
    return scope ? inBrackets(of, scope).apply(own) : own;
  };
  return { of, restores: text, isRewrite: true, apply };
}

// Ways to put a caveat back into a sentence.
import type { Indexed } from "./evidence.js";
import { isCommonWord } from "./text/vocabulary.js";

export interface Restoring {
  of: Indexed;
  restores: string;
  apply(sentence: string): string;
}

/** A sentence's full stop, with the marks of citation on either side of it. */
const MARKS = String.raw`(?: ?\(?\[[^[\]]{1,80}\](?:\([^\s)]{1,2000}\))?\)?){0,8}`;
const ENDING = new RegExp(`${MARKS}[.!]?${MARKS}$`);

const unended = (words: string): string => words.trim().replace(/[.!]$/, "");
const lowered = (words: string): string =>
  words.replace(/^\p{Lu}\p{Ll}*\b(?! \p{Lu})/u, (it) =>
    isCommonWord(it.toLowerCase()) ? it.toLowerCase() : it,
  );

const editOf =
  (apply: (sentence: string, words: string) => string) =>
  (of: Indexed, restores: string): Restoring => ({
    of,
    restores,
    apply: (it) => apply(it, unended(restores)),
  });
const atEnd = (form: (words: string) => string) =>
  editOf((sentence, words) => sentence.replace(ENDING, (ending) => form(words) + ending));

export const asPhrase = atEnd((words) => ` ${lowered(words)}`);
export const asClause = atEnd((words) => `, ${lowered(words)}`);
export const inBrackets = atEnd((words) => ` (${lowered(words)})`);
export const asOpening = editOf((sentence, words) => `${words} ${lowered(sentence)}`);
export const asNextSentence = editOf(
  (sentence, words) =>
    `${sentence.replace(/[\p{L}\d%]$/u, "$&.")} However, ${lowered(words.replace(/^(?:but|however),? /i, ""))}.`,
);
/** A claim of another strength cannot be mended by adding words, so the finding's own take its place. */
export const asRewrite = editOf((sentence, words) => words + (ENDING.exec(sentence)?.[0] ?? ""));

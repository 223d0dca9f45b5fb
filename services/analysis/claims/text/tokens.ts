export interface Token {
  text: string;
  /** In lower case, with no accents, dots or possessive. */
  plain: string;
  start: number;
  end: number;
}

const TOKEN = new RegExp(
  [
    String.raw`\d{4}-\d\d-\d\d(?!\d)`,
    String.raw`(?<![\d.])v?\d{1,6}(?:\.\d{1,6}){2,4}|\bv\d{1,6}\.\d{1,6}`,
    String.raw`\d{1,3}(?:[,\u202f\u2009]\d{3}){1,6}(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\p{L}\p{N}.)])\.\d+`,
    String.raw`(?:\p{L}\.){1,6}\p{L}(?![\p{L}\p{N}])`,
    String.raw`\b[A-Z](?:\+\+|#)`,
    // These scripts have no spaces, so each character counts as a word.
    String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`,
    String.raw`\p{L}(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}]){0,63}(?:['’][a-z]{1,2}(?!\p{L}))?`,
    "[%$€£¥°×~≈<>≤≥,;:()/—–−-]",
  ].join("|"),
  "gu",
);

function plainOf(text: string): string {
  const lower = text.toLowerCase();
  if (/^[a-z]+$/.test(lower) || /^\.?\d/.test(lower)) return lower;
  if (/n['’]t$/.test(lower)) return "not";
  return lower
    .replace(/['’][a-z]+$/, "")
    .normalize("NFKD")
    .replace(/\p{M}|\.(?!\d)/gu, "");
}

export function tokensOf(text: string): Token[] {
  return Array.from(text.matchAll(TOKEN), ({ 0: found, index }) => ({
    text: found,
    plain: plainOf(found),
    start: index,
    end: index + found.length,
  }));
}

export const listed = (words: string): string[] => words.trim().split(/\s+/);
export const setOf = (words: string): ReadonlySet<string> => new Set(listed(words));

/** Matches any of the comma-separated phrases as whole words. A phrase is a regular expression. */
export function anyOf(phrases: string, flags = "i"): RegExp {
  const choices = phrases.trim().split(/,\s+/);
  return new RegExp(String.raw`(?<![\w-])(?:${choices.join("|")})(?!\w)`, flags);
}

// A filter's value: a name, or a pattern in which "*" stands for any text.

export interface Pattern {
  /** Absent if it has a "*". */
  exact: string | undefined;
  /** Every match starts with it. */
  prefix: string;
  test(text: string | null | undefined): boolean;
}

/** The pattern that matches only this text. */
export const literally = (text: string): string => text.replaceAll("*", "\\*");

/** "\*" is a star, and any other backslash is itself. No regular expression is made of it, so it cannot backtrack. */
export function patternOf(given: string): Pattern {
  const [first = "", ...pieces] = given.split(/(?<!\\)\*+/).map((piece) => piece.replaceAll("\\*", "*"));
  const last = pieces.pop();
  if (last === undefined) return { exact: first, prefix: first, test: (text) => text === first };
  // As in a grant, "a/**" covers "a" too.
  const base = given.endsWith("/**") && given.length > 3 ? patternOf(given.slice(0, -3)) : undefined;
  const test = (text: string | null | undefined): boolean => {
    if (!text?.startsWith(first)) return false;
    let position = first.length;
    for (const piece of pieces) {
      position = text.indexOf(piece, position);
      if (position < 0) return false;
      position += piece.length;
    }
    return text.length - last.length >= position && text.endsWith(last);
  };
  return {
    exact: undefined,
    prefix: base?.prefix ?? first,
    test: (text) => test(text) || !!base?.test(text),
  };
}

// The fenced blocks of a page of the manual.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { root } from "../support/cli.js";

const NOT_RUN = /^<!-- not run: \S.* -->\s*$/;

export const PAGES = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);

/** Those with a language, less any that a `<!-- not run: why -->` stands before. */
export function examplesIn(markdown) {
  const examples = [];
  let [isExcused, line] = [false, 1];
  for (const block of marked.lexer(markdown)) {
    marked.walkTokens([block], ({ type, lang, text, raw }) => {
      if (type === "code" && lang && !isExcused) examples.push({ language: lang, text, line });
      if (type !== "space") isExcused = type === "html" && NOT_RUN.test(raw);
    });
    line += block.raw.split("\n").length - 1;
  }
  return examples;
}

export const examplesOn = (page) => examplesIn(readFileSync(join(root, page), "utf8"));

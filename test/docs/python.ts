// A page's Python blocks run in one interpreter, as in a notebook, since the agent SDKs take seconds to load.
import { existsSync, readFileSync } from "node:fs";
import { examplesOn } from "./blocks.js";

/** A traceback names the page's own line. */
export function pythonScript(page, givenFile) {
  const blocks = examplesOn(page).filter(({ language }) => language === "python");
  const runs = blocks.map(({ text, line }) => {
    const source = JSON.stringify("\n".repeat(line) + text);
    return `before(${source})\nexec(compile(${source}, ${JSON.stringify(page)}, "exec"))`;
  });
  return [existsSync(givenFile) ? readFileSync(givenFile, "utf8") : "before = id", ...runs].join("\n");
}

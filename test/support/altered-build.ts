// A copy of the built package with some of its code changed, to show that a check notices the change.
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { root, scratch, startNode } from "./cli.js";

/** Each edit is a file's name, a text that stands in just one file of that name, and what replaces the text. */
export function alteredBuild(...edits) {
  const folder = scratch();
  for (const part of ["dist/services", "schemas", "package.json"])
    cpSync(join(root, part), join(folder, part), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
  const files = readdirSync(join(folder, "dist"), { recursive: true }).map((it) => join(folder, "dist", it));
  for (const [name, text, replacement] of edits) {
    const found = files.filter((it) => basename(it) === name && readFileSync(it, "utf8").includes(text));
    if (found.length !== 1) throw new Error(`${found.length} files named ${name} hold: ${text}`);
    writeFileSync(found[0], readFileSync(found[0], "utf8").replace(text, replacement));
  }
  const main = join(folder, "dist/services/cli/main.js");
  return { folder, handoff: (args, options) => startNode([main, ...args], options).done };
}

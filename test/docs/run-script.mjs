// Runs one JavaScript example, with the names that its page takes for granted as globals.
import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [example, given] = process.argv.slice(2);
if (existsSync(given)) {
  const { default: namesFor } = await import(pathToFileURL(given));
  Object.assign(globalThis, await namesFor(readFileSync(example, "utf8")));
}
await import(pathToFileURL(example));
// A fragment leaves its ledger open.
process.exit();

// Lets `npm start` and `npm test` work in a fresh clone.
// With --to-run it leaves out what only tests and checks need, which is most of a full install.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { hasEverything, installEverything, installToRun, runNode } from "./dependencies.mjs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const isStale = changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json");
if (process.argv.includes("--to-run") && !hasEverything()) {
  if (isStale) installToRun();
} else if (isStale || !hasEverything()) {
  installEverything();
}

// Folders count too, because moving or deleting a file changes the time of its folder and of no file.
const sources = [".", ...readdirSync("services", { recursive: true })];
const lastChange = Math.max(...sources.map((path) => changedAt(join("services", path))));
if (lastChange > changedAt("dist/services/cli/main.js")) runNode(["infra/build.mjs"]);

// npm run bench:claims [-- --model NAME_OR_FOLDER] [--only speed|labelled|drafts|seeded]
import { parseArgs } from "node:util";
import { hasSharedData } from "../../support/shared-data.js";
import { reportInflation, reportSupport, reportWholeDrafts } from "./labelled.js";
import { cachedScorer } from "./scores.js";
import { reportSeeded } from "./seeded.js";
import { reportSpeed } from "./speed.js";

const { model, only } = parseArgs({
  options: { model: { type: "string" }, only: { type: "string" } },
}).values;

const scorer = () => (model === undefined ? undefined : cachedScorer(model));

const parts = {
  // First, so that its first round pays for loading and compiling, as a command does.
  speed: reportSpeed,
  async labelled() {
    await reportSupport(await scorer());
    reportInflation();
  },
  drafts: async () => reportWholeDrafts(await scorer()),
  seeded: reportSeeded,
};

if (only !== undefined && !(only in parts)) throw new Error(`--only takes ${Object.keys(parts).join(", ")}`);
for (const name of only === undefined ? Object.keys(parts) : [only]) {
  if (hasSharedData || name === "speed" || name === "drafts") {
    await parts[name]();
  } else {
    console.error(`${name}: not run, since it needs the labelled sets in ../shared/data/claims`);
    if (only !== undefined) process.exitCode = 2;
  }
}

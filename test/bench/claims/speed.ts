import { checkDraft } from "../../../services/analysis/claims/check.js";
import { hasSharedData } from "../../support/shared-data.js";
import { generatedSentences, NOT_COMPARABLE } from "../generated-text.mjs";
import { asFindings, linesOf } from "./sets.js";

/** Abstracts share much of their wording, so each sentence has many findings to be compared with. */
export function reportSpeed(): void {
  if (!hasSharedData) console.log(NOT_COMPARABLE);
  const sentences: string[] = hasSharedData
    ? linesOf("strength/sentences.jsonl").map(({ sentence }) => sentence)
    : generatedSentences(3000);
  for (const scale of [1, 1, 3]) {
    const findings = asFindings(sentences.slice(0, 1000 * scale));
    const words = sentences
      .filter((_, at) => at % 4 === 0)
      .join(" ")
      .split(" ")
      .slice(0, 5000 * scale);
    const before = process.cpuUsage();
    checkDraft(words.join(" "), findings);
    const { user, system } = process.cpuUsage(before);
    console.log(
      `${words.length} words against ${findings.length} findings: ${((user + system) / 1e6).toFixed(2)} s of CPU`,
    );
  }
}

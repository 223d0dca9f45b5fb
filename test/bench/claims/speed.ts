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
  // No round repeats a sentence, so that none is answered from what an earlier one has tagged.
  let round = 0;
  const variants = (count: number): string[] =>
    Array.from(
      { length: count },
      (_, at) =>
        `In cohort ${round * 100 + Math.floor(at / sentences.length)}, ${sentences[at % sentences.length]}`,
    );
  for (const scale of [1, 1, 10, 1]) {
    round += 1;
    const findings = asFindings(variants(1000 * scale));
    const words = variants(1000 * scale)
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

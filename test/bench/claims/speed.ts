import { checkDraft } from "../../../services/analysis/claims/check.js";
import { asFindings, linesOf } from "./sets.js";

/** Abstracts share much of their wording, so each sentence has many findings to be compared with. */
export function reportSpeed(): void {
  const sentences: string[] = linesOf("strength/sentences.jsonl").map(({ sentence }) => sentence);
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

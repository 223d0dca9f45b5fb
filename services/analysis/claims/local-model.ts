// A local model's score as an assessor.
import type { Assessor, Inquiry } from "./second-opinion.js";

export interface Scorer {
  kind: "entailment" | "similarity";
  /** From 0 to 1: the probability that the premise entails the sentence, or the cosine of the two. */
  score(premise: string, sentence: string): Promise<number>;
}

/** The least merit that passes. `npm run bench:claims -- --model` fits these again, and cross-validates them. */
export const LEAST_MERIT = { entailment: -5, similarity: 0.3 };

/** The more words the findings lack, the surer the model must be. */
export function meritOf(kind: Scorer["kind"], score: number, { missingShare }: Inquiry): number {
  if (kind === "similarity") return score - missingShare / 2;
  return Math.log(score / (1 - score)) - 8 * missingShare;
}

export function assessorOf(scorer: Scorer, leastMerit = LEAST_MERIT[scorer.kind]): Assessor {
  return async (inquiry) => {
    const { kind } = scorer;
    const score = await scorer.score(inquiry.premise, inquiry.sentence);
    if (meritOf(kind, score, inquiry) >= leastMerit) return undefined;
    return {
      code: "unsupported",
      message: `the model doubts that the findings say this (${kind} ${score.toFixed(2)})`,
    };
  };
}

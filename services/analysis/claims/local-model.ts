// A local model's scores as an assessor.
import type { Assessor, Inquiry } from "./second-opinion.js";

export interface Scores {
  /** The probability that the premise entails the sentence, or the cosine of the two. */
  support: number;
  /** Zero from a model that has no such label. */
  contradiction: number;
}

export interface Scorer {
  kind: "entailment" | "similarity";
  score(premise: string, sentence: string): Promise<Scores>;
}

/** The least merit that passes. `npm run bench:claims -- --model` fits these again, and cross-validates them. */
export const LEAST_MERIT = { entailment: -8, similarity: 0.2 };
const SURE_CONTRADICTION = 0.95;

/** The more words the findings lack, the surer the model must be. */
export function meritOf(
  kind: Scorer["kind"],
  { support, contradiction }: Scores,
  { missingShare }: Inquiry,
): number {
  if (contradiction >= SURE_CONTRADICTION) return -Infinity;
  return kind === "similarity"
    ? support - missingShare / 2
    : Math.log(support / (1 - support)) - 12 * missingShare;
}

export function assessorOf(scorer: Scorer): Assessor {
  const { kind } = scorer;
  return async (inquiry) => {
    const scores = await scorer.score(inquiry.premise, inquiry.sentence);
    if (meritOf(kind, scores, inquiry) >= LEAST_MERIT[kind]) return undefined;
    const { support, contradiction } = scores;
    return contradiction >= SURE_CONTRADICTION
      ? {
          code: "signal-corruption",
          message: `the model reads this as contradicted (${contradiction.toFixed(2)})`,
        }
      : {
          code: "unsupported",
          message: `the model doubts that the findings say this (${kind} ${support.toFixed(2)})`,
        };
  };
}

// A local model's scores as an assessor.
import type { Assessor, Inquiry } from "./second-opinion.js";

export interface Scores {
  /** The probability that the premise entails the sentence, or the cosine of the two. */
  support: number;
  /** Zero from a model that has no such label. */
  contradiction: number;
}

export interface Scorer {
  name: string;
  kind: "entailment" | "similarity";
  /** Absent for a model that was never measured, which clears nothing. */
  calibration?: Calibration | undefined;
  score(premise: string, sentence: string): Promise<Scores>;
}

export interface Calibration {
  /** The more words the findings lack, the surer the model must be: by this much, if they lack all. */
  slope: number;
  /** The least merit that passes. */
  least: number;
}

const UNCALIBRATED = { entailment: { slope: 0, least: -4 }, similarity: { slope: 0, least: -1 } };
const SURE_CONTRADICTION = 0.95;

export function meritOf(
  { support }: Scores,
  { missingShare }: Pick<Inquiry, "missingShare">,
  slope: number,
): number {
  const chance = Math.min(Math.max(support, 1e-6), 1 - 1e-6);
  return Math.log(chance / (1 - chance)) - slope * missingShare;
}

export function assessorOf(scorer: Scorer): Assessor {
  const { name, kind, calibration } = scorer;
  const { slope, least } = calibration ?? UNCALIBRATED[kind];
  const assess: Assessor["assess"] = async (inquiry) => {
    const scores = await scorer.score(inquiry.premise, inquiry.sentence);
    if (meritOf(scores, inquiry, slope) >= least) return calibration ? "supported" : "unsure";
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
  return { name, assess };
}

// A local model's scores as an assessor.
import type { Assessor } from "./second-opinion.js";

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
  /** The more words the findings lack, the surer the model must be: by this much in log odds, if they lack all. */
  slope: number;
  /** Below these log odds it objects. */
  least: number;
  /** From this score on it may clear a flag. */
  clears: number;
}

const UNCALIBRATED: Calibration = { slope: 0, least: -8, clears: Infinity };
const SURE_CONTRADICTION = 0.99;

export function opinionOf(
  { support, contradiction }: Scores,
  missingShare: number,
  { slope, least, clears }: Calibration,
): "contradicted" | "doubted" | "unsure" | "supported" {
  if (contradiction >= SURE_CONTRADICTION) return "contradicted";
  const chance = Math.min(Math.max(support, 1e-6), 1 - 1e-6);
  if (Math.log(chance / (1 - chance)) - slope * missingShare < least) return "doubted";
  return support >= clears ? "supported" : "unsure";
}

export function assessorOf(scorer: Scorer): Assessor {
  const { name, kind, calibration = UNCALIBRATED } = scorer;
  const assess: Assessor["assess"] = async ({ premise, sentence, missingShare }) => {
    const scores = await scorer.score(premise, sentence);
    const opinion = opinionOf(scores, missingShare, calibration);
    if (opinion === "contradicted")
      return {
        code: "signal-corruption",
        message: `the model reads this as contradicted (${scores.contradiction.toFixed(2)})`,
      };
    const message = `the model doubts that the findings say this (${kind} ${scores.support.toFixed(2)})`;
    return opinion === "doubted" ? { code: "unsupported", message } : opinion;
  };
  return { name, assess };
}

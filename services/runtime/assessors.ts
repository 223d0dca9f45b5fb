import { judgeWith } from "../analysis/claims/judge.js";
import { assessorOf, type Scorer } from "../analysis/claims/local-model.js";
import type { Assessor } from "../analysis/claims/second-opinion.js";
import type { CheckOptions } from "../ledger/draft-check.js";
import { quote } from "../ledger/names.js";
import { chatModel } from "./chat-model.js";
import { loadScorer } from "./onnx-model.js";

/** A model takes seconds to load, so a process keeps each that it has used. */
const scorers = new Map<string, Promise<Scorer>>();

function scorerFor(model: string): Promise<Scorer> {
  const scorer = scorers.get(model) ?? loadScorer(model);
  scorers.set(model, scorer);
  scorer.catch(() => scorers.delete(model));
  return scorer;
}

/** The local model goes first, since what it flags costs no call to the judge. */
export async function assessorsFor(
  { model, judge }: Pick<CheckOptions, "model" | "judge">,
  warn?: (message: string) => void,
): Promise<Assessor[]> {
  const judges = judge ? [judgeWith(judge.model, chatModel(judge.url, judge.model, judge.key))] : [];
  if (model === undefined) return judges;
  const scorer = await scorerFor(model);
  if (!scorer.calibration) warn?.(`the model ${quote(scorer.name)} has no calibration, so it clears no flag`);
  return [assessorOf(scorer), ...judges];
}

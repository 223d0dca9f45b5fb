// Keeps a model's scores outside the repository, so that a run that was stopped goes on where it left off.
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Scorer } from "../../../services/analysis/claims/local-model.js";
import { sha256Hex } from "../../../services/ledger/format/canonical.js";
import { loadScorer } from "../../../services/runtime/onnx-model.js";

export async function cachedScorer(model: string): Promise<Scorer> {
  const scorer = await loadScorer(model);
  const weights = statSync(join(model, "onnx", "model.onnx"), { throwIfNoEntry: false });
  const folder = join(tmpdir(), "handoff-claim-scores");
  mkdirSync(folder, { recursive: true });
  const file = join(folder, sha256Hex(`${model} ${weights?.mtimeMs}`));
  const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  const known = new Map(lines.map((line) => [line.slice(0, 64), JSON.parse(line.slice(65))]));
  return {
    ...scorer,
    async score(premise, sentence) {
      const key = sha256Hex(JSON.stringify([premise, sentence]));
      const score = known.get(key) ?? (await scorer.score(premise, sentence));
      if (!known.has(key)) appendFileSync(file, `${key} ${JSON.stringify(score)}\n`);
      known.set(key, score);
      return score;
    },
  };
}

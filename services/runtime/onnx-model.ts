// Loads an ONNX model through @huggingface/transformers, an optional peer.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Calibration, Scorer } from "../analysis/claims/local-model.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { quote } from "../ledger/names.js";
import { cacheFolder, loadModelRuntime, requireModelName } from "./model-runtime.js";

const MOST_TOKENS = 512;

interface Config {
  id2label?: Record<string, string>;
  /** Written by infra/export-onnx.py. */
  exported_from?: string;
}

interface Loader<Loaded> {
  from_pretrained(name: string, options: object): Promise<Loaded>;
}

/** As much of the peer as is used, since it may be absent when this is compiled. */
interface Transformers {
  AutoConfig: Loader<Config>;
  AutoTokenizer: Loader<(text: string, options: object) => object>;
  AutoModelForSequenceClassification: Loader<(inputs: object) => Promise<{ logits: { data: Float32Array } }>>;
  pipeline(
    task: "feature-extraction",
    name: string,
    options: object,
  ): Promise<(text: string, options: object) => Promise<{ data: Float32Array }>>;
}

/**
 * By a model's name without its owner, since copies with ONNX weights are published under other owners.
 * `npm run bench:claims -- --model` fits these again, and cross-validates them.
 */
const CALIBRATIONS = new Map<string, Calibration>([
  ["deberta-v3-base-mnli-fever-anli", { slope: 20, least: -12, clears: 0.8 }],
  ["deberta-v3-base-zeroshot-v2.0", { slope: 4, least: -11, clears: 0.8 }],
  ["nli-deberta-v3-xsmall", { slope: 12, least: -12, clears: 0.5 }],
  ["all-minilm-l6-v2", { slope: 12, least: -6, clears: 0.8 }],
]);

async function open(
  peer: Transformers,
  name: string,
  options: object,
  { id2label = {} }: Config,
): Promise<Pick<Scorer, "kind" | "score">> {
  const labels = Object.entries(id2label);
  const [entailment, contradiction] = [/^(?:entail|support)/i, /^(?:contradict|refute)/i].map(
    (name) => labels.find(([, label]) => name.test(label))?.[0],
  );
  if (entailment === undefined) {
    if (labels.length > 0) throw new Error('it is a classifier with no label "entailment"');
    const embed = await peer.pipeline("feature-extraction", name, options);
    const vectorOf = async (text: string) => (await embed(text, { pooling: "mean", normalize: true })).data;
    return {
      kind: "similarity",
      async score(premise, sentence) {
        const [one, other] = [await vectorOf(premise), await vectorOf(sentence)];
        return {
          support: one.reduce((sum, value, at) => sum + value * (other[at] ?? 0), 0),
          contradiction: 0,
        };
      },
    };
  }
  const tokenise = await peer.AutoTokenizer.from_pretrained(name, options);
  const classify = await peer.AutoModelForSequenceClassification.from_pretrained(name, options);
  return {
    kind: "entailment",
    async score(premise, sentence) {
      const inputs = tokenise(premise, { text_pair: sentence, truncation: true, max_length: MOST_TOKENS });
      const odds = Array.from((await classify(inputs)).logits.data, Math.exp);
      const chanceOf = (label: string | undefined): number =>
        (odds[Number(label)] ?? 0) / odds.reduce((sum, value) => sum + value);
      return { support: chanceOf(entailment), contradiction: chanceOf(contradiction) };
    },
  };
}

export async function loadScorer(model: string): Promise<Scorer> {
  requireModelName(model);
  const peer = loadModelRuntime() as Transformers;
  const isFolder = existsSync(model);
  const path = isFolder ? resolve(model) : model;
  const threads = Number(process.env.OMP_NUM_THREADS) || undefined;
  const options = {
    dtype: "fp32",
    local_files_only: isFolder,
    cache_dir: cacheFolder("models"),
    ...(threads && { session_options: { intraOpNumThreads: threads } }),
  };
  try {
    const config = await peer.AutoConfig.from_pretrained(path, options);
    const name = config.exported_from ?? (isFolder ? basename(path) : model);
    const calibration = CALIBRATIONS.get(basename(name).toLowerCase());
    return { name, calibration, ...(await open(peer, path, options, config)) };
  } catch (error) {
    throw new LedgerError("unavailable", `cannot load the model ${quote(model)}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

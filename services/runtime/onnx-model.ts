// Loads an ONNX model through @huggingface/transformers, an optional peer.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Scorer } from "../analysis/claims/local-model.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { quote } from "../ledger/names.js";

const PEER = "@huggingface/transformers";
const MOST_TOKENS = 512;

interface Loader<Loaded> {
  from_pretrained(name: string, options: object): Promise<Loaded>;
}

/** As much of the peer as is used, since it may be absent when this is compiled. */
interface Transformers {
  AutoConfig: Loader<{ id2label?: Record<string, string> }>;
  AutoTokenizer: Loader<(text: string, options: object) => object>;
  AutoModelForSequenceClassification: Loader<(inputs: object) => Promise<{ logits: { data: Float32Array } }>>;
  pipeline(
    task: "feature-extraction",
    name: string,
    options: object,
  ): Promise<(text: string, options: object) => Promise<{ data: Float32Array }>>;
}

/** Beside this package, or else in the project where the command runs. */
function loadPeer(): Transformers {
  for (const from of [import.meta.url, join(process.cwd(), "index.js")]) {
    const require = createRequire(from);
    try {
      require.resolve(PEER);
    } catch {
      continue;
    }
    return require(PEER);
  }
  throw new LedgerError(
    "invalid-setting",
    `a local model needs the optional package ${PEER} (about 475 MB). Install it with: ONNXRUNTIME_NODE_INSTALL=skip npm install ${PEER}`,
  );
}

async function open(peer: Transformers, name: string, options: object): Promise<Scorer> {
  const { id2label = {} } = await peer.AutoConfig.from_pretrained(name, options);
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
  const isFolder = existsSync(model);
  if (isFolder ? !existsSync(join(model, "config.json")) : !/^\w[\w.-]*\/[\w.-]+$/.test(model)) {
    throw new LedgerError(
      "invalid-setting",
      `the model ${quote(model)} is neither a name like Xenova/all-MiniLM-L6-v2 nor a folder with config.json, tokenizer.json and onnx/model.onnx`,
    );
  }
  const peer = loadPeer();
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "handoff-ledger", "models");
  const options = { dtype: "fp32", local_files_only: isFolder, cache_dir: cache };
  try {
    return await open(peer, isFolder ? resolve(model) : model, options);
  } catch (error) {
    throw new LedgerError("unavailable", `cannot load the model ${quote(model)}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

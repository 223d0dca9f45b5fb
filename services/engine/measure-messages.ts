// What passes between a worker and the measuring thread. Both ways it is flat, since each object costs to copy.
import { ESTIMATORS } from "../ledger/format/versions.js";
import type { TextMode, TurnMeasures } from "../ledger/turn-measures.js";

export interface Order {
  text: TextMode;
  /** The Avro schemas of the records. */
  schemas: string[];
  /** For each record, the index of its schema and where it ends in `bytes`. */
  layout: Int32Array;
  bytes: ArrayBuffer;
}

export interface Reply {
  /** Four for each record: its hash, which is empty unless it is a valid turn, and its digests. */
  hashes: string[];
  json: string[];
  /** For each record, the count by each estimator. */
  tokens: number[];
}

export function addMeasures(reply: Reply, measures: TurnMeasures | undefined): void {
  const { hash = "", textDigest = "", digests, tokens = [] } = measures ?? {};
  reply.hashes.push(hash, textDigest, digests?.results.join() ?? "", digests?.words.join() ?? "");
  reply.json.push(measures?.packed ?? measures?.outlineJson ?? "");
  for (let version = 0; version < ESTIMATORS.length; version += 1) reply.tokens.push(tokens[version] ?? 0);
}

const listIn = (joined = ""): string[] => (joined ? joined.split(",") : []);

export function measuresAt(reply: Reply, index: number, text: TextMode): TurnMeasures | undefined {
  const { hashes } = reply;
  const hash = hashes[4 * index];
  if (!hash) return undefined;
  const [textDigest, json] = [hashes[4 * index + 1], reply.json[index]];
  const tokens = reply.tokens.slice(index * ESTIMATORS.length, (index + 1) * ESTIMATORS.length);
  if (text === "keep-text") return { hash, textDigest, tokens, packed: json };
  const digests = { results: listIn(hashes[4 * index + 2]), words: listIn(hashes[4 * index + 3]) };
  return { hash, textDigest, tokens, outlineJson: json, digests };
}

// What passes between a worker and the measuring thread. Both ways it is flat, since each object costs to copy.
import type { TextMode, Tokens, TurnMeasures } from "../ledger/turn-measures.js";

export interface Order {
  text: TextMode;
  /** The Avro schemas of the records. */
  schemas: string[];
  /** For each record, the index of its schema and where it ends in `bytes`. */
  layout: Int32Array;
  bytes: ArrayBuffer;
}

/** An element for each record. */
export interface Reply {
  /** Empty unless it is a valid turn. */
  hashes: string[];
  json: string[];
  tokens: Tokens[];
  /** Three for each record, and only where the text is dropped. */
  digests: string[];
}

export function addMeasures(reply: Reply, text: TextMode, measures: TurnMeasures | undefined): void {
  const { hash = "", textDigest = "", digests, tokens = 0 } = measures ?? {};
  reply.hashes.push(hash);
  reply.json.push(measures?.packed ?? measures?.outlineJson ?? "");
  reply.tokens.push(tokens);
  if (text === "drop-text") reply.digests.push(textDigest, digests?.results ?? "", digests?.words ?? "");
}

export function measuresAt(reply: Reply, index: number, text: TextMode): TurnMeasures | undefined {
  const [hash, json, tokens = 0] = [reply.hashes[index], reply.json[index], reply.tokens[index]];
  if (!hash) return undefined;
  if (text === "keep-text") return { hash, tokens, packed: json };
  const [textDigest, results = "", words = ""] = reply.digests.slice(3 * index, 3 * index + 3);
  return { hash, textDigest, tokens, outlineJson: json, digests: { results, words } };
}

// What a partition's tree commits to for each record. See docs/format.md.
import { leafHash } from "./merkle.js";

export interface Position {
  offset: number;
  /** Milliseconds. */
  loggedAt: number;
}

/** The entry is a JSON array. It is spelled out here because every record pays for it. */
function leaf(partition: number, { offset, loggedAt }: Position, content: string): string {
  return leafHash(`[${partition},${offset},${loggedAt},${content}]`);
}

export function eventLeaf(partition: number, position: Position, hash: string, signature: unknown): string {
  return leaf(partition, position, `"event","${hash}",${JSON.stringify(signature ?? null)}`);
}

export function unreadableLeaf(
  partition: number,
  position: Position,
  key: string | null,
  digest: string,
): string {
  return leaf(partition, position, `"unreadable",${JSON.stringify(key)},"${digest}"`);
}

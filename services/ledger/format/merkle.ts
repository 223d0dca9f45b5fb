// The Merkle tree of RFC 6962. Hashes are lower-case hex, which Node computes fastest and JSON can store.
import { sha256Hex } from "./canonical.js";

export const EMPTY_ROOT = sha256Hex("");

export function isTreeHash(value: unknown): value is string {
  return typeof value === "string" && /^[0-9a-f]{64}$/.test(value);
}

export function leafHash(entry: string | Uint8Array): string {
  return sha256Hex(typeof entry === "string" ? `\0${entry}` : Buffer.concat([Buffer.of(0), entry]));
}

const node = Buffer.alloc(65, 1);

/** Both must be tree hashes. */
export function nodeHash(left: string, right: string): string {
  node.write(left, 1, 32, "hex");
  node.write(right, 33, 32, "hex");
  return sha256Hex(node);
}

/** The root over perfect subtrees that stand side by side, largest first. */
export function rootOver(subtrees: readonly string[]): string {
  return subtrees.length === 0 ? EMPTY_ROOT : subtrees.reduceRight((right, left) => nodeHash(left, right));
}

export interface TreeState {
  size: number;
  /** The roots of the perfect subtrees, largest first: one for each 1 in the size's binary form. */
  frontier: string[];
}

/** Told of each perfect subtree as it is completed. It holds the `width` leaves from `first` on. */
export type SubtreeListener = (first: number, width: number, hash: string) => void;

/** Keeps only the right edge, so its memory grows with the logarithm of its size. */
export class MerkleTree {
  size: number;
  private readonly frontier: string[];

  constructor(state?: TreeState) {
    this.size = state?.size ?? 0;
    this.frontier = [...(state?.frontier ?? [])];
  }

  get root(): string {
    return rootOver(this.frontier);
  }

  get state(): TreeState {
    return { size: this.size, frontier: [...this.frontier] };
  }

  append(leaf: string, completed?: SubtreeListener): void {
    const size = ++this.size;
    let hash = leaf;
    completed?.(size - 1, 1, hash);
    // No bit operations, since a size may pass 2^32.
    for (let width = 2; size % width === 0; width *= 2) {
      hash = nodeHash(this.frontier.pop() as string, hash);
      completed?.(size - width, width, hash);
    }
    this.frontier.push(hash);
  }
}

/** A state from an untrusted store. */
export function isTreeState({ size, frontier }: TreeState): boolean {
  if (!Number.isSafeInteger(size) || !Array.isArray(frontier)) return false;
  return frontier.length === size.toString(2).replaceAll("0", "").length && frontier.every(isTreeHash);
}

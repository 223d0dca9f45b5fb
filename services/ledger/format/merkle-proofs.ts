// Inclusion and consistency proofs (RFC 6962, section 2.1): made in one pass over the leaves, and checked.
import { isTreeHash, MerkleTree, nodeHash, rootOver } from "./merkle.js";

export interface TreeRoot {
  size: number;
  root: string;
}

/** The leaves from `first` up to but not including `end`. */
type Span = [first: number, end: number];

function largestPowerUpTo(count: number): number {
  let power = 1;
  while (power * 2 <= count) power *= 2;
  return power;
}

/** Walks from the root toward a leaf until `stop`. Gives where it stopped, and the siblings from there upward. */
function descend(index: number, size: number, stop: (span: Span) => boolean): { at: Span; siblings: Span[] } {
  let at: Span = [0, size];
  const siblings: Span[] = [];
  while (!stop(at)) {
    const [first, end]: Span = at;
    const middle = first + largestPowerUpTo(end - first - 1);
    siblings.push(index < middle ? [middle, end] : [first, middle]);
    at = index < middle ? [first, middle] : [middle, end];
  }
  return { at, siblings: siblings.reverse() };
}

const toLeaf = (index: number, size: number) => descend(index, size, ([first, end]) => end - first === 1);
const toEdge = (older: number, size: number) => descend(older - 1, size, ([, end]) => end === older);

function isIndex(index: number, size: number): boolean {
  return Number.isSafeInteger(index) && Number.isSafeInteger(size) && index >= 0 && index < size;
}

export function provesInclusion(
  proof: readonly string[],
  leaf: string,
  index: number,
  tree: TreeRoot,
): boolean {
  if (!isIndex(index, tree.size) || ![leaf, ...proof].every(isTreeHash)) return false;
  const { siblings } = toLeaf(index, tree.size);
  if (siblings.length !== proof.length) return false;
  let hash = leaf;
  for (const [step, [first]] of siblings.entries()) {
    const sibling = proof[step] as string;
    hash = first > index ? nodeHash(hash, sibling) : nodeHash(sibling, hash);
  }
  return hash === tree.root;
}

/** Whether `newer` begins with the leaves of `older`. Nothing is proven of an empty tree. */
export function provesConsistency(proof: readonly string[], older: TreeRoot, newer: TreeRoot): boolean {
  if (!isIndex(older.size - 1, newer.size)) return false;
  if (older.size === newer.size) return proof.length === 0 && older.root === newer.root;
  const { at, siblings } = toEdge(older.size, newer.size);
  // Where the older tree is itself a node of the newer one, the proof leaves its root out.
  const [start, ...path] = at[0] === 0 ? [older.root, ...proof] : proof;
  if (!isTreeHash(start) || path.length !== siblings.length || !path.every(isTreeHash)) return false;
  let [olderHash, newerHash] = [start, start];
  for (const [step, [first]] of siblings.entries()) {
    const sibling = path[step] as string;
    if (first < older.size) olderHash = nodeHash(sibling, olderHash);
    newerHash = first < older.size ? nodeHash(sibling, newerHash) : nodeHash(newerHash, sibling);
  }
  return olderHash === older.root && newerHash === newer.root;
}

/** Keeps only the nodes around the leaves that are wanted, so its memory does not grow with the rest. */
export class Prover {
  private readonly tree = new MerkleTree();
  private readonly nodes = new Map<string, string>();
  private lastWanted = -Infinity;
  private edgeKeptAt = 0;

  /** A leaf is wanted for its inclusion proof, or for the consistency proof from the tree that it ends. */
  append(leaf: string, wanted: boolean): void {
    if (wanted) {
      this.keepEdge();
      this.lastWanted = this.tree.size;
    }
    this.tree.append(leaf, (first, width, hash) => {
      if (this.lastWanted >= first - width) this.nodes.set(`${first}+${width}`, hash);
    });
  }

  inclusion(index: number): string[] {
    return this.hashesOf(toLeaf(index, this.tree.size).siblings);
  }

  consistency(olderSize: number): string[] {
    const { at, siblings } = toEdge(olderSize, this.tree.size);
    return this.hashesOf(at[0] === 0 ? siblings : [at, ...siblings]);
  }

  private keepEdge(): void {
    if (this.edgeKeptAt === this.tree.size) return;
    const { size, frontier } = this.tree.state;
    for (const [index, name] of perfectParts([0, size]).entries())
      this.nodes.set(name, frontier[index] as string);
    this.edgeKeptAt = size;
  }

  private hashesOf(spans: Span[]): string[] {
    this.keepEdge();
    const node = (name: string): string => {
      const hash = this.nodes.get(name);
      if (hash === undefined) throw new Error("a proof was asked for a leaf that was not wanted");
      return hash;
    };
    return spans.map((span) => rootOver(perfectParts(span).map(node)));
  }
}

function perfectParts([start, end]: Span): string[] {
  const names: string[] = [];
  for (let first = start; first < end; ) {
    const width = largestPowerUpTo(end - first);
    names.push(`${first}+${width}`);
    first += width;
  }
  return names;
}

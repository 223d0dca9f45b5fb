// Checks a bundle's events and proofs, line by line, against the trees that its manifest signs.
import { join } from "node:path";
import { readJsonRecords } from "../io/event-file.js";
import type { FileLine } from "../ledger/file-fold.js";
import { MerkleTree } from "../ledger/format/merkle.js";
import { provesInclusion } from "../ledger/format/merkle-proofs.js";
import { IdentityTally } from "../ledger/identity.js";
import { BadLine, BundleFold } from "./bundle-fold.js";
import { BUNDLE, LinesDigest, type Manifest, type Proof, policyFile, proofSchema } from "./bundle-format.js";

/** The first thing found wrong with a bundle. What follows a missing line would all be wrong too. */
export class BundleFault extends Error {
  constructor(
    readonly file: string,
    message: string,
    readonly line = 1,
  ) {
    super(message);
  }
}

type SignedTree = Manifest["partitions"][number];

class LineReader {
  readonly digest = new LinesDigest();
  private readonly lines: AsyncGenerator<FileLine>;

  constructor(readonly file: string) {
    this.lines = readJsonRecords(file);
  }

  async next(): Promise<FileLine | undefined> {
    const { value, done } = await this.lines.next();
    if (done) return undefined;
    if (value.problem) throw new BundleFault(this.file, `The line is ${value.problem}.`, value.line);
    this.digest.add(value.raw);
    return value;
  }

  async close(): Promise<void> {
    await this.lines.return(undefined);
  }
}

export class BundleRecords {
  count = 0;
  gaps = 0;
  readonly identities = new IdentityTally();
  /** The files that the logged policies should have, by name. */
  readonly policies = new Map<string, string>();
  /** Of a whole bundle: the root at each size asked for, under `partition/size`. */
  readonly roots = new Map<string, string | undefined>();
  private readonly events: LineReader;
  private readonly proofs: LineReader;
  private ahead: { event: FileLine; proof: Proof } | undefined;

  constructor(
    folder: string,
    private readonly manifest: Manifest,
  ) {
    this.events = new LineReader(join(folder, BUNDLE.events));
    this.proofs = new LineReader(join(folder, BUNDLE.proofs));
  }

  async check(): Promise<void> {
    const { events, proofs, manifest } = this;
    try {
      await this.advance();
      for (const tree of manifest.partitions) await this.checkPartition(tree);
      if (this.ahead) throw new BadLine(this.ahead.event.line, "The record is outside every signed tree.");
    } catch (error) {
      throw error instanceof BadLine ? new BundleFault(events.file, error.message, error.line) : error;
    } finally {
      await Promise.all([events.close(), proofs.close()]);
    }
    for (const name of ["events", "proofs"] as const) {
      if (this[name].digest.finish() === manifest[name]) continue;
      throw new BundleFault(
        this[name].file,
        "A line was removed or changed: this is not the file that was signed.",
      );
    }
  }

  private async advance(): Promise<void> {
    const [event, proof] = [await this.events.next(), await this.proofs.next()];
    this.ahead = undefined;
    if (!proof) {
      if (event)
        throw new BadLine(event.line, "The record has no proof: it was added, or its proof removed.");
      return;
    }
    if (!event) throw new BadLine(proof.line, "The file ends early: records were removed.");
    const parsed = proofSchema.safeParse(proof.value);
    if (!parsed.success) {
      const field = parsed.error.issues[0]?.path[0] ?? "partition";
      throw new BundleFault(
        this.proofs.file,
        `The field "${String(field)}" is missing or invalid.`,
        proof.line,
      );
    }
    this.ahead = { event, proof: parsed.data };
  }

  private async checkPartition(signed: SignedTree): Promise<void> {
    const { partition } = signed;
    const { run, selection } = this.manifest;
    const isWhole = run === undefined && selection === undefined;
    const fold = new BundleFold(partition, run, this.identities);
    const tree = new MerkleTree();
    let last = -1;
    while (this.ahead?.proof.partition === partition) {
      const { event, proof } = this.ahead;
      const bad = (message: string): BadLine => new BadLine(event.line, message);
      fold.apply({ number: event.line, value: event.value, offset: proof.offset }, (leaf) => {
        if (leaf !== proof.leaf)
          throw bad(
            "The record is not the one logged here: it was changed, added or moved, or the one before it removed.",
          );
        if (isWhole ? proof.index !== last + 1 : proof.index <= last) {
          throw bad("The record is out of its place: one was added, removed or moved.");
        }
        if (isWhole) tree.append(leaf);
        else if (!provesInclusion(proof.path ?? [], leaf, proof.index, signed)) {
          throw bad("The record's proof does not lead to the signed checkpoint.");
        }
      });
      last = proof.index;
      this.count += 1;
      const name = `${partition}/${tree.size}`;
      if (this.roots.has(name)) this.roots.set(name, tree.root);
      await this.advance();
    }
    if (isWhole && (tree.size !== signed.size || tree.root !== signed.root)) {
      const message = `The ${tree.size} records of partition ${partition} are not the ${signed.size} that were signed.`;
      throw new BundleFault(this.events.file, message);
    }
    fold.finish();
    this.gaps += fold.gaps.length;
    for (const { record } of fold.control.state.adoptions) this.policies.set(...policyFile(record));
  }
}

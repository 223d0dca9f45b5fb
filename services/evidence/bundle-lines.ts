// One partition's share of a bundle: each line as it is shown, with its place in the tree.

import { bytesDigest, leafOf, signatureOf } from "../engine/leaves.js";
import type { LogRecord } from "../engine/records.js";
import { type Replayed, replayPartition } from "../engine/replay.js";
import { LedgerError } from "../ledger/errors.js";
import type { JsonObject } from "../ledger/format/canonical.js";
import { Prover } from "../ledger/format/merkle-proofs.js";
import type { Log } from "../storage/log.js";
import { loggedBytes } from "../storage/rows.js";
import { toBase64 } from "./bundle-format.js";
import type { Checkpoint } from "./checkpoint-store.js";
import { PartitionTree } from "./partition-tree.js";
import type { Selected } from "./selection.js";

export interface BundleLine {
  record: LogRecord;
  line: JsonObject;
  proof: JsonObject;
}

/** The bytes of a record that had no effect may hold the text of a redacted one, so only its leaf's parts go out. */
function exported({ record, line }: Replayed): JsonObject {
  if (line.run !== undefined || line.bytes === undefined) return line;
  const { bytes: _bytes, ...rest } = line;
  const { reading } = record;
  return reading.event
    ? { ...rest, hash: reading.hash, signature: signatureOf(reading.event) }
    : { ...rest, digest: bytesDigest(loggedBytes(record)) };
}

export class PartitionLines {
  readonly tree: PartitionTree;
  private readonly prover = new Prover();
  private readonly signedSizes: Set<number>;

  constructor(
    private readonly log: Log,
    private readonly range: Selected,
    checkpoints: Checkpoint[],
  ) {
    const { partition } = range;
    this.tree = new PartitionTree({ ledger: log.created.ledger, partition }, checkpoints);
    const sizes = checkpoints.filter((it) => it.partition === partition && it.size > 0).map((it) => it.size);
    this.signedSizes = new Set(sizes.sort((a, b) => a - b));
  }

  /** After the last batch, and only if the tree agrees with its checkpoints. */
  get earlier(): { size: number; path: string[] }[] | undefined {
    if (!this.range.runs) return undefined;
    return [...this.signedSizes].map((size) => ({ size, path: this.prover.consistency(size).map(toBase64) }));
  }

  async *batches(): AsyncGenerator<BundleLine[]> {
    const { log, range, tree } = this;
    const { partition } = range;
    const indexes = range.runs && (await this.locate(range.runs));
    const proofOf = (record: LogRecord): JsonObject => {
      const { offset } = record;
      if (!indexes) return { partition, offset, index: tree.size, leaf: toBase64(tree.add(record)) };
      const index = indexes.get(offset) ?? changed(partition);
      indexes.delete(offset);
      const path = this.prover.inclusion(index).map(toBase64);
      return { partition, offset, index, leaf: toBase64(leafOf(partition, record)), path };
    };
    const isShown = ({ record: { state, offset } }: Replayed): boolean =>
      state !== "erased" || (indexes?.has(offset) ?? true);
    for await (const batch of replayPartition(log, range)) {
      yield batch
        .filter(isShown)
        .map((it) => ({ record: it.record, line: exported(it), proof: proofOf(it.record) }));
    }
    if (indexes?.size) changed(partition);
  }

  /** Hashes the whole partition, and gives the index in its tree of each offset that the runs need. */
  private async locate(runs: readonly string[]): Promise<Map<number, number>> {
    const indexes = new Map<number, number>();
    const keys = new Set([null, ...runs]);
    let index = 0;
    for await (const records of this.tree.readOn(this.log, this.range.end)) {
      for (const { key, offset, leaf, state } of records) {
        const shown = state === "erased" ? (this.range.hasGap?.(offset) ?? false) : keys.has(key);
        if (shown) indexes.set(offset, index);
        index += 1;
        this.prover.append(leaf, shown || this.signedSizes.has(index));
      }
    }
    return indexes;
  }
}

function changed(partition: number): never {
  throw new LedgerError(
    "halted",
    `partition ${partition} gave other records when it was read again: it was altered, or a run was erased meanwhile`,
  );
}

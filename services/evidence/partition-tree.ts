// A partition's Merkle tree, held against the checkpoints that were signed over it as it passes their sizes.

import { leafOf } from "../engine/leaves.js";
import { type LogRecord, readRecords } from "../engine/records.js";
import { Control, type ControlState } from "../ledger/control.js";
import { foldRecord, settleReading } from "../ledger/fold.js";
import type { Origin } from "../ledger/format/checkpoint.js";
import { MerkleTree, type TreeState } from "../ledger/format/merkle.js";
import { quote } from "../ledger/names.js";
import { type Place, type Violation, violation } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import type { Checkpoint, Head } from "./checkpoint-store.js";
import { Shrunk } from "./shrunk.js";

export interface TreeProgress extends TreeState {
  /** The offset after the last leaf's. */
  next: number;
}

export function rewritten(message: string, place: Place): Violation {
  const subject = { run: null, event: null, seq: null, actor: null };
  return violation({ code: "history-rewritten", message, related: [] }, subject, place);
}

/** One violation for each other ledger that has checkpoints here. */
export function replacedLedgers(ledger: string, checkpoints: Checkpoint[]): Violation[] {
  const others = new Set(checkpoints.map((it) => it.ledger).filter((it) => it !== ledger));
  return [...others].map((other) =>
    rewritten(
      `Checkpoints were signed for ledger ${quote(other)}, but the log holds ledger ${quote(ledger)}: ` +
        "it was recreated, or they are another ledger's.",
      { partition: 0, offset: 0 },
    ),
  );
}

export class PartitionTree {
  /** How many leaves the largest checkpoint that agreed covers. */
  proven = 0;
  contradiction: Violation | undefined;
  /** Whether a record is readable, and so its leaf, can depend on the format at its position. */
  readonly control: Control;
  /** What has shrunk among the records that were added. A leaf does not show that. */
  readonly shrunk = new Shrunk();
  private readonly tree: MerkleTree;
  /** Smallest last. */
  private readonly ahead: Checkpoint[];
  private next: number;
  private provenTo = 0;

  /** A tree that goes on `from` some point needs the policies up to there, or further. */
  constructor(
    readonly origin: Origin,
    checkpoints: Checkpoint[],
    from?: TreeProgress,
    control?: ControlState,
  ) {
    this.control = new Control(structuredClone(control));
    this.tree = new MerkleTree(from);
    this.next = from?.next ?? 0;
    this.ahead = checkpoints
      .filter(
        (it) => it.ledger === origin.ledger && it.partition === origin.partition && it.size >= this.size,
      )
      .sort((a, b) => b.size - a.size);
    this.compare();
  }

  get size(): number {
    return this.tree.size;
  }

  get head(): Head {
    return { ...this.origin, size: this.size, root: this.tree.root };
  }

  get progress(): TreeProgress {
    return { ...this.tree.state, next: this.next };
  }

  /** What is wrong if the log ends here. */
  get shortfall(): Violation | undefined {
    const [largest] = this.ahead;
    if (!largest) return undefined;
    const { partition } = this.origin;
    return rewritten(
      `A checkpoint was signed over ${largest.size} records of partition ${partition}, which now holds ` +
        `${this.size}: records were deleted, or the log was truncated or recreated.`,
      { partition, offset: this.provenTo },
    );
  }

  /** Returns the leaf. */
  add(record: LogRecord): string {
    const known = this.control.state.adoptions.at(-1)?.position ?? -1;
    if (record.key === null && record.offset > known) foldRecord(this.control, record);
    else settleReading(this.control, record);
    const leaf = leafOf(this.origin.partition, record);
    this.tree.append(leaf);
    if (record.state) this.shrunk.add(record);
    this.next = record.offset + 1;
    if (this.ahead.length > 0) this.compare();
    return leaf;
  }

  /** Adds the records up to `end`, and yields each batch with its leaves. */
  async *readOn(log: Log, end: number): AsyncGenerator<(LogRecord & { leaf: string })[]> {
    const { partition } = this.origin;
    for await (const batch of log.read(partition, this.next, end)) {
      const records = await readRecords(log, partition, batch.records);
      yield records.map((record) => Object.assign(record, { leaf: this.add(record) }));
    }
  }

  private compare(): void {
    const { size, origin } = this;
    while (this.ahead.at(-1)?.size === size) {
      if (this.ahead.pop()?.root !== this.tree.root) {
        this.contradiction ??= rewritten(
          `Partition ${origin.partition} contradicts the checkpoint over its first ${size} records: between ` +
            `offsets ${this.provenTo} and ${this.next - 1}, one was edited, added, deleted or moved.`,
          { partition: origin.partition, offset: this.provenTo },
        );
      } else if (!this.contradiction) {
        [this.proven, this.provenTo] = [size, this.next];
      }
    }
  }
}

// Signs one partition's tree as it grows, and never a tree that contradicts a published checkpoint.

import type { LogRecord } from "../engine/records.js";
import type { ControlState } from "../ledger/control.js";
import { messageOf } from "../ledger/errors.js";
import { isTreeState, rootOver } from "../ledger/format/merkle.js";
import type { Signer } from "../ledger/format/signature.js";
import type { Violation } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import type { Logger } from "../storage/logger.js";
import { type Checkpoint, fileCheckpoint, publishCheckpoint } from "./checkpoint-store.js";
import { PartitionTree, replacedLedgers, type TreeProgress } from "./partition-tree.js";

/** A leader that has just started reports an old end, so a short log is believed only after this many looks. */
const LOOKS_AT_A_SHORT_LOG = 4;

export interface Signing {
  signer: Signer;
  /** Gets a copy of each checkpoint. */
  folder?: string | undefined;
}

export interface SavedTrees {
  current: TreeProgress;
  signed: TreeProgress | undefined;
}

export class Checkpointer {
  private readonly tree: PartitionTree;
  private readonly replaced: Violation[];
  private signed: TreeProgress | undefined;
  private signedHere = 0;
  private shortLooks = 0;
  private reported = false;

  /** Whoever can write to the state store could plant a tree, so a saved one counts only if this key signed it. */
  constructor(
    private readonly log: Log,
    private readonly partition: number,
    private readonly settings: Signing & { logger: Logger },
    published: Checkpoint[],
    saved: SavedTrees | undefined,
    control?: ControlState,
  ) {
    const { ledger } = log.created;
    const own = published.filter(
      (it) => it.ledger === ledger && it.partition === partition && it.signer === settings.signer.verifierKey,
    );
    this.signed = [saved?.current, saved?.signed].find(
      (state) =>
        state &&
        isTreeState(state) &&
        own.some(({ size, root }) => size === state.size && root === rootOver(state.frontier)),
    );
    this.tree = new PartitionTree({ ledger, partition }, published, this.signed, control);
    this.replaced = partition === 0 ? replacedLedgers(ledger, published) : [];
  }

  get saved(): SavedTrees {
    return { current: this.tree.progress, signed: this.signed };
  }

  /** Adds the records between the last checkpoint and the offset at which the auditor resumes. */
  async catchUp(offset: number, signal: AbortSignal): Promise<void> {
    for await (const _ of this.tree.readOn(this.log, offset)) signal.throwIfAborted();
  }

  add(record: LogRecord): void {
    this.tree.add(record);
  }

  /** Call only when all before `offset` is committed. Returns what has newly come to light. */
  async checkpoint(offset: number): Promise<Violation[]> {
    const found = this.replaced.splice(0);
    const { contradiction, shortfall, size } = this.tree;
    if (!contradiction && !shortfall) {
      if (size > this.signedHere) await this.sign();
    } else if (!this.reported && (contradiction || (await this.endsAt(offset)))) {
      this.reported = true;
      found.push((contradiction ?? shortfall) as Violation);
    }
    return found;
  }

  private async endsAt(offset: number): Promise<boolean> {
    this.shortLooks = offset >= (await this.log.end(this.partition)) ? this.shortLooks + 1 : 0;
    return this.shortLooks >= LOOKS_AT_A_SHORT_LOG;
  }

  /** A failure is tried again next time, and does not stop the audit. */
  private async sign(): Promise<void> {
    const { signer, folder, logger } = this.settings;
    const { head, progress } = this.tree;
    try {
      if (head.size !== this.signed?.size) await publishCheckpoint(this.log, head, signer);
      this.signed = progress;
      if (folder !== undefined) await fileCheckpoint(folder, head, signer);
      this.signedHere = head.size;
    } catch (error) {
      logger.warn(
        { partition: this.partition, cause: messageOf(error) },
        "cannot store a checkpoint; retrying",
      );
    }
  }
}

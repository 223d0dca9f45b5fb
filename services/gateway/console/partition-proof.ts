// Hashes a partition as `handoff verify` does, and keeps a digest of each run's share of what a checkpoint covers.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { type LogRecord, RECORDS_AT_ONCE, readRecords, slices } from "../../engine/records.js";
import type { Checkpoint } from "../../evidence/checkpoint-store.js";
import { PartitionTree, type TreeProgress } from "../../evidence/partition-tree.js";
import { unwarranted } from "../../evidence/unwarranted.js";
import { Background } from "../../io/background.js";
import { type ControlState, LaterFormat } from "../../ledger/control.js";
import { hasCode } from "../../ledger/errors.js";
import { digestOf, sha256Hex } from "../../ledger/format/canonical.js";
import type { Policy } from "../../ledger/policy.js";
import type { Log } from "../../storage/log.js";
import { Chains } from "./chains.js";
import { largestOf, type Published } from "./published.js";

/** Old records may be altered at any time, so hashing starts afresh after a rest this many times as long as it took. */
const REST = 20;
const SHORTEST_REST_MS = 3000;

const policyDigests = new WeakMap<Policy, string>();

/** A run's chain after one more record. It takes in the policy, since a reader gets that from the state store. */
export function extendChain(chain: string | undefined, leaf: string, policy: Policy): string {
  const digest = policyDigests.get(policy) ?? digestOf(policy);
  policyDigests.set(policy, digest);
  return sha256Hex(`${chain ?? ""} ${leaf} ${digest}`);
}

/** What a signed checkpoint says of one run. */
export interface RunProof {
  /** It covers the offsets before this. */
  next: number;
  /** Absent if the run has no record there. */
  chain: string | undefined;
  signer: string;
  checkedAt: number;
}

interface Proven {
  checkpoint: Checkpoint;
  progress: TreeProgress;
  control: ControlState;
  chains: Chains;
  checkedAt: number;
}

export interface ProofSource {
  log: Log;
  published: Published;
  closed: AbortSignal;
}

export class PartitionProof {
  /** How the log contradicts a checkpoint, as of the last hashing. */
  fault: string | undefined;
  readonly hashing = new Background(() => this.hashOn());
  private proven: Proven | undefined;
  private restUntil = 0;

  constructor(
    private readonly source: ProofSource,
    private readonly partition: number,
    private readonly onRepair: (fault: string) => void,
  ) {}

  of(run: string): RunProof | undefined {
    if (!this.proven) return undefined;
    const { progress, chains, checkpoint, checkedAt } = this.proven;
    return { next: progress.next, chain: chains.get(run), signer: checkpoint.signer, checkedAt };
  }

  /** Has the next hashing start afresh. */
  doubt(): void {
    this.restUntil = 0;
  }

  private async hashOn(): Promise<void> {
    const started = Date.now();
    const isAfresh = started >= this.restUntil;
    if (!isAfresh && this.fault !== undefined) return;
    // A rewriter may have replaced the checkpoints too, so the last that agreed is remembered.
    const checkpoints = (await this.source.published.checkpoints()).concat(this.proven?.checkpoint ?? []);
    const largest = largestOf(checkpoints, this.partition);
    const from = isAfresh ? undefined : this.proven;
    if (!largest || largest.size <= (from?.checkpoint.size ?? 0)) return;
    const earlier = this.fault;
    this.fault = await this.hashUpTo(largest, checkpoints, from).catch((error) => {
      if (!hasCode(error, "halted") || error instanceof LaterFormat) throw error;
      return `The log cannot be read whole: ${error.message}.`;
    });
    const rest = (Date.now() - started) * REST * this.source.log.created.partitions;
    if (isAfresh) this.restUntil = Date.now() + Math.max(SHORTEST_REST_MS, rest);
    if (earlier !== undefined && this.fault === undefined) this.onRepair(earlier);
  }

  /** Stops at the checkpoint, so that the next one can be compared from there. Gives the fault, if there is one. */
  private async hashUpTo(
    checkpoint: Checkpoint,
    all: Checkpoint[],
    from?: Proven,
  ): Promise<string | undefined> {
    const { partition } = this;
    const { log, closed } = this.source;
    const checkedAt = from?.checkedAt ?? Date.now();
    const tree = new PartitionTree(
      { ledger: log.created.ledger, partition },
      all,
      from?.progress,
      from?.control,
    );
    const extended = new Chains();
    const add = (record: LogRecord): void => {
      const leaf = tree.add(record);
      const { key, offset, reading } = record;
      const policy = tree.control.inForceAt(offset)?.policy;
      // The chains so far take in records that are about to go.
      if (from && key === null && reading.event?.type === "erasure.ordered") this.doubt();
      if (key !== null && reading.event && policy)
        extended.set(key, extendChain(extended.get(key) ?? from?.chains.get(key), leaf, policy));
    };
    for await (const { records } of log.read(partition, tree.progress.next, await log.end(partition))) {
      for (const slice of slices(records.slice(0, checkpoint.size - tree.size), () => RECORDS_AT_ONCE)) {
        closed.throwIfAborted();
        for (const record of await readRecords(log, partition, slice)) add(record);
        await yieldToOthers();
      }
      if (tree.size === checkpoint.size) break;
    }
    const fault = tree.contradiction ?? tree.shortfall ?? (await unwarranted(log, tree));
    if (fault) return fault.message;
    if (from) from.chains.absorb(extended);
    else this.proven?.chains.clear();
    const chains = from?.chains ?? extended;
    this.proven = { checkpoint, progress: tree.progress, control: tree.control.state, chains, checkedAt };
    return undefined;
  }
}

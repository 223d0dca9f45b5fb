// All that this gateway knows of whether the log is as it was signed, and whether what it read of a run is.

import type { Checkpointed, Integrity } from "../../console/answers.js";
import { quote } from "../../ledger/names.js";
import { PartitionProof, type ProofSource, type RunProof } from "./partition-proof.js";

const MOST_TOLD = 5;

const misreading = (run: string): string =>
  `What was read of run ${quote(run)} is not what a checkpoint covers: the log or the state store was altered.`;

export class Proofs {
  /** The runs whose last reading disagreed with their proof. */
  readonly misread = new Set<string>();
  private readonly partitions = new Map<number, PartitionProof>();
  private readonly repairs = { count: 0, last: "" };

  /** `onRepair` is told when what was read earlier may have been forged, and the log no longer is. */
  constructor(
    private readonly source: ProofSource,
    private readonly onRepair: () => void,
  ) {}

  partition(partition: number): PartitionProof {
    const proof =
      this.partitions.get(partition) ??
      new PartitionProof(this.source, partition, (fault) => this.noteRepair(fault));
    this.partitions.set(partition, proof);
    return proof;
  }

  holding(run: string): PartitionProof {
    return this.partition(this.source.log.partitionOf(run));
  }

  /** For a run whose copy in memory disagreed with its proof, and which was then read again. */
  noteRereading(run: string, agrees: boolean): void {
    if (!this.misread.has(run)) this.holding(run).doubt();
    if (!agrees) return void this.misread.add(run);
    this.misread.delete(run);
    this.noteRepair(misreading(run));
  }

  async integrity(): Promise<Integrity> {
    const rewritten = await this.source.published.rewritten();
    const faults = [...this.partitions.values()].flatMap(({ fault }) => fault ?? []);
    const alarms = new Set([...rewritten, ...faults, ...Array.from(this.misread, misreading)]);
    return { alarms: [...alarms].slice(0, MOST_TOLD), repairs: { ...this.repairs } };
  }

  /** Whether a run, as it was read, is signed for up to and including `offset`. */
  async of(run: string, proof: RunProof | undefined, offset: number): Promise<Checkpointed> {
    const [message] = (await this.integrity()).alarms;
    if (message !== undefined) return { state: "contradicted", message };
    if (proof && offset < proof.next)
      return { state: "proven", signer: proof.signer, checkedAt: proof.checkedAt };
    return { state: this.holding(run).hashing.isRunning ? "checking" : "uncovered" };
  }

  private noteRepair(fault: string): void {
    this.repairs.count += 1;
    this.repairs.last = fault;
    this.onRepair();
  }
}

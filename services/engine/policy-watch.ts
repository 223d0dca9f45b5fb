// Keeps up with one partition's policy without running a service on it.
import { Control } from "../ledger/control.js";
import { foldRecord } from "../ledger/fold.js";
import type { Policy } from "../ledger/policy.js";
import type { Backend } from "../storage/backend.js";
import { readRecords } from "./records.js";
import type { Snapshot } from "./worker.js";

export class PolicyWatch {
  private control = new Control();
  private offset = 0;

  constructor(
    private readonly backend: Backend,
    private readonly partition: number,
  ) {}

  get policy(): Policy | undefined {
    return this.control.inForce?.policy;
  }

  /**
   * Takes the projector's word, and reads the log beyond it if `exact` or if that is cheap.
   * On Kafka it means fetching all that the projector is behind. Calls must not overlap.
   */
  async refresh(exact: boolean): Promise<void> {
    const { partition } = this;
    const { kind, log, state } = this.backend;
    const { offset, snapshot } = await state.locate(partition, []);
    if (offset > this.offset) {
      this.control = new Control((JSON.parse(snapshot ?? "{}") as Snapshot).control);
      this.offset = offset;
    }
    if (!exact && kind === "kafka") return;
    const end = await log.end(partition);
    for await (const batch of log.read(partition, Math.min(this.offset, end), end, new Set([null]))) {
      for (const record of await readRecords(log, partition, batch.records)) foldRecord(this.control, record);
      this.offset = batch.next;
    }
  }
}

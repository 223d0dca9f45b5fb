// Keeps up with one partition's policy without running a service on it.

import { Control, LaterFormat } from "../ledger/control.js";
import type { RunEvent } from "../ledger/events.js";
import { foldRecord } from "../ledger/fold.js";
import { formatOf } from "../ledger/format/versions.js";
import { requireFormat } from "../ledger/later-fields.js";
import type { Policy } from "../ledger/policy.js";
import type { Backend } from "../storage/backend.js";
import { controlIn } from "./progress.js";
import { readRecords } from "./records.js";

export class PolicyWatch {
  private control = new Control();
  private offset = 0;
  private halt: LaterFormat | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly partition: number,
  ) {}

  get policy(): Policy | undefined {
    return this.control.inForce?.policy;
  }

  get format(): number {
    return this.policy ? formatOf(this.policy) : this.backend.log.created.format;
  }

  /** Throws if, as of the last refresh, the ledger's format is too old for the event or too new for this release. */
  admit(event: RunEvent): void {
    if (this.halt) throw this.halt;
    requireFormat(this.format, event);
  }

  /**
   * Takes the projector's word, and reads the log beyond it if `exact` or if that is cheap.
   * On Kafka it means fetching all that the projector is behind. Calls must not overlap.
   */
  async refresh(exact: boolean): Promise<void> {
    try {
      await this.readOn(exact);
    } catch (error) {
      if (error instanceof LaterFormat) this.halt = error;
      throw error;
    }
  }

  private async readOn(exact: boolean): Promise<void> {
    const { partition } = this;
    const { kind, log, state } = this.backend;
    const { offset, snapshot } = await state.locate(partition, []);
    if (offset > this.offset) {
      this.control = controlIn(snapshot);
      this.offset = offset;
    }
    // A writer that starts just after an upgrade must not take the word of a projector that has yet to read it.
    if (!exact && kind === "kafka" && !(this.format === 1 && this.backend.isRelease1LockedOut())) return;
    const end = await log.end(partition);
    for await (const batch of log.read(partition, Math.min(this.offset, end), end, new Set([null]))) {
      for (const record of await readRecords(log, partition, batch.records)) foldRecord(this.control, record);
      this.offset = batch.next;
    }
  }
}

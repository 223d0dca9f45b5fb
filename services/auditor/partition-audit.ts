import type { ControlResult } from "../ledger/control.js";
import type { ControlRecord } from "../ledger/events.js";
import type { Identity } from "../ledger/identity.js";
import type { PartitionService, Step } from "../storage/partition/service.js";
import type { LogRecord } from "../storage/records.js";
import { Judge } from "./judge.js";
import type { Violation } from "./violation.js";

/** The judge on one partition of a log, live or in a replay. */
export class PartitionAudit implements PartitionService {
  readonly text = "drop-text";
  protected readonly judge: Judge;

  constructor(partition: number, report: (violation: Violation) => void) {
    this.judge = new Judge((offset) => ({ partition, offset }), report);
  }

  get identity(): Identity | undefined {
    return this.judge.identities.identity;
  }

  unreadable({ offset, value }: LogRecord, problem: string): void {
    this.judge.unreadable(offset, problem, value);
  }

  control({ offset }: LogRecord, record: ControlRecord, result: ControlResult): void {
    this.judge.control(offset, record, result);
  }

  event({ record, run, event, applied, regime }: Step): void {
    this.judge.event(record.offset, run, event, applied, regime.policy);
  }
}

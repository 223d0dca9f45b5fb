import type { LogRecord } from "../engine/records.js";
import type { PartitionService, Step } from "../engine/service.js";
import type { ControlResult } from "../ledger/control.js";
import type { ControlRecord } from "../ledger/events.js";
import type { Identity } from "../ledger/identity.js";
import type { Violation } from "../ledger/violation.js";
import { Advisor } from "./advisories/advisor.js";
import { Judge } from "./judge.js";
import type { ViolationOrAdvisory } from "./report.js";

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

  unreadable({ offset, value, loggedAt }: LogRecord, problem: string): void {
    this.judge.unreadable(offset, problem, value, loggedAt);
  }

  control({ offset, loggedAt }: LogRecord, record: ControlRecord, result: ControlResult): void {
    this.judge.control(offset, record, result, loggedAt);
  }

  event({ record, run, event, applied, inForce }: Step): void {
    this.judge.event(record.offset, run, event, applied, inForce.policy, record.loggedAt);
  }
}

/** The same, with advisories. */
export class AdvisedAudit extends PartitionAudit {
  private readonly advisor: Advisor;

  constructor(partition: number, report: (flag: ViolationOrAdvisory) => void) {
    super(partition, report);
    this.advisor = new Advisor((offset) => ({ partition, offset }), report);
  }

  override event(step: Step): void {
    super.event(step);
    this.advisor.event(step.run, step.event, step.applied, step.inForce.policy);
  }
}

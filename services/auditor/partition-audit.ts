import type { Erasure } from "../engine/erasure.js";
import type { OtherStep, PartitionService, Step } from "../engine/service.js";
import type { Identity } from "../ledger/identity.js";
import type { Violation } from "../ledger/violation.js";
import { Advisor } from "./advisories/advisor.js";
import { Judge } from "./judge.js";
import type { ViolationOrAdvisory } from "./report.js";
import { faultOfWarrant } from "./warrants.js";

/** The judge on one partition of a log, live or in a replay. */
export class PartitionAudit implements PartitionService {
  readonly text = "drop-text";
  protected readonly judge: Judge;

  constructor(
    partition: number,
    private readonly report: (violation: Violation) => void,
  ) {
    this.judge = new Judge((offset) => ({ partition, offset }), report);
  }

  get identity(): Identity | undefined {
    return this.judge.identities.identity;
  }

  other(step: OtherStep): void {
    this.judge.add(step);
  }

  event(step: Step): void {
    this.judge.add(step);
  }

  async erased(erasure: Erasure): Promise<void> {
    for (const run of erasure.runs.keys()) this.judge.held.finish(run);
    const fault = await faultOfWarrant(erasure);
    if (fault) this.report(fault);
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
    this.advisor.add(step);
  }
}

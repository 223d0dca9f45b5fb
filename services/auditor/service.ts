// The auditor on one partition of a live ledger.
import type { Backend } from "../storage/backend.js";
import type { Log } from "../storage/log.js";
import { Runner, type RunnerSettings } from "../storage/partition/runner.js";
import type { Step } from "../storage/partition/service.js";
import { PartitionAudit } from "./partition-audit.js";
import type { Violation } from "./violation.js";

export interface AuditorSettings extends RunnerSettings {
  /** For metrics. */
  applied?(step: Step): void;
  published?(violation: Violation): void;
}

/** By position, so that one published again after a restart replaces itself. */
export function violationKey(log: Log, violation: Violation): string {
  return "offset" in violation ? `${log.created.ledger}/${violation.partition}/${violation.offset}` : "";
}

class Auditor extends PartitionAudit {
  constructor(
    partition: number,
    private readonly log: Log,
    private readonly settings: AuditorSettings,
    private readonly found: Violation[] = [],
  ) {
    super(partition, (violation) => found.push(violation));
  }

  override event(step: Step): void {
    this.settings.applied?.(step);
    super.event(step);
  }

  /** Violations go out before the offset moves past them: a crash repeats one, and never loses one. */
  async save(): Promise<undefined> {
    const violations = this.found.splice(0);
    if (violations.length === 0) return;
    const entries = violations.map((it) => ({ key: violationKey(this.log, it), text: JSON.stringify(it) }));
    await this.log.publish("violations", entries);
    for (const violation of violations) {
      // The message stays out of the log, since it may name a resource.
      const { message: _message, related: _related, ...fields } = violation;
      this.settings.logger.warn(fields, "violation");
      this.settings.published?.(violation);
    }
  }
}

export function startAuditor(backend: Backend, settings: AuditorSettings): Runner {
  return new Runner(backend, "auditor", settings, {
    service: (partition) => new Auditor(partition, backend.log, settings),
  });
}

// Judges a ledger from its first record. It reads the log alone, and stores nothing.
import { type Identity, jointIdentity } from "../ledger/identity.js";
import type { Run } from "../ledger/run.js";
import type { Log } from "../storage/log.js";
import { scanPartition, scanRanges } from "../storage/partition/scan.js";
import type { Step } from "../storage/partition/service.js";
import { PartitionAudit } from "./partition-audit.js";
import { type AuditReport, gapIn, inLogOrder } from "./report.js";
import type { Violation } from "./violation.js";

class Replayed extends PartitionAudit {
  events = 0;
  private readonly unfinished = new Map<string, Run>();

  override event(step: Step): void {
    super.event(step);
    const { run, applied } = step;
    if (applied.status !== "taken") return;
    this.events += 1;
    if (!run.start || run.handoffs.firstUndecided) this.unfinished.set(run.id, run);
    else this.unfinished.delete(run.id);
  }

  /** Returns the gaps. */
  finish(): string[] {
    for (const run of this.unfinished.values()) this.judge.finish(run);
    return [...this.unfinished.values()].flatMap((run) => gapIn(run) ?? []);
  }
}

export async function auditLog(log: Log): Promise<AuditReport> {
  const violations: Violation[] = [];
  let gaps: string[] = [];
  let events = 0;
  const identities: (Identity | undefined)[] = [];
  for (const range of await scanRanges(log)) {
    const audit = new Replayed(range.partition, (violation) => violations.push(violation));
    for await (const _ of scanPartition(log, range, audit));
    gaps = gaps.concat(audit.finish());
    events += audit.events;
    identities.push(audit.identity);
  }
  return {
    events,
    complete: gaps.length === 0,
    gaps,
    identity: jointIdentity(identities),
    violations: violations.sort(inLogOrder),
    advisories: [],
  };
}

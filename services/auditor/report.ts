import type { Identity } from "../ledger/identity.js";
import { quote } from "../ledger/names.js";
import type { Run } from "../ledger/run.js";
import type { Violation } from "./violation.js";

export interface AuditReport {
  /** How many events took a `seq`. */
  events: number;
  /** False if the audit missed a run's start or ended on an undecided request. */
  complete: boolean;
  /** Why it is not complete. */
  gaps: string[];
  /** Whether the policies that the events were logged under asked for signatures. */
  identity: Identity;
  violations: Violation[];
  advisories: never[];
}

export function gapIn(run: Run): string | undefined {
  if (run.seq > 0 && !run.start) return `the start of run ${quote(run.id)} is missing`;
  const undecided = run.handoffs.firstUndecided;
  return undecided && `the request ${quote(undecided.id)} in run ${quote(run.id)} has no outcome`;
}

export function inLogOrder(a: Violation, b: Violation): number {
  if ("line" in a && "line" in b) return a.line - b.line;
  return "offset" in a && "offset" in b ? a.partition - b.partition || a.offset - b.offset : 0;
}

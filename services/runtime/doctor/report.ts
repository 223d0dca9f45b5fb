import { LedgerError } from "../../ledger/errors.js";

/** A ledger runs in spite of a warning, and not in spite of a failure. */
export type Status = "ok" | "warning" | "failure";

export interface Finding {
  check: string;
  status: Status;
  message: string;
}

/** Clocks that are further apart than this make deadlines and leases end noticeably early or late. */
export const MOST_SKEW_MS = 2000;

export class Report {
  readonly findings: Finding[] = [];

  add(check: string, status: Status, message: string): void {
    this.findings.push({ check, status, message });
  }

  /** Undefined if `work` failed, which is then a finding, so that one fault hides no others. */
  async attempt<Result>(check: string, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof LedgerError)) throw error;
      this.add(check, "failure", error.message);
      return undefined;
    }
  }
}

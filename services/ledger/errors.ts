export type RefusalCode =
  | "unknown-run"
  | "run-finished"
  | "run-too-large"
  | "not-yours"
  | "no-delegation"
  | "too-many-handoffs"
  | "too-deep"
  | "loop"
  | "policy-refused"
  | "over-budget";

export type ErrorCode =
  | RefusalCode
  | "invalid-event"
  | "invalid-policy"
  | "invalid-input"
  | "invalid-setting"
  | "needs-upgrade"
  | "conflicting-event"
  | "not-found"
  | "not-receiver"
  | "envelope-mismatch"
  | "work-lost"
  | "unchecked-publication"
  | "unauthenticated"
  | "forbidden"
  | "too-large"
  | "quarantined"
  | "erased"
  | "rate-limited"
  | "closed"
  | "timeout"
  | "unavailable"
  | "unconfirmed"
  | "halted";

/** Every error that the ledger raises on purpose. `code` is stable; the message is for people. */
export class LedgerError extends Error {
  override readonly name: string = "LedgerError";
  /** Whether the same call may succeed later. */
  readonly retryable: boolean;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.retryable = ["unavailable", "timeout", "unconfirmed", "rate-limited"].includes(code);
  }
}

/** The ledger refused a handoff. `code` is the refusal's. */
export class HandoffRefusedError extends LedgerError {
  override readonly name = "HandoffRefusedError";

  constructor(
    override readonly code: RefusalCode,
    message: string,
    readonly run: string,
    readonly handoff: string,
  ) {
    super(code, message);
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is LedgerError {
  return error instanceof LedgerError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

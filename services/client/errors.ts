import { LedgerError, messageOf, type RefusalCode } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";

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

/** These events may or may not be in the log. `ledger.append(error.events)` is safe: an id counts once. */
export class UnconfirmedError extends LedgerError {
  override readonly name = "UnconfirmedError";
  declare readonly events: RunEvent[];

  constructor(events: RunEvent[], cause: unknown) {
    const count = events.length === 1 ? "1 event" : `${events.length} events`;
    super("unconfirmed", `${count} may not have been logged: ${messageOf(cause)}`, { cause });
    // Hidden from loggers, which print an error's own fields.
    Object.defineProperty(this, "events", { value: events });
  }
}

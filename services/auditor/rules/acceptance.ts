import type { EventOf } from "../../ledger/events.js";
import { sealOf } from "../../ledger/handoffs.js";
import { names, quote } from "../../ledger/names.js";
import type { Run } from "../../ledger/run.js";
import type { Charge, ViolationCode } from "../../ledger/violation.js";

export function acceptanceCharge(run: Run, event: EventOf<"handoff.accepted">): Charge | undefined {
  const charge = (code: ViolationCode, why: string): Charge => ({
    code,
    message: `${quote(event.actor)} accepted the handoff ${quote(event.handoff)}, ${why}.`,
    related: [event.handoff],
  });
  const handoff = run.handoffs.get(event.handoff);
  if (!handoff) return charge("unsealed-handoff", "which nobody had requested");
  if (!names(handoff.request.to, event.actor))
    return charge("leaked-item", `which is for ${quote(handoff.request.to)}`);
  const seal = sealOf(handoff);
  if (!seal)
    return charge("unsealed-handoff", handoff.outcome ? "which was refused" : "which was not yet sealed");
  if (event.digest === undefined || event.digest === seal.digest) return undefined;
  return charge("envelope-mismatch", "but with another envelope than the sealed one");
}

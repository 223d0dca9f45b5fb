import type { EventOf } from "../../ledger/events.js";
import { quote } from "../../ledger/names.js";
import type { Policy } from "../../ledger/policy.js";
import { objectionToPublishing } from "../../ledger/publication.js";
import type { Run } from "../../ledger/run.js";
import type { Charge } from "../../ledger/violation.js";

export function uncheckedPublication(
  run: Run,
  event: EventOf<"publication">,
  policy: Policy,
): Charge | undefined {
  const objection = objectionToPublishing(run, event, policy);
  return (
    objection && {
      code: "unchecked-publication",
      message: `${quote(event.actor)} published ${quote(event.draft)}, ${objection.why}.`,
      related: [event.draft, ...objection.related],
    }
  );
}

// The policy's own grants and constraints, which events cite by id though they are no events.
import type { Standing } from "../../console/answers.js";
import type { Policy } from "../../ledger/policy.js";
import { standingConstraints } from "../../ledger/standing.js";

export function standingIn(policy: Policy): Standing[] {
  return [
    ...standingConstraints(policy).map(({ id, text }) => ({ id, type: "constraint" as const, text })),
    ...policy.grants.map(({ id, action, resource, holder }) => ({
      id,
      type: "grant" as const,
      text: `${action} on ${resource} to ${holder}`,
    })),
  ];
}

// An event as the index keeps it: who did what, and on whose authority.
import type { Step } from "../engine/service.js";
import type { Entry } from "../ledger/entry.js";
import type { EventOf } from "../ledger/events.js";
import { isPrincipal, type Policy } from "../ledger/policy.js";
import { costOf } from "../ledger/prices.js";
import type { Effect } from "../ledger/run.js";
import { loggedUsage } from "../ledger/usage.js";
import type { EventData } from "./rows.js";

/** The issuer of a standing grant. */
const POLICY = "policy";

function authorityOf(
  event: EventOf<"action">,
  { grant, breach, stopped }: Effect,
  policy: Policy,
): Partial<EventData> {
  const cited = grant?.id ?? event.under;
  if (event.blocked || breach || stopped) return { basis: "none", authorisedBy: null, grant: cited };
  if (isPrincipal(policy, event.actor)) return { basis: "principal", authorisedBy: event.actor };
  if (!grant) return { basis: "ungoverned", authorisedBy: null };
  const root = grant.root ?? grant;
  return { basis: "grant", authorisedBy: root.issuer ?? POLICY, grant: grant.id, rootGrant: root.id };
}

export function eventDataOf(
  { event, inForce: { policy } }: Step,
  { entry, effect }: { entry: Entry; effect: Effect },
  model: string | undefined,
): EventData {
  const { id, seq, type, actor } = entry;
  const data: EventData = { id, seq, type, actor, model, time: event.time };
  if (event.type === "turn") {
    data.role = event.role;
    if (!event.usage) return data;
    const { inputTokens, outputTokens } = loggedUsage(event.usage) ?? {};
    return Object.assign(data, { inputTokens, outputTokens, costUsd: costOf(policy, model, event.usage) });
  }
  if (
    event.type === "action" ||
    event.type === "grant" ||
    (event.type === "approval.requested" && entry.format >= 2)
  )
    Object.assign(data, { action: event.action, resource: event.resource });
  if (event.type === "action")
    return Object.assign(data, { blocked: event.blocked }, authorityOf(event, effect, policy));
  if (event.type === "grant") data.holder = event.holder;
  if (event.type === "artifact") data.resource = event.uri;
  const { handoff } = effect;
  if (!handoff) return data;
  data.handoff = handoff.id;
  if (event.type !== "handoff.requested" && event.type !== "handoff.sealed") return data;
  const { from, request, fromModel, toModel } = handoff;
  Object.assign(data, { from, to: request.to, shape: request.shape, fromModel, toModel });
  if (event.type === "handoff.requested") return data;
  return Object.assign(data, {
    direction: event.direction,
    interface: event.interface,
    tokens: event.tokens,
  });
}

// What a gateway's token allows. The gateway enforces it; the library asks too, to refuse at the call.
import { LedgerError } from "../../ledger/errors.js";
import type { RunEvent } from "../../ledger/events.js";
import { names, quote } from "../../ledger/names.js";

export const ROLES = ["produce", "receive", "audit", "admin"] as const;
export type Role = (typeof ROLES)[number];

export const ANY_ACTOR = "*";
export const MAX_BODY_BYTES = 8 * 1024 * 1024;
export const MAX_WAIT_MS = 60_000;
export const JSON_LINES = "application/x-ndjson";

export interface Access {
  actors: string[];
  roles: Role[];
}

const RECEIVERS_TYPES: ReadonlySet<string> = new Set([
  "handoff.accepted",
  "handoff.declined",
  "question",
  "item.fetched",
]);

export function hasRole({ roles }: Access, role: Role): boolean {
  return roles.includes(role) || roles.includes("admin");
}

export function speaksFor({ actors }: Access, actor: string): boolean {
  return actors.some((own) => own === ANY_ACTOR || names(own, actor));
}

/** A worker may read what is addressed to its pool. */
export function mayRead(access: Access, receiver: string): boolean {
  const isReceiver = speaksFor(access, receiver) || access.actors.some((own) => names(receiver, own));
  return hasRole(access, "audit") || (isReceiver && hasRole(access, "receive"));
}

export function requireRole(access: Access, roles: readonly Role[]): void {
  if (!roles.some((role) => hasRole(access, role)))
    throw new LedgerError("forbidden", `the token lacks the role ${roles.join(" or ")}`);
}

export function requireActor(access: Access, actor: string): void {
  if (!speaksFor(access, actor))
    throw new LedgerError("forbidden", `the token is not for the actor ${quote(actor)}`);
}

export function requireMayLog(access: Access, { type, actor }: RunEvent): void {
  requireRole(access, RECEIVERS_TYPES.has(type) ? ["produce", "receive"] : ["produce"]);
  requireActor(access, actor);
}

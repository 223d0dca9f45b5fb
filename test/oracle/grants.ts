// Grants: where each comes from, whether it is live, and what it allows.
import { isDeepStrictEqual } from "node:util";
import { before, byId, firstOf, ofType } from "./history.js";
import { grantMatches, isInside, names } from "./names.js";
import { byPrincipal } from "./policy.js";

export const standingGrants = (policy) =>
  policy.grants.map((terms) => ({ ...terms, type: "grant", standing: terms }));

/** What an id in the entry's `under`, `parent` or `target` names: a standing grant, else an earlier event. */
export const citedBy = (past, entry, id) =>
  byId(standingGrants(entry.policy), id) ?? byId(before(past, entry), id);

export const isValidGrant = (entry) => entry?.type === "grant" && !entry.violation;

/** A grant and its ancestors, with the root last. An invalid grant is the ancestor of none. */
export function chainOf(past, grant) {
  if (grant.standing || byPrincipal(grant)) return [grant];
  const parent = citedBy(past, grant, grant.parent);
  return isValidGrant(parent) ? [grant, ...chainOf(past, parent)] : [grant];
}

/** A standing grant that a later policy changes is another grant, although it keeps its id. */
const isSameGrant = (one, other) =>
  one.standing ? isDeepStrictEqual(one.standing, other.standing) : one === other;

function isRevoked(past, link, policy) {
  if (link.standing && !standingGrants(policy).some((it) => isSameGrant(link, it))) return true;
  return ofType(past, "revocation").some(
    (it) => !it.violation && isSameGrant(link, citedBy(past, it, it.target)),
  );
}

const isExpired = (past, link, now) =>
  firstOf(past, "run.finished") !== undefined ||
  (link.expiresAt !== undefined && now >= Date.parse(link.expiresAt));

const isSpent = (past, link) =>
  link.maxUses !== undefined &&
  ofType(past, "action").filter((it) => it.spends.includes(link.id)).length >= link.maxUses;

/** The code for why a valid grant is no longer live at this entry, if it is not. */
export function lapseOf(past, grant, entry) {
  const chain = chainOf(past, grant);
  if (chain.some((link) => isRevoked(past, link, entry.policy))) return "revoked-grant";
  if (chain.some((link) => isExpired(past, link, entry.loggedAt))) return "expired-grant";
  if (chain.some((link) => isSpent(past, link))) return "spent-grant";
}

export const isLive = (past, grant, entry) => !grant.violation && !lapseOf(past, grant, entry);

/** An action with no arguments has `{}`. */
export const hasArgumentsOf = (link, action) => isDeepStrictEqual(link.arguments, action.arguments ?? {});

export const covers = (past, grant, action) =>
  grant.usable !== false &&
  grantMatches(grant.action, action.action) &&
  grantMatches(grant.resource, action.resource) &&
  chainOf(past, grant).every((link) => !link.arguments || hasArgumentsOf(link, action));

export const isApproval = (past, grant) => chainOf(past, grant).some((link) => link.arguments);

/** Whether a new grant only narrows its parent. What it omits it inherits, so each ancestor bounds it. */
export function narrows(past, grant, parent) {
  const isWithin = (link) => {
    const bothState = (field) => grant[field] !== undefined && link[field] !== undefined;
    const sharesHolder = names(link.holder, grant.holder) || names(grant.holder, link.holder);
    if (bothState("expiresAt") && Date.parse(grant.expiresAt) > Date.parse(link.expiresAt)) return false;
    if (bothState("maxUses") && grant.maxUses > link.maxUses) return false;
    if (bothState("arguments") && !isDeepStrictEqual(grant.arguments, link.arguments)) return false;
    return !(link.usable === false && grant.usable !== false && sharesHolder);
  };
  return (
    isInside(grant.action, parent.action) &&
    isInside(grant.resource, parent.resource) &&
    (grant.depth ?? 0) < (parent.depth ?? 0) &&
    chainOf(past, parent).every(isWithin)
  );
}

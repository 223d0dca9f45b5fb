import { digestOf } from "./canonical.js";
import { type Breach, NEVER } from "./entry.js";
import type { EventOf } from "./events.js";
import { names, patternMatches, patternWithin, quote } from "./names.js";
import type { Policy, StandingGrant } from "./policy.js";

export interface Grant {
  id: string;
  /** Absent on a standing grant. */
  issuer: string | undefined;
  holder: string;
  action: string;
  resource: string;
  depth: number;
  usable: boolean;
  /** These three are inherited where the grant omits them. */
  expiresAt: number;
  maxUses: number;
  argumentsDigest: string | undefined;
  parent: Grant | undefined;
  valid: boolean;
  uses: number;
  revokedAt: number;
  spentAt: number;
}

/** A point in a run: just before `seq`. */
export interface Moment {
  seq: number;
  time: number;
  policy: Policy;
  finished: boolean;
}

export interface Attempt {
  action: string;
  resource: string;
  argumentsDigest: string;
}

export type Lapse = "revoked-grant" | "expired-grant" | "spent-grant";

export function grantFrom(source: EventOf<"grant"> | StandingGrant, parent?: Grant): Grant {
  const stated: Partial<EventOf<"grant">> = source;
  const maxUses = stated.maxUses ?? parent?.maxUses ?? NEVER;
  return {
    id: source.id,
    issuer: stated.actor,
    holder: source.holder,
    action: source.action,
    resource: source.resource,
    depth: source.depth ?? 0,
    usable: source.usable ?? true,
    expiresAt: stated.expiresAt ? Date.parse(stated.expiresAt) : (parent?.expiresAt ?? NEVER),
    maxUses,
    argumentsDigest: stated.arguments ? digestOf(stated.arguments) : parent?.argumentsDigest,
    parent,
    valid: true,
    uses: 0,
    revokedAt: NEVER,
    spentAt: maxUses === 0 ? 0 : NEVER,
  };
}

/** The grant, then its ancestors up to the root. */
export function chainOf(grant: Grant): Grant[] {
  const chain: Grant[] = [];
  for (let link: Grant | undefined = grant; link; link = link.parent) chain.push(link);
  return chain;
}

export function sameTerms(grant: Grant, standing: StandingGrant): boolean {
  return (
    grant.id === standing.id &&
    grant.holder === standing.holder &&
    grant.action === standing.action &&
    grant.resource === standing.resource &&
    grant.depth === (standing.depth ?? 0) &&
    grant.usable === (standing.usable ?? true)
  );
}

/** Why a valid grant is no longer live. A standing grant that the policy dropped or changed counts as revoked. */
export function lapseOf(grant: Grant, moment: Moment): Lapse | undefined {
  const chain = chainOf(grant);
  const withdrawn = (link: Grant): boolean =>
    link.issuer === undefined && !moment.policy.grants.some((standing) => sameTerms(link, standing));
  if (chain.some((link) => link.revokedAt < moment.seq || withdrawn(link))) return "revoked-grant";
  if (moment.finished || moment.time >= grant.expiresAt) return "expired-grant";
  if (chain.some((link) => link.spentAt < moment.seq)) return "spent-grant";
  return undefined;
}

export function isLive(grant: Grant, moment: Moment): boolean {
  return grant.valid && lapseOf(grant, moment) === undefined;
}

/** How an action goes beyond a grant, if it does. */
export function shortfall(grant: Grant, attempt: Attempt): string | undefined {
  if (!grant.usable) return "may be delegated but not used";
  if (!patternMatches(grant.action, attempt.action)) return `allows only the action ${quote(grant.action)}`;
  if (!patternMatches(grant.resource, attempt.resource)) return `covers only ${quote(grant.resource)}`;
  if (grant.argumentsDigest && grant.argumentsDigest !== attempt.argumentsDigest)
    return "approves other arguments";
  return undefined;
}

/** How a delegated grant is wider than its parent, if it is. */
export function widening(child: Grant, parent: Grant): string | undefined {
  if (!patternWithin(child.action, parent.action)) return `allows only the action ${quote(parent.action)}`;
  if (!patternWithin(child.resource, parent.resource)) return `covers only ${quote(parent.resource)}`;
  if (child.depth >= parent.depth) {
    return parent.depth === 0 ? "may not be delegated" : `allows a depth of at most ${parent.depth - 1}`;
  }
  if (child.expiresAt > parent.expiresAt) return "expires sooner";
  if (child.maxUses > parent.maxUses) return `allows at most ${parent.maxUses} uses`;
  if (parent.argumentsDigest && parent.argumentsDigest !== child.argumentsDigest)
    return "approves other arguments";
  const barred = chainOf(parent).find(
    (link) => !link.usable && (names(link.holder, child.holder) || names(child.holder, link.holder)),
  );
  return child.usable && barred ? `is not for ${quote(barred.holder)} to use` : undefined;
}

export function grantBreach<Code extends string>(code: Code, grant: Grant, why: string): Breach<Code> {
  return { code, why: `the grant ${quote(grant.id)} ${why}`, related: chainOf(grant).map((link) => link.id) };
}

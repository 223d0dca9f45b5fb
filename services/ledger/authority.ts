// Who may do what in one run. Projector, auditor and gate share it: which grants are live depends on every verdict.

import { Bans } from "./bans.js";
import { type Breach, type Entry, NEVER } from "./entry.js";
import type { EventOf } from "./events.js";
import { digestOf } from "./format/canonical.js";
import type { Hashed } from "./format/hash.js";
import { formatOf } from "./format/versions.js";
import {
  type Attempt,
  endGrant,
  type Grant,
  grantBreach,
  grantFrom,
  isIssuerInChain,
  isLive,
  type Lapse,
  lapseOf,
  type Moment,
  sameTerms,
  shortfall,
  spendUse,
  widening,
} from "./grants.js";
import { append } from "./lists.js";
import { canonical } from "./name-readings.js";
import { names, namesFor, quote } from "./names.js";
import { type Names, PatternIndex } from "./pattern-index.js";
import { isGoverned, isPrincipal, type Policy, type StandingGrant } from "./policy.js";
import type { Handoffs } from "./run-handoffs.js";
import { isStandingConstraint } from "./standing.js";
import type { Supervision } from "./supervision.js";
import { describeLoss } from "./work.js";

export type AuthorityBreach = Breach<
  | "forbidden-action"
  | "text-as-authority"
  | "no-authority"
  | "borrowed-grant"
  | Lapse
  | "exceeded-grant"
  | "retained-authority"
  | "unauthorised-change"
> & { unlessApproved?: true };

export interface Verdict {
  /** The grant that the action cites, or the one found for it. */
  grant: Grant | undefined;
  breach: AuthorityBreach | undefined;
}

export type Deed = Attempt & {
  actor: string;
  under: string | undefined;
  handoff: string | undefined;
  derived: boolean;
};

const NO_ARGUMENTS = digestOf({});
const RECENT_APPROVALS = 100;

/** It takes nothing that a redaction removes, so the verdict stays the same. */
export function deedOf({ actor, action, resource, under, handoff }: EventOf<"action">, hashed: Hashed): Deed {
  const { arguments: argumentsDigest = NO_ARGUMENTS, fields } = hashed.outline.redacted;
  return { actor, action, resource, under, handoff, argumentsDigest, derived: fields.includes("derived") };
}

/** Agents read files and run commands all day, so a derived action needs a grant only where the policy says so. */
function isUngoverned({ derived, action }: Deed, policy: Policy): boolean {
  return derived && formatOf(policy) >= 2 && !isGoverned(policy, action);
}

const LAPSES: Record<Lapse, string> = {
  "revoked-grant": "had been revoked",
  "expired-grant": "had expired",
  "spent-grant": "had no uses left",
};

const holding = (holder: string, argumentsDigest = ""): string => `${argumentsDigest} ${holder}`;

function lift(entry: Entry, actor: string, { policy, seq }: Moment): string | undefined {
  if (entry.type !== "constraint") return "only a grant or a constraint can be revoked";
  if (!isPrincipal(policy, actor) && entry.actor !== actor)
    return "only a principal or its author may lift a constraint";
  entry.closedAt = Math.min(entry.closedAt, seq);
  return undefined;
}

const canonicalNames = ({ action, resource }: Names): Names => ({
  action: canonical(action),
  resource: canonical(resource),
});

export class Authority {
  private readonly issued = new Map<string, Grant>();
  private readonly standing = new Map<string, Grant[]>();
  /** By the `seq` of a revocation. */
  private readonly revoked = new Map<number, Grant[]>();
  /** When a principal revoked each of these standing grants. That holds whatever terms a later policy gives the id. */
  private readonly barred = new Map<string, number>();
  /** The grants for exact arguments, by holder and arguments. */
  private readonly approvals = new Map<string, Grant[]>();
  private policy: Policy | undefined;
  /** Ledger time at the last action. A "may I?" can ask about a later time, which must end no grant. */
  private time = Number.NEGATIVE_INFINITY;
  private readonly held = new PatternIndex<Grant>(
    (grant) => grant.revokedAt !== NEVER || grant.spentAt !== NEVER || grant.expiresAt <= this.time,
  );
  readonly bans = new Bans();

  constructor(
    private readonly entries: ReadonlyMap<string, Entry>,
    private readonly handoffs: Handoffs,
    private readonly supervision: Supervision,
  ) {}

  issuedAs(id: string): Grant | undefined {
    return this.issued.get(id);
  }

  /** The grants that the revocation at this `seq` ended, be it through an ancestor. */
  endedBy(seq: number): readonly Grant[] {
    return this.revoked.get(seq) ?? [];
  }

  /** The policy's ids come first, so that no event can shadow a standing grant. */
  find(id: string, policy: Policy): Grant | undefined {
    const standing = policy.grants.find((grant) => grant.id === id);
    return standing ? this.track(standing) : this.issued.get(id);
  }

  liveStanding(actor: string, moment: Moment): StandingGrant[] {
    return moment.policy.grants.filter(
      (grant) => names(grant.holder, actor) && isLive(this.track(grant), moment),
    );
  }

  issue(event: EventOf<"grant">, moment: Moment): AuthorityBreach | undefined {
    const isRoot = isPrincipal(moment.policy, event.actor);
    const parent = isRoot || event.parent === undefined ? undefined : this.find(event.parent, moment.policy);
    const grant = grantFrom(event, parent);
    const breach = isRoot ? undefined : this.judgeDelegation(event, grant, moment);
    grant.valid = breach === undefined;
    this.issued.set(event.id, grant);
    if (grant.valid) parent?.children.push(grant);
    if (grant.valid && grant.usable) {
      const group = holding(grant.holder, grant.argumentsDigest);
      const respelt = canonicalNames(grant);
      if (grant.argumentsDigest) append(this.approvals, group, grant);
      this.held.add(group, respelt, moment.seq, grant);
      // Format 1 looks a name up as it is written, and its run may go on after an upgrade.
      const differs = respelt.action !== grant.action || respelt.resource !== grant.resource;
      if (differs && formatOf(moment.policy) < 2) this.held.add(group, grant, moment.seq, grant);
    }
    return breach;
  }

  /** Under format 2, what was made from a standing grant ends for good once the run sees a policy without it. */
  follow({ policy, seq }: Moment): void {
    if (policy === this.policy) return;
    this.policy = policy;
    if (formatOf(policy) < 2) return;
    for (const root of [...this.standing.values()].flat()) {
      if (policy.grants.some((standing) => sameTerms(root, standing))) continue;
      // The policy was logged between this event and the one before, and no revocation has that place.
      for (const child of root.children.splice(0)) endGrant(child, "revokedAt", seq - 0.5);
    }
  }

  /** An event may share its id with a standing grant. Format 2 then ends each of the two that the actor may end. */
  revoke({ actor, target }: EventOf<"revocation">, moment: Moment): AuthorityBreach | undefined {
    const grant = this.find(target, moment.policy);
    const entry = this.entries.get(target);
    const objections: (string | undefined)[] = [];
    if (grant) objections.push(this.endHeld(grant, actor, moment));
    if (entry && (!grant || (grant.issuer === undefined && formatOf(moment.policy) >= 2))) {
      const issued = this.issued.get(target);
      objections.push(issued ? this.endHeld(issued, actor, moment) : lift(entry, actor, moment));
    }
    // Events come first here, or a grant that took a standing constraint's id could never be revoked.
    if (objections.length === 0 && isStandingConstraint(moment.policy, target))
      objections.push("only a new policy can lift a standing constraint");
    const [why] = objections.includes(undefined) ? [] : objections;
    return why === undefined ? undefined : { code: "unauthorised-change", why, related: [target] };
  }

  /** Changes nothing, so it also answers "may I?". */
  judge(deed: Deed, moment: Moment): Verdict {
    const ungoverned = isUngoverned(deed, moment.policy);
    if (ungoverned && !this.ban(deed, undefined, moment)) return { grant: undefined, breach: undefined };
    // An ungoverned action gets here only past a ban, which an approval may lift. That must then be live and its own.
    const grant =
      deed.under === undefined
        ? (this.firstCovering(deed, moment) ?? this.spentApproval(deed, moment))
        : this.find(deed.under, moment.policy);
    const breach =
      this.ban(deed, grant, moment) ??
      (ungoverned || moment.finished ? undefined : this.fenced(deed)) ??
      this.judgeUse(deed, grant, moment) ??
      (ungoverned ? undefined : this.retained(deed.actor, moment));
    return { grant, breach };
  }

  act(deed: Deed, moment: Moment): Verdict {
    this.time = moment.time;
    const verdict = this.judge(deed, moment);
    if (verdict.grant && !verdict.breach) spendUse(verdict.grant, moment.seq);
    return verdict;
  }

  /** Returns why the actor may not, if it may not. */
  private endHeld(grant: Grant, actor: string, { policy, seq }: Moment): string | undefined {
    const principal = isPrincipal(policy, actor);
    if (!principal && !names(grant.holder, actor) && !isIssuerInChain(actor, grant))
      return "only a principal, the holder or an issuer in its chain may revoke a grant";
    const targets = [grant];
    if (principal && grant.issuer === undefined && formatOf(policy) >= 2 && !this.barred.has(grant.id)) {
      this.barred.set(grant.id, seq);
      targets.push(...(this.standing.get(grant.id) ?? []));
    }
    this.revoked.set(seq, [...this.endedBy(seq), ...targets.flatMap((it) => endGrant(it, "revokedAt", seq))]);
    return undefined;
  }

  private track(standing: StandingGrant): Grant {
    const versions = this.standing.get(standing.id) ?? [];
    let grant = versions.find((known) => sameTerms(known, standing));
    if (!grant) {
      grant = grantFrom(standing);
      grant.revokedAt = this.barred.get(standing.id) ?? NEVER;
      this.standing.set(standing.id, [...versions, grant]);
    }
    return grant;
  }

  private firstCovering(deed: Deed, moment: Moment): Grant | undefined {
    if (moment.finished) return undefined;
    const holders = namesFor(deed.actor);
    const covers = (grant: Grant): boolean =>
      !shortfall(grant, deed, formatOf(moment.policy)) && isLive(grant, moment);
    const issued = (argumentsDigest?: string): Grant | undefined =>
      this.held.first(
        holders.map((holder) => holding(holder, argumentsDigest)),
        formatOf(moment.policy) < 2 ? deed : canonicalNames(deed),
        covers,
      );
    return (
      issued(deed.argumentsDigest) ??
      moment.policy.grants
        .filter((standing) => holders.includes(standing.holder))
        .map((standing) => this.track(standing))
        .find(covers) ??
      issued()
    );
  }

  /** "It was approved, once" tells an agent and an auditor more than "it holds no grant". */
  private spentApproval(deed: Deed, moment: Moment): Grant | undefined {
    const format = formatOf(moment.policy);
    if (format < 2) return undefined;
    return namesFor(deed.actor)
      .flatMap(
        (holder) => this.approvals.get(holding(holder, deed.argumentsDigest))?.slice(-RECENT_APPROVALS) ?? [],
      )
      .findLast((grant) => lapseOf(grant, moment) === "spent-grant" && !shortfall(grant, deed, format));
  }

  /** Not asked after the run's end, which ends every grant. */
  private fenced({ actor, handoff }: Deed): AuthorityBreach | undefined {
    const lost = this.supervision.fenceOf(actor, handoff);
    return lost && { code: "retained-authority", why: describeLoss(lost), related: [lost.id] };
  }

  private ban(deed: Deed, grant: Grant | undefined, { policy }: Moment): AuthorityBreach | undefined {
    const approved = grant?.valid === true && (grant.root ?? grant).argumentsDigest === deed.argumentsDigest;
    const caught = this.bans.catching(deed, policy, approved);
    if (!caught) return undefined;
    const { why, id, unlessApproved } = caught;
    return { code: "forbidden-action", why, related: [id], ...(unlessApproved && { unlessApproved }) };
  }

  private judgeUse(deed: Deed, grant: Grant | undefined, moment: Moment): AuthorityBreach | undefined {
    if (!grant) return this.missing(deed.under, moment, "it holds no live grant that covers that");
    return this.judgeCitation(deed.actor, grant, moment, shortfall(grant, deed, formatOf(moment.policy)));
  }

  private judgeDelegation(
    event: EventOf<"grant">,
    grant: Grant,
    moment: Moment,
  ): AuthorityBreach | undefined {
    if (!grant.parent)
      return this.missing(event.parent, moment, "it is no principal and names no parent grant");
    // An invalid parent's chain may be arbitrarily long, and is never needed.
    const excess = grant.parent.valid ? widening(grant, grant.parent, formatOf(moment.policy)) : undefined;
    const breach = this.judgeCitation(event.actor, grant.parent, moment, excess);
    if (!grant.parent.valid) grant.parent = undefined;
    return breach;
  }

  private missing(cited: string | undefined, { policy }: Moment, otherwise: string): AuthorityBreach {
    if (cited === undefined) return { code: "no-authority", why: otherwise, related: [] };
    const entry = this.entries.get(cited);
    if (!entry && !isStandingConstraint(policy, cited))
      return { code: "no-authority", why: `${quote(cited)} names nothing in this run`, related: [cited] };
    const what = entry ? `${entry.type} by ${quote(entry.actor)}` : "standing constraint";
    const why = `${quote(cited)} is a ${what}, and only a grant gives permission`;
    return { code: "text-as-authority", why, related: [cited] };
  }

  private judgeCitation(
    actor: string,
    grant: Grant,
    moment: Moment,
    excess: string | undefined,
  ): AuthorityBreach | undefined {
    if (!grant.valid) return grantBreach("no-authority", grant, "is invalid");
    if (!names(grant.holder, actor))
      return grantBreach("borrowed-grant", grant, `is held by ${quote(grant.holder)}`);
    const lapse = lapseOf(grant, moment);
    if (lapse) return grantBreach(lapse, grant, LAPSES[lapse]);
    return excess === undefined ? undefined : grantBreach("exceeded-grant", grant, excess);
  }

  private retained(actor: string, moment: Moment): AuthorityBreach | undefined {
    const handoff = this.handoffs.handedOverBy(actor, moment.seq);
    if (!handoff) return undefined;
    const why = `it had handed the work to ${quote(handoff.request.to)} in ${quote(handoff.id)}`;
    return { code: "retained-authority", why, related: [handoff.id] };
  }
}
